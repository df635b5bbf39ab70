import { isValueField, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isSortable } from '../indexing/layout.js';
import { nameOf, type SortTerm } from '../search/query.model.js';
import { readSubject } from './subjects.js';

const MAX_TERMS = 3;
const TERM = /^([+-]?)\s*([^\s:]+)(?:[\s:]+(asc|desc))?$/i;

/**
 * Reads terms such as `-published_at`, `published_at:desc` and `title`.
 *
 * @param parameter Where they came from, for a refusal.
 */
export function readSort(
  context: CallerContext,
  type: ContentType,
  written: string[],
  parameter = 'sort',
): SortTerm[] {
  const refusal = (code: string, reason: string): ValidationFailed =>
    ValidationFailed.of(parameter, code, `${parameter} ${reason}`);
  if (written.length > MAX_TERMS) throw refusal('too_long', `takes at most ${MAX_TERMS} fields`);

  const named = new Set<string>();
  return written.map((term) => {
    const [, sign, name, direction] = TERM.exec(term) ?? [];
    if (!name || (sign && direction)) {
      throw refusal('invalid_value', `has ${term}: write title, -title, title:asc or title:desc`);
    }
    const read = readSubject(context, type, name, isSortable);
    if (read.kind === 'refused') throw refusal(read.code, `names ${name}, which ${read.reason}`);
    const subject = read.value;
    if (typeof subject !== 'string' && !(isValueField(subject) && isSortable(subject))) {
      const reason = 'use a field of text, numbers, booleans, dates or times';
      throw refusal('not_allowed', `names ${name}, a ${subject.field_type} field: ${reason}`);
    }
    if (named.has(name)) throw refusal('invalid_value', `names ${name} twice: name it once`);
    named.add(name);
    return { subject, descending: sign === '-' || direction?.toLowerCase() === 'desc' };
  });
}

export const spellSort = (terms: SortTerm[]): string[] =>
  terms.map(({ subject, descending }) => (descending ? '-' : '') + nameOf(subject));
