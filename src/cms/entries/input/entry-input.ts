import {
  STATUS,
  findField,
  idMemberOf,
  isBelongsTo,
  isRelation,
} from '../../content-types/content-type.model.js';
import type { Definition, Field, Json } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked } from '../../content-types/values/checked.js';
import { checkValue } from '../../content-types/values/field-value.js';
import { canonical } from '../../content-types/values/json.js';
import { PatternMatcher } from '../../content-types/values/patterns.js';
import type { Problems } from '../../content-types/values/problems.js';
import { STATUSES, type EntryInput, type Status, type Values } from '../entry.model.js';
import { readId, readIds } from './ids.js';

export type Data = Record<string, unknown>;

const REQUIRED = refuse('required', 'is required');

/** Checks one entry's `data` against its type. The input is of use only if no problem was added. */
export class EntryInputReader {
  readonly patterns = new PatternMatcher();
  private readonly input: EntryInput = { values: new Map(), links: new Map() };

  constructor(
    private readonly type: Definition,
    private readonly problems: Problems,
  ) {}

  /** For a new entry: fields that aren't named get their default, and required ones need a value. */
  readWhole(data: Data): EntryInput {
    this.readChanges(data, new Map());
    for (const field of this.type.fields) {
      const named = isBelongsTo(field) ? [field.name, idMemberOf(field)] : [field.name];
      if (named.some((name) => Object.hasOwn(data, name))) continue;
      if (!isRelation(field) && field.default !== undefined) {
        this.input.values.set(field.name, field.default);
      } else if (field.required) {
        this.problems.take(field.name, REQUIRED);
      }
    }
    return this.input;
  }

  readChanges(data: Data, current: Values): EntryInput {
    for (const [name, value] of Object.entries(data)) {
      const field = findField(this.type, name);
      if (field) {
        // Data that was read, edited and sent back has the old `<field>_id` beside the new `<field>`.
        if (name === field.name || !Object.hasOwn(data, field.name)) this.readField(field, value);
      } else if (name === STATUS && this.type.with_draft_publish) {
        this.input.status = this.problems.take(name, readStatus(value));
      } else {
        this.readUnknown(name, value, current.get(name));
      }
    }
    return this.input;
  }

  private readField(field: Field, given: unknown): void {
    const { problems, input } = this;
    if (given === null && field.required) {
      problems.take(field.name, REQUIRED);
    } else if (!isRelation(field)) {
      const checked = given === null ? accept(null) : checkValue(field, given, this.patterns);
      input.values.set(field.name, problems.take(field.name, checked));
    } else if (given === null) {
      input.links.set(field, []);
    } else if (field.relation_type === 'belongs_to') {
      const id = problems.take(field.name, readId(given));
      input.links.set(field, id ? [id] : []);
    } else {
      input.links.set(field, problems.take(field.name, readIds(given)) ?? []);
    }
  }

  /** The value of a removed field may be sent back as it is, or erased with null. */
  private readUnknown(name: string, given: unknown, kept: Json | undefined): void {
    if (kept !== undefined && given === null) {
      this.input.values.set(name, undefined);
    } else if (kept === undefined || canonical(kept) !== canonical(given as Json)) {
      this.problems.take(name, unknownField(this.type));
    }
  }
}

export const unknownField = (type: Definition): Checked<never> =>
  refuse('unknown_field', `is not a field of ${type.name}`);

export function readStatus(given: unknown): Checked<Status> {
  const status = STATUSES.find((known) => known === given);
  return status ? accept(status) : refuse('invalid_value', 'must be published or draft');
}
