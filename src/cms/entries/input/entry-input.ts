import {
  STATUS,
  findField,
  isInverse,
  isValueField,
  memberNamesOf,
} from '../../content-types/content-type.model.js';
import type { Definition, Field } from '../../content-types/content-type.model.js';
import { isRecord, isSameJson } from '../../content-types/values/json.js';
import type { Problems } from '../../content-types/values/problems.js';
import { REQUIRED, ValueChecker, idOf } from '../../content-types/values/value-checker.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { readId, readIds } from '../../fields/types/relation.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUSES, type EntryInput, type Status } from '../entry.model.js';
import type { Members } from '../json/members.js';

export type Data = Record<string, unknown>;

/** Checks one entry's `data` against its type. The input is of use only if no problem was added. */
export class EntryInputReader {
  private readonly input: EntryInput = { values: new Map(), links: new Map() };

  constructor(
    private readonly type: Definition,
    private readonly problems: Problems,
    private readonly yielder = new Yielder(),
  ) {}

  /** For a new entry: a required field needs a value or a default. Defaults aren't filled in. */
  async readWhole(data: Data, evenAsDraft = false): Promise<EntryInput> {
    const isDraft = !evenAsDraft && this.type.with_draft_publish && data[STATUS] === 'draft';
    await this.readChanges(withoutBlankSlugs(this.type, data), new Map(), isDraft);
    if (isDraft) return this.input;
    for (const field of this.type.fields) {
      const isFilled = isValueField(field) && (field.default ?? field.from) !== undefined;
      if (!field.required || isFilled) continue;
      const isGiven = memberNamesOf(field).some((name) => Object.hasOwn(data, name));
      if (!isGiven) this.problems.take(field.name, REQUIRED);
    }
    return this.input;
  }

  /** @param isDraft A draft may lack required values. */
  async readChanges(data: Data, current: Members, isDraft: boolean): Promise<EntryInput> {
    const checker = new ValueChecker(isDraft);
    for (const name of Object.keys(data)) {
      if (this.problems.isFull) break;
      const value = data[name];
      const field = findField(this.type, name);
      if (field) {
        if (name === field.name || !Object.hasOwn(data, field.name)) {
          await this.readField(field, value, checker);
        } else {
          this.problems.take(name, checkIdBeside(field, data[field.name], value));
        }
      } else if (name === STATUS && this.type.with_draft_publish) {
        this.input.status = this.problems.take(name, readStatus(value));
      } else {
        this.readUnknown(name, value, current.get(name));
      }
      await this.yielder.yieldIfDue();
    }
    return this.input;
  }

  private async readField(field: Field, given: unknown, checker: ValueChecker): Promise<void> {
    const { problems, input } = this;
    if (isValueField(field)) {
      input.values.set(field.name, problems.take(field.name, await checker.check(field, given)));
    } else if (isInverse(field)) {
      const reason = `is read-only: set ${field.via} in the entries of ${field.relation_to}`;
      problems.add(field.name, 'read_only', reason);
    } else if (given === null && field.required && !checker.isDraft) {
      problems.take(field.name, REQUIRED);
    } else if (given === null) {
      input.links.set(field, []);
    } else if (field.relation_type === 'belongs_to') {
      const id = problems.take(field.name, readId(idOf(given)));
      input.links.set(field, id ? [id] : []);
    } else {
      const ids = readIds(Array.isArray(given) ? given.map(idOf) : given);
      input.links.set(field, problems.take(field.name, ids) ?? []);
    }
  }

  /** The value of a removed field may be sent back as it is, or erased with null. */
  private readUnknown(name: string, given: unknown, kept: string | undefined): void {
    if (kept !== undefined && given === null) {
      this.input.values.set(name, undefined);
    } else if (kept === undefined || !isSameJson(kept, JSON.stringify(given))) {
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

/** A form sends null or blank text for a slug that it wants made. */
function withoutBlankSlugs({ fields }: Definition, data: Data): Data {
  const isBlank = (value: unknown): boolean =>
    value === null || (typeof value === 'string' && value.trim() === '');
  const blank = fields.filter((field) => 'from' in field && isBlank(data[field.name]));
  if (blank.length === 0) return data;
  const kept = Object.entries(data).filter(([name]) => !blank.some((each) => each.name === name));
  return Object.fromEntries(kept);
}

/**
 * For data that has both `<field>` and `<field>_id`. A plain id as `<field>` was never read, so it is
 * the edit. A populated entry was read too, so if the two differ either could be.
 */
function checkIdBeside(field: Field, target: unknown, id: unknown): Checked<undefined> {
  return isRecord(target) && target.id !== id
    ? refuse('invalid_value', `differs from ${field.name}.id: send only the one that you mean`)
    : accept(undefined);
}
