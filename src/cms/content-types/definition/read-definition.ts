import { readText } from '../../fields/types/text.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUS, idMemberOf, isBelongsTo, type Field } from '../content-type.model.js';
import type { DefineContentTypeDto, FieldDto } from '../content-types.dto.js';
import { PatternMatcher } from '../patterns/patterns.js';
import { Problems } from '../values/problems.js';
import { readField } from './read-field.js';
import type { Proposal } from './settle.js';

/** A `_status` field could say `draft` of an entry that viewers see; `__proto__` breaks clients. */
const RESERVED_NAMES = [STATUS, '__proto__'];
const MAX_PATTERNS = 20;
/** A bulk of empty items copies the defaults a thousand times. */
const MAX_DEFAULTS_KIB = 32;

/** Turns a well-formed request into a definition that makes sense, or throws the 422. */
export async function readDefinition(input: DefineContentTypeDto): Promise<Proposal> {
  const problems = new Problems();
  checkTotals(input.fields, problems);
  problems.throwIfAny();

  const displayName = input.display_name?.trim() ?? '';
  problems.take('display_name', readText(displayName));
  const effort = { patterns: new PatternMatcher(), yielder: new Yielder() };
  const fields: Field[] = [];
  for (const [at, field] of input.fields.entries()) {
    fields.push(await readField(field, problems.within(`fields.${at}.`), effort));
  }
  checkNames(fields, problems);
  const renamedFrom = readRenames(input.fields, problems);
  problems.throwIfAny();

  return {
    name: input.name,
    display_name: displayName === '' ? input.name : displayName,
    fields,
    with_draft_publish: input.with_draft_publish ?? false,
    with_soft_delete: input.with_soft_delete ?? false,
    public_read: input.public_read,
    renamedFrom,
  };
}

function readRenames(fields: FieldDto[], problems: Problems): Map<string, string> {
  const renamedFrom = new Map<string, string>();
  fields.forEach(({ name, renamed_from: former }, at) => {
    if (!former || former === name) return;
    if ([...renamedFrom.values()].includes(former)) {
      const reason = `repeats ${former}, whose values can move to one field only`;
      problems.add(`fields.${at}.renamed_from`, 'duplicate', reason);
    }
    renamedFrom.set(name, former);
  });
  return renamedFrom;
}

function checkTotals(fields: FieldDto[], problems: Problems): void {
  const rules = fields.flatMap((field) => field.validation ?? []);
  if (rules.filter(({ rule }) => rule === 'regex').length > MAX_PATTERNS) {
    problems.add('fields', 'too_long', `must have at most ${MAX_PATTERNS} regex rules in all`);
  }
  const defaults = JSON.stringify(fields.map((field) => field.default));
  if (Buffer.byteLength(defaults) > MAX_DEFAULTS_KIB * 1024) {
    problems.add(
      'fields',
      'too_long',
      `must have at most ${MAX_DEFAULTS_KIB} KiB of defaults in all`,
    );
  }
}

function checkNames(fields: Field[], problems: Problems): void {
  const idMembers = fields.filter(isBelongsTo).map(idMemberOf);
  const seen = new Set<string>();
  fields.forEach(({ name }, at) => {
    const path = `fields.${at}.name`;
    if (RESERVED_NAMES.includes(name)) {
      problems.add(path, 'reserved', `can't be ${name}, which is reserved`);
    } else if (seen.has(name)) {
      problems.add(path, 'duplicate', `repeats the name ${name}`);
    } else if (idMembers.includes(name)) {
      problems.add(path, 'duplicate', `can't be ${name}: a relation is read under that name`);
    }
    seen.add(name);
  });
}
