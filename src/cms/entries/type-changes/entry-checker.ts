import { ConflictException } from '@nestjs/common';
import { defaultsOf, isRelation } from '../../content-types/content-type.model.js';
import type { Field, RelationField, ValueField } from '../../content-types/content-type.model.js';
import { PatternMatcher } from '../../content-types/patterns/patterns.js';
import { checkStoredValue } from '../../content-types/values/field-value.js';
import { hasValue } from '../../content-types/values/json.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import type { Yielder } from '../../platform/yielder.js';
import type { Links } from '../entry.model.js';
import type { MemberChanges, Members } from '../json/members.js';

/** The 409 for a definition that the type's entries can't meet. */
export class ChangeRefused extends ConflictException {
  constructor(field: string, reason: string, entryId?: string) {
    const where = entryId ? ` (see entry ${entryId})` : '';
    const error = `the entries can't meet this change: ${field} ${reason}${where}`;
    super({ error, entry_id: entryId });
  }
}

const MISSING = refuse('required', 'is required, but has neither a value nor a default');

/** Checks entries against the fields that a new definition adds or alters. */
export class EntryChecker {
  private readonly defaults: Members;

  constructor(
    private readonly fields: Field[],
    private readonly yielder: Yielder,
  ) {
    this.defaults = defaultsOf(fields);
  }

  /** What must change in an entry's values, or the 409. */
  async changesFor(entryId: string, values: Members, links: Links): Promise<MemberChanges> {
    const changes: MemberChanges = new Map();
    const patterns = new PatternMatcher();
    for (const field of this.fields) {
      const held = values.get(field.name);
      const checked = isRelation(field)
        ? checkRelation(field, held, links.get(field)?.length ?? 0)
        : await this.checkValue(field, held, patterns);
      if (checked.kind === 'refused') throw new ChangeRefused(field.name, checked.reason, entryId);
      if (checked.value !== held) changes.set(field.name, checked.value);
      await this.yielder.yieldIfDue();
    }
    return changes;
  }

  private async checkValue(
    field: ValueField,
    held: string | undefined,
    patterns: PatternMatcher,
  ): Promise<Checked<string | undefined>> {
    if (hasValue(held)) return checkStoredValue(field, held, patterns);
    if (!field.required) return accept(held);
    return this.defaults.has(field.name) ? accept(this.defaults.get(field.name)) : MISSING;
  }
}

function checkRelation(
  field: RelationField,
  held: string | undefined,
  links: number,
): Checked<undefined> {
  if (hasValue(held)) {
    return refuse('invalid_type', "can't become a relation while it holds a value");
  }
  if (links > 1)
    return refuse('too_long', "can't be belongs_to while it points to several entries");
  return field.required && links === 0 ? MISSING : accept(undefined);
}
