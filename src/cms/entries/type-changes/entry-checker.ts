import { ConflictException } from '@nestjs/common';
import { defaultsOf, isValueField } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import type { RelationField, ValueField } from '../../content-types/content-type.model.js';
import { splitName } from '../../content-types/locales/localized-types.js';
import { hasValue } from '../../content-types/values/json.js';
import { ValueChecker } from '../../content-types/values/value-checker.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import type { Yielder } from '../../platform/yielder.js';
import type { Links } from '../entry.model.js';
import type { MemberChanges, Members } from '../json/members.js';
import type { Translations } from '../locales/translation.model.js';

/** The 409 for a definition that the type's entries can't meet. */
export class ChangeRefused extends ConflictException {
  constructor(field: string, reason: string, entryId?: string) {
    const where = entryId ? ` (see entry ${entryId})` : '';
    const error = `the entries can't meet this change: ${field} ${reason}${where}`;
    super({ error, entry_id: entryId });
  }

  /** For a change that reaches several types. */
  in({ name }: ContentType): Refusal {
    const { error, entry_id } = this.getResponse() as Omit<Refusal, 'schema_name'>;
    return { error: error.replace('entries', `entries of ${name}`), entry_id, schema_name: name };
  }
}

export interface Refusal {
  error: string;
  schema_name: string;
  entry_id?: string;
}

/** What must change in one entry's values. */
export interface EntryChanges {
  changes: MemberChanges;
  /** Markup is taken out, so what the entry held must be kept. */
  isSanitized: boolean;
}

const MISSING = refuse('required', 'is required, but has neither a value nor a default');

/** Checks entries against the fields that a new definition adds or alters. */
export class EntryChecker {
  private readonly defaults: Members;

  constructor(
    private readonly fields: Field[],
    private readonly areDrafts: boolean,
    private readonly yielder: Yielder,
  ) {
    this.defaults = defaultsOf(fields);
  }

  /** Throws the 409 if no change would do. */
  async changesFor(
    entryId: string,
    values: Members,
    links: Links,
    translations: Translations = {},
  ): Promise<EntryChanges> {
    const changes: MemberChanges = new Map();
    const [strict, lenient] = [new ValueChecker(), new ValueChecker(true)];
    for (const field of this.fields) {
      const held = values.get(field.name);
      // A translation is a draft or not whatever its entry is.
      const translation = translations[splitName(field.name).locale];
      const isDraft = translation ? translation.status === 'draft' : this.areDrafts;
      const checked = isValueField(field)
        ? await this.checkValue(field, held, isDraft ? lenient : strict)
        : this.checkRelation(field, held, links.get(field as RelationField)?.length ?? 0);
      if (checked.kind === 'refused') {
        const reason = checked.code === 'required' ? MISSING.reason : checked.reason;
        throw new ChangeRefused(field.name + (checked.path ?? ''), reason, entryId);
      }
      if (checked.value !== held) changes.set(field.name, checked.value);
      await this.yielder.yieldIfDue();
    }
    return { changes, isSanitized: strict.hasSanitized || lenient.hasSanitized };
  }

  private async checkValue(
    field: ValueField,
    held: string | undefined,
    checker: ValueChecker,
  ): Promise<Checked<string | undefined>> {
    if (hasValue(held)) return checker.checkStored(field, held);
    if (!field.required) return accept(held);
    if (this.defaults.has(field.name)) return accept(this.defaults.get(field.name));
    return this.areDrafts ? accept(held) : MISSING;
  }

  private checkRelation(field: Field, held: string | undefined, links: number): Checked<undefined> {
    if (hasValue(held)) {
      return refuse('invalid_type', "can't become a relation while it holds a value");
    }
    if (links > 1) {
      return refuse('too_long', "can't be belongs_to while it points to several entries");
    }
    return field.required && links === 0 && !this.areDrafts ? MISSING : accept(undefined);
  }
}
