import { STATUS, defaultsOf, type ContentType } from '../../content-types/content-type.model.js';
import {
  sourceOf,
  splitName,
  storedType,
  translationOf,
} from '../../content-types/locales/localized-types.js';
import { isRecord } from '../../content-types/values/json.js';
import { MAX_REPORTED, Problems } from '../../content-types/values/problems.js';
import { ANONYMOUS, assertMay } from '../../platform/context/rights.js';
import { newId, now } from '../../platform/database/tables.js';
import { ValidationFailed, type FieldError } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';
import { assertMayPublish, assertWritable, mayPublish } from '../entry-access.js';
import { NOTHING_PENDING, type Entry, type EntryInput, type Writer } from '../entry.model.js';
import { EntryInputReader } from '../input/entry-input.js';
import { joinMembers, type MemberChanges, type Members } from '../json/members.js';
import { toNewTranslation } from '../locales/translating.js';
import { newTranslation } from '../locales/translation.model.js';
import type { ValueRow } from '../storage/entry.tables.js';
import { ValueTaken, valueRows } from '../storage/value-index.js';

/** One entry's data, and what goes before its fields' names in a refusal. */
export interface Item {
  data: unknown;
  prefix: string;
  /** The id that the type's hooks were told. */
  id?: string;
  /** What those hooks have refused. */
  refusals?: readonly FieldError[];
}

/** An item that has been read. It gets its defaults only as it is written, since they can be large. */
export interface Write extends EntryInput {
  id: string;
  prefix: string;
  problems: Problems;
}

/** The items, read against one version of their type. */
export interface Creation {
  type: ContentType;
  createdBy: string;
  defaults: Members;
  problems: ItemProblems;
  writes: Write[];
}

/** Throws the 403 for what the writer may not create. Without `publish`, the items become drafts. */
export function allowedItems(writer: Writer, type: ContentType, items: Item[]): Item[] {
  assertMay(writer, type.name, 'create');
  if (!writer.rules) return items;
  const refuse = (change: string): void => assertMayPublish(writer, type, undefined, change);
  if (!type.with_draft_publish) refuse('on a type without drafts, a new entry');
  const makesDrafts = !mayPublish(writer, type);
  return items.map((item) => {
    if (!isRecord(item.data)) return item;
    assertWritable(writer, type, undefined, item.data);
    if (item.data[STATUS] === 'published') refuse('a published entry');
    return makesDrafts ? { ...item, data: { [STATUS]: 'draft', ...item.data } } : item;
  });
}

export async function readItems(
  writer: Writer,
  type: ContentType,
  items: Item[],
): Promise<Creation> {
  const defaults = defaultsOf(sourceOf(type).fields);
  const creation: Creation = {
    type,
    createdBy: writer.userId,
    defaults,
    problems: new ItemProblems(),
    writes: [],
  };
  // A guest can't come back to finish their draft.
  const isGuest = writer.roles.includes(ANONYMOUS);
  const yielder = new Yielder();
  for (const { data, prefix, id = newId(), refusals = [] } of items) {
    if (creation.problems.isFull) break;
    if (!isRecord(data)) {
      creation.problems.forItem('').add(prefix.slice(0, -1), 'invalid_type', 'must be an object');
      continue;
    }
    const problems = creation.problems.forItem(prefix);
    for (const refusal of refusals) problems.addError(refusal);
    // A required value may be missing only because the hook that fills it has stopped.
    if (refusals.length > 0) continue;
    const input = await new EntryInputReader(type, problems, yielder).readWhole(data, isGuest);
    const stored = translationOf(type) ? toNewTranslation(type, input, problems) : input;
    creation.writes.push({ id, prefix, problems, ...stored });
  }
  return creation;
}

function withDefaults(given: MemberChanges, defaults: Members): MemberChanges {
  const values = new Map(given);
  for (const [name, value] of defaults) if (!values.has(name)) values.set(name, value);
  return values;
}

export function* newEntries({ type, writes, defaults, createdBy }: Creation): Generator<Entry> {
  const locale = translationOf(type);
  for (const { id, status = 'published', values } of writes) {
    const time = now();
    const data = joinMembers(withDefaults(values, defaults));
    yield {
      id,
      status,
      version: 1,
      data,
      pending: NOTHING_PENDING,
      createdBy,
      publishedAt: status === 'published' ? time : undefined,
      createdAt: time,
      updatedAt: time,
      translations: locale ? { [locale]: newTranslation(status) } : undefined,
    };
  }
}

export function* indexRows({ type, writes, defaults }: Creation): Generator<ValueRow> {
  for (const { id, values, links } of writes) {
    yield* valueRows(type, storedType(type).fields, id, {
      values: withDefaults(values, defaults),
      links,
    });
  }
}

/** Throws the 409 for those of the creation's index rows whose unique values are taken. */
export function assertNoneTaken({ writes }: Creation, taken: ValueRow[]): void {
  if (taken.length === 0) return;
  const fieldOf = new Map(taken.map(({ entry_id, field }) => [entry_id, splitName(field).name]));
  const names = writes.flatMap(({ id, prefix }) =>
    fieldOf.has(id) ? [`${prefix}${fieldOf.get(id)}`] : [],
  );
  throw new ValueTaken(...names.slice(0, MAX_REPORTED));
}

/** Gathers problems item by item, so that an item with many can't crowd another out of the response. */
class ItemProblems {
  private readonly items: FieldError[][] = [];
  private badBeforeLast = 0;

  get any(): boolean {
    return this.items.some((errors) => errors.length > 0);
  }

  /** Whether further items would go unreported. */
  get isFull(): boolean {
    return this.badBeforeLast >= MAX_REPORTED;
  }

  forItem(prefix: string): Problems {
    if (this.items.at(-1)?.length) this.badBeforeLast++;
    const errors: FieldError[] = [];
    this.items.push(errors);
    return new Problems(prefix, errors);
  }

  /** Names every bad item once, and then as many of their other problems as there is room for. */
  throwIfAny(): void {
    const bad = this.items.filter((errors) => errors.length > 0).slice(0, MAX_REPORTED);
    if (bad.length === 0) return;
    let room = MAX_REPORTED - bad.length;
    const reported = bad.flatMap((errors) => {
      const some = errors.slice(0, 1 + room);
      room -= some.length - 1;
      return some;
    });
    throw new ValidationFailed(reported);
  }
}
