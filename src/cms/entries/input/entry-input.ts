import {
  STATUS,
  findField,
  isRelation,
  memberNamesOf,
} from '../../content-types/content-type.model.js';
import type { Definition, Field } from '../../content-types/content-type.model.js';
import { PatternMatcher } from '../../content-types/patterns/patterns.js';
import { checkValue } from '../../content-types/values/field-value.js';
import { canonical, isRecord } from '../../content-types/values/json.js';
import type { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { handlerOf } from '../../fields/handlers.js';
import { readId, readIds } from '../../fields/types/relation.js';
import { Yielder } from '../../platform/yielder.js';
import { STATUSES, type EntryInput, type Status } from '../entry.model.js';
import type { Members } from '../json/members.js';

export type Data = Record<string, unknown>;

const REQUIRED = refuse('required', 'is required');

/** Checks one entry's `data` against its type. The input is of use only if no problem was added. */
export class EntryInputReader {
  private readonly patterns = new PatternMatcher();
  private readonly input: EntryInput = { values: new Map(), links: new Map() };

  constructor(
    private readonly type: Definition,
    private readonly problems: Problems,
    private readonly yielder = new Yielder(),
  ) {}

  /** For a new entry: a required field needs a value or a default. Defaults aren't filled in. */
  async readWhole(data: Data): Promise<EntryInput> {
    await this.readChanges(data, new Map());
    for (const field of this.type.fields) {
      if (!field.required || (!isRelation(field) && field.default !== undefined)) continue;
      const isGiven = memberNamesOf(field).some((name) => Object.hasOwn(data, name));
      if (!isGiven) this.problems.take(field.name, REQUIRED);
    }
    return this.input;
  }

  async readChanges(data: Data, current: Members): Promise<EntryInput> {
    for (const name of Object.keys(data)) {
      if (this.problems.isFull) break;
      const value = data[name];
      const field = findField(this.type, name);
      if (field) {
        if (name === field.name || !Object.hasOwn(data, field.name)) {
          await this.readField(field, unpopulated(field, value));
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

  private async readField(field: Field, given: unknown): Promise<void> {
    const { problems, input } = this;
    if (given === null && field.required) {
      problems.take(field.name, REQUIRED);
    } else if (!isRelation(field)) {
      const checked =
        given === null ? accept('null') : await checkValue(field, given, this.patterns);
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
  private readUnknown(name: string, given: unknown, kept: string | undefined): void {
    if (kept !== undefined && given === null) {
      this.input.values.set(name, undefined);
    } else if (kept === undefined || !isSameJson(kept, JSON.stringify(given))) {
      this.problems.take(name, unknownField(this.type));
    }
  }
}

/** Lengths first, so that no more is parsed than was sent. */
const isSameJson = (a: string, b: string): boolean =>
  a === b || (a.length === b.length && canonical(a) === canonical(b));

export const unknownField = (type: Definition): Checked<never> =>
  refuse('unknown_field', `is not a field of ${type.name}`);

export function readStatus(given: unknown): Checked<Status> {
  const status = STATUSES.find((known) => known === given);
  return status ? accept(status) : refuse('invalid_value', 'must be published or draft');
}

const idOf = (given: unknown): unknown =>
  isRecord(given) && typeof given.id === 'string' ? given.id : given;

/** Turns populated entries and files back into ids, so that what was read can be sent back. */
function unpopulated(field: Field, given: unknown): unknown {
  if (!handlerOf(field).references) return given;
  return Array.isArray(given) ? given.map(idOf) : idOf(given);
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
