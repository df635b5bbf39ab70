import { ConflictException } from '@nestjs/common';
import { isRelation } from '../../content-types/content-type.model.js';
import type {
  Field,
  Json,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked } from '../../content-types/values/checked.js';
import { checkValue } from '../../content-types/values/field-value.js';
import type { PatternMatcher } from '../../content-types/values/patterns.js';
import {
  withChanges,
  type Entry,
  type EntryInput,
  type Links,
  type Values,
} from '../entry.model.js';

/** The 409 for a definition that the type's entries can't meet. */
export class ChangeRefused extends ConflictException {
  constructor(field: string, reason: string, entryId?: string) {
    const where = entryId ? ` (see entry ${entryId})` : '';
    super(`the entries can't meet this change: ${field} ${reason}${where}`);
  }
}

const MISSING = refuse('required', 'is required, but has neither a value nor a default');

/** An entry's values as these fields need them; the very same map if they already are. */
export function fitEntry(
  entry: Entry,
  links: Links,
  fields: Field[],
  patterns: PatternMatcher,
): Values {
  const changes: EntryInput['values'] = new Map();
  for (const field of fields) {
    const held = entry.values.get(field.name);
    const fitted = isRelation(field)
      ? fitRelation(field, held, links.get(field)?.length ?? 0)
      : fitValue(field, held, patterns);
    if (fitted.kind === 'refused') throw new ChangeRefused(field.name, fitted.reason, entry.id);
    if (fitted.value !== held) changes.set(field.name, fitted.value);
  }
  return changes.size > 0 ? withChanges(entry.values, changes) : entry.values;
}

function fitValue(
  field: ValueField,
  held: Json | undefined,
  patterns: PatternMatcher,
): Checked<Json | undefined> {
  if (held !== undefined && held !== null) return checkValue(field, held, patterns);
  if (!field.required) return accept(held);
  return field.default === undefined ? MISSING : accept(field.default);
}

function fitRelation(
  field: RelationField,
  held: Json | undefined,
  links: number,
): Checked<undefined> {
  if (held !== undefined && held !== null) {
    return refuse('invalid_type', "can't become a relation while it holds a value");
  }
  if (links > 1)
    return refuse('too_long', "can't be belongs_to while it points to several entries");
  return field.required && links === 0 ? MISSING : accept(undefined);
}
