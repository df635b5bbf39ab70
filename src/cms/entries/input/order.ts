import { isValueField, type ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isSortable } from '../indexing/layout.js';
import { NEWEST_FIRST, keyCountOf, nameOf } from '../search/query.model.js';
import type { Condition, Order, Position, SortTerm } from '../search/query.model.js';
import { badCursor, decodeCursor, encodeCursor, type Cursor } from './cursor.js';
import { readSubject } from './parameters.js';

interface OrderParameters {
  sort: string[];
  cursor?: string;
  /** Those of `q`, if it is given. */
  ranks?: Condition[];
}

/** A cursor keeps its order, so `sort` may be left out beside one, but may not differ. */
export function readOrder(
  context: CallerContext,
  type: ContentType,
  { sort, cursor: given, ranks }: OrderParameters,
): { order: Order; after?: Position } {
  const terms = readSort(context, type, sort);
  if (!given) {
    if (terms.length > 0) return { order: { by: 'fields', terms } };
    return { order: ranks ? { by: 'rank', ranks } : NEWEST_FIRST };
  }
  const cursor = decodeCursor(given);
  const order = orderOf(context, type, cursor, ranks);
  if (cursor.keys.length !== keyCountOf(order)) throw badCursor();
  const kept = order.by === 'fields' ? spellSort(order.terms).join() : undefined;
  if (terms.length > 0 && spellSort(terms).join() !== kept) {
    const made = cursor.sort.length > 0 ? `with sort=${kept}` : 'without sort';
    throw badCursor(`was made ${made}: keep to that, or start again without the cursor`);
  }
  return { order, after: cursor };
}

export function cursorAt(order: Order, position: Position): string {
  const sort = order.by === 'fields' && order !== NEWEST_FIRST ? spellSort(order.terms) : [];
  return encodeCursor({ sort, ...position });
}

/** Anyone can make up a cursor, so its sort is checked like the parameter. */
function orderOf(
  context: CallerContext,
  type: ContentType,
  { sort, keys }: Cursor,
  ranks: Condition[] | undefined,
): Order {
  if (sort.length > 0) return { by: 'fields', terms: readSort(context, type, sort, 'cursor') };
  if (keys.length === 0) return NEWEST_FIRST;
  if (!ranks) throw badCursor('was made for a search: send the same q with it');
  if (!/^\d$/.test(keys[0] ?? '')) throw badCursor();
  return { by: 'rank', ranks };
}

const MAX_TERMS = 3;
const TERM = /^([+-]?)\s*([^\s:]+)(?:[\s:]+(asc|desc))?$/i;

/**
 * Reads terms such as `-published_at`, `published_at:desc` and `title`.
 *
 * @param parameter Where they came from, for a refusal.
 */
function readSort(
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

const spellSort = (terms: SortTerm[]): string[] =>
  terms.map(({ subject, descending }) => (descending ? '-' : '') + nameOf(subject));
