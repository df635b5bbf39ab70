import { hash } from 'node:crypto';
import { ConflictException, Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import { isList, isMedia, isNested, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { storedType } from '../../content-types/locales/localized-types.js';
import { canonical, hasValue } from '../../content-types/values/json.js';
import { leavesOf, referencesOf } from '../../content-types/values/nested.js';
import type { Json } from '../../fields/field-handler.js';
import { handlerOf } from '../../fields/handlers.js';
import { Database } from '../../platform/database/database.js';
import { Yielder, forEachYielding } from '../../platform/yielder.js';
import type { EntryInput } from '../entry.model.js';
import { BATCH_ITEMS, inBatches } from './batches.js';
import type { ValueRow } from './entry.tables.js';

/** Part of what is stored: a digest that is made in another way needs a migration. */
const DIGEST_FORMAT = 1;

/**
 * Links have an index of their own and JSON is never filtered, so both are here only to be unique.
 * The id of a file, or of an entry inside a component, is always here: that is how its users are
 * found. So are the items of a list, for filters, and slugs, to find a free one.
 */
export const isInValueIndex = (field: Field): boolean =>
  field.unique ||
  isMedia(field) ||
  isNested(field) ||
  'multiple' in field ||
  'from' in field ||
  (field.indexed && !isRelation(field) && !handlerOf(field).isOpaque);

/** Stands for one value of one field, given as JSON text. It fits an index however long that is. */
export function digestOf(type: ContentType, field: Field, json: string): string {
  const named = `[${DIGEST_FORMAT},"${type.id}","${field.name}",${canonical(json)}]`;
  const digest = hash('sha256', named, 'base64url').slice(0, 24);
  // With the id in front, a delete finds its entry's users without knowing their types.
  return isNested(field) ? `${json.slice(1, -1)}.${digest}` : digest;
}

/** Whether a row of `entry_values` stands for this id inside a component. */
export const namesNested = (id: string): RawBuilder<boolean> =>
  sql`(digest > ${`${id}.`} and digest < ${`${id}/`})`;

/** What one field's value has rows for, each as JSON text. */
function indexedIn(field: Field, json: string): Iterable<string> {
  if (isRelation(field) || !(isNested(field) || isList(field))) return [json];
  const value = JSON.parse(json) as Json;
  const items = isNested(field)
    ? referencesOf(field, value).map(({ id }) => id)
    : leavesOf(field, value).map((leaf) => leaf.value);
  return new Set(items.map((item) => JSON.stringify(item)));
}

/** The index rows for those of `fields` to which the input gives a value, made as they are asked for. */
export function* valueRows(
  type: ContentType,
  fields: Field[],
  entryId: string,
  input: EntryInput,
): Generator<ValueRow> {
  for (const field of fields.filter(isInValueIndex)) {
    const json = isRelation(field)
      ? JSON.stringify(input.links.get(field)?.[0] ?? null)
      : input.values.get(field.name);
    if (!hasValue(json)) continue;
    // Empty text is what a form sends for an optional input that was left alone.
    const isUnique = field.unique && (field.required || json !== '""');
    for (const item of indexedIn(field, json)) {
      const digest = digestOf(type, field, item);
      yield { digest, entry_id: entryId, field: field.name, is_unique: isUnique ? 1 : 0 };
    }
  }
}

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** Sorts by digest, one initial at a time, so that no step is long. */
function* inOrder(byInitial: Map<string, ValueRow[]>, rest: ValueRow[]): Generator<ValueRow> {
  for (const [, rows] of [...byInitial].sort(([a], [b]) => compare(a, b))) {
    yield* rows.sort((a, b) => compare(a.digest, b.digest));
  }
  yield* rest;
}

/** One table that serves `unique` and `indexed` for every type, so no request changes the schema. */
@Injectable()
export class ValueIndex {
  constructor(private readonly database: Database) {}

  /** Adds rows, and gives one whose unique value is taken, if any. The caller must then roll back. */
  async add(rows: Iterable<ValueRow>): Promise<ValueRow | undefined> {
    return (await this.addAll(rows))[0];
  }

  /** The same, but it gives every row whose unique value is taken. */
  async addAll(rows: Iterable<ValueRow>): Promise<ValueRow[]> {
    // Writers that take their unique values in one order can't deadlock. Other rows never wait.
    const unique = new Map<string, ValueRow[]>();
    const others: ValueRow[] = [];
    const yielder = new Yielder();
    for (const row of rows) {
      const initial = row.digest.charAt(0);
      if (!row.is_unique) others.push(row);
      else if (!unique.get(initial)?.push(row)) unique.set(initial, [row]);
      if (others.length === BATCH_ITEMS) await this.insert(others.splice(0));
      await yielder.yieldIfDue();
    }
    const taken: ValueRow[] = [];
    for (const batch of inBatches(inOrder(unique, others)))
      taken.push(...(await this.insert(batch)));
    return taken;
  }

  /** The rows that {@link addAll} would give. It adds none. */
  async taken(rows: Iterable<ValueRow>): Promise<ValueRow[]> {
    const unique: ValueRow[] = [];
    await forEachYielding(rows, (row) => row.is_unique && unique.push(row));
    const select = this.database.query.selectFrom('entry_values').select('digest');
    const used = new Set<string>();
    for (const some of inBatches(unique.map(({ digest }) => digest))) {
      const held = await select.where('digest', 'in', some).where('is_unique', '=', 1).execute();
      for (const { digest } of held) used.add(digest);
    }
    return unique.filter(({ digest }) => used.has(digest) || !used.add(digest));
  }

  /** Makes `rows` the entry's only ones for these fields. Gives what {@link add} gives. */
  async replace(
    entryId: string,
    fields: Field[],
    rows: Iterable<ValueRow>,
  ): Promise<ValueRow | undefined> {
    const names = fields.filter(isInValueIndex).map(({ name }) => name);
    if (names.length === 0) return undefined;
    const { query } = this.database;
    const held = await query
      .selectFrom('entry_values')
      .select('digest')
      .where('entry_id', '=', entryId)
      .where('field', 'in', names)
      .execute();
    const stale = new Set(held.map(({ digest }) => digest));
    // New values are taken before old ones are let go, or two entries that swap would deadlock.
    function* fresh(): Generator<ValueRow> {
      for (const row of rows) if (!stale.delete(row.digest)) yield row;
    }
    const taken = await this.add(fresh());
    if (taken) return taken;
    const ofEntry = query.deleteFrom('entry_values').where('entry_id', '=', entryId);
    for (const some of inBatches(stale)) this.database.defer(ofEntry.where('digest', 'in', some));
    return undefined;
  }

  /** Those of one batch of texts that no entry but `exceptId` has in any of the fields. */
  async unused(
    type: ContentType,
    fields: Field[],
    texts: string[],
    exceptId = '',
  ): Promise<string[]> {
    const digestsOf = (text: string): string[] =>
      fields.map((field) => digestOf(type, field, JSON.stringify(text)));
    const digests = texts.map(digestsOf);
    const select = this.database.query.selectFrom('entry_values').select('digest').distinct();
    const used = new Set<string>();
    for (const some of inBatches(digests.flat())) {
      const rows = await select
        .where('digest', 'in', some)
        .where('entry_id', '!=', exceptId)
        .execute();
      for (const { digest } of rows) used.add(digest);
    }
    return texts.filter((_, at) => !digests[at]?.some((digest) => used.has(digest)));
  }

  async removeEntries(ids: string[]): Promise<void> {
    await this.database.query.deleteFrom('entry_values').where('entry_id', 'in', ids).execute();
  }

  /** Frees entries that none points to, in the unique relations of these types. */
  async releaseTargets(types: ContentType[], target: ContentType, ids: string[]): Promise<void> {
    for (const type of types) {
      for (const field of storedType(type).fields.filter(isRelation)) {
        if (!field.unique || field.relation_to !== target.name) continue;
        const digests = ids.map((id) => digestOf(type, field, JSON.stringify(id)));
        const values = this.database.query.deleteFrom('entry_values');
        await values.where('digest', 'in', digests).execute();
      }
    }
  }

  async removeFields(type: ContentType, fields: Field[]): Promise<void> {
    const names = fields.filter(isInValueIndex).map(({ name }) => name);
    if (names.length === 0) return;
    const { query } = this.database;
    await query
      .deleteFrom('entry_values')
      .where('field', 'in', names)
      .where(
        'entry_id',
        'in',
        query.selectFrom('entries').select('id').where('type_id', '=', type.id),
      )
      .execute();
  }

  private async insert(rows: ValueRow[]): Promise<ValueRow[]> {
    const insert = this.database.query.insertInto('entry_values').values(rows);
    if (!rows.some((row) => row.is_unique)) {
      // Only the last is deferred, so that statements don't pile up in memory.
      if (rows.length < BATCH_ITEMS) this.database.defer(insert);
      else await insert.execute();
      return [];
    }
    const inserted = await insert
      .onConflict((conflict) => conflict.doNothing())
      .returning(['digest', 'entry_id'])
      .execute();
    const added = new Set(inserted.map((row) => row.digest + row.entry_id));
    return rows.filter((row) => !added.has(row.digest + row.entry_id));
  }
}

/** The 409 for `unique` fields. It names them in the way that a 422 does. */
export class ValueTaken extends ConflictException {
  constructor(...fields: string[]) {
    const errors = fields.map((field) => ({
      field,
      message: `${field} must be unique, and another entry has this value`,
      code: 'unique',
    }));
    super({ error: errors[0]?.message, errors });
  }
}
