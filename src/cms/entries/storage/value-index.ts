import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Field, Json } from '../../content-types/content-type.model.js';
import { canonical } from '../../content-types/values/json.js';
import { Database } from '../../platform/database/database.js';
import type { EntryInput } from '../entry.model.js';
import { inBatches } from './batches.js';
import type { ValueRow } from './entry.tables.js';

/** Part of what is stored: a digest that is made in another way needs a migration. */
const DIGEST_FORMAT = 1;

/** Links have an index of their own and JSON is never filtered, so both are here only to be unique. */
export const isInValueIndex = (field: Field): boolean =>
  field.unique || (field.indexed && !isRelation(field) && field.field_type !== 'json');

/** Stands for one value of one field. It fits an index however long the value is. */
export function digestOf(type: ContentType, field: Field, value: Json): string {
  const hash = createHash('sha256').update(canonical([DIGEST_FORMAT, type.id, field.name, value]));
  return hash.digest().toString('base64url', 0, 18);
}

/** The index rows for those of `fields` to which the input gives a value. */
export function valueRows(
  type: ContentType,
  fields: Field[],
  entryId: string,
  input: EntryInput,
): ValueRow[] {
  return fields.filter(isInValueIndex).flatMap((field) => {
    const value = isRelation(field) ? input.links.get(field)?.[0] : input.values.get(field.name);
    if (value === undefined || value === null) return [];
    const digest = digestOf(type, field, value);
    return { digest, entry_id: entryId, field: field.name, is_unique: field.unique ? 1 : 0 };
  });
}

/** One table that serves `unique` and `indexed` for every type, so no request changes the schema. */
@Injectable()
export class ValueIndex {
  constructor(private readonly database: Database) {}

  /** Adds rows, and gives one whose unique value is taken, if any. The caller must then roll back. */
  async add(rows: ValueRow[]): Promise<ValueRow | undefined> {
    // Writers that take their values in one order can't deadlock.
    const ordered = rows.toSorted(
      (a, b) => Number(a.digest > b.digest) - Number(a.digest < b.digest),
    );
    for (const batch of inBatches(ordered)) {
      const inserted = await this.database.query
        .insertInto('entry_values')
        .values(batch)
        .onConflict((conflict) => conflict.doNothing())
        .returning(['digest', 'entry_id'])
        .execute();
      if (inserted.length < batch.length) {
        const added = new Set(inserted.map((row) => row.digest + row.entry_id));
        return batch.find((row) => !added.has(row.digest + row.entry_id));
      }
    }
    return undefined;
  }

  /** Makes `rows` the entry's only ones for these fields. Gives what {@link add} gives. */
  async replace(entryId: string, fields: Field[], rows: ValueRow[]): Promise<ValueRow | undefined> {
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
    const taken = await this.add(rows.filter(({ digest }) => !stale.delete(digest)));
    if (!taken && stale.size > 0) {
      const ofEntry = query.deleteFrom('entry_values').where('entry_id', '=', entryId);
      await ofEntry.where('digest', 'in', [...stale]).execute();
    }
    return taken;
  }

  async removeEntries(ids: string[]): Promise<void> {
    await this.database.query.deleteFrom('entry_values').where('entry_id', 'in', ids).execute();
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
}
