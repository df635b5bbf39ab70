import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { STATES, STATUSES, type State } from '../entry.model.js';
import { BATCH_ITEMS, inBatches, type Sized } from '../storage/batches.js';
import { mayHoldAnyOf, preferIndexes } from '../storage/entry.tables.js';

export interface StoredData {
  id: string;
  data: string;
}

/** Reads and writes the data of a whole type, in slices. Its writers must be locked out. */
@Injectable()
export class EntryRewrites {
  constructor(private readonly database: Database) {}

  /** Holds until the transaction ends. */
  preferIndexes(): Promise<void> {
    return preferIndexes(this.database);
  }

  /** The type's entries, newest first. One that surely has none of these fields has no `bytes`. */
  slices(
    type: ContentType,
    fields: Field[],
    size: number,
    states: readonly State[] = STATUSES,
  ): AsyncGenerator<Sized[]> {
    const mayHold = mayHoldAnyOf(
      this.database.engine,
      fields.map(({ name }) => name),
    );
    const bytes = sql<number>`case when ${mayHold} then octet_length(data) else 0 end`;
    return this.walk(type, states, size, bytes, sql`true`);
  }

  /** The data of the entries, by default deleted ones too, that may have a member of these names. */
  async *holders(
    type: ContentType,
    names: string[],
    states: readonly State[] = STATES,
  ): AsyncGenerator<StoredData[]> {
    const mayHold = mayHoldAnyOf(this.database.engine, names);
    const bytes = sql<number>`octet_length(data)`;
    for await (const slice of this.walk(type, states, BATCH_ITEMS, bytes, mayHold)) {
      const stored = await this.read(slice.map(({ id }) => id));
      yield [...stored].map(([id, data]) => ({ id, data }));
    }
  }

  async read(ids: string[]): Promise<Map<string, string>> {
    if (ids.length === 0) return new Map();
    const select = this.database.query.selectFrom('entries').select(['id', 'data']);
    const rows = await select.where('id', 'in', ids).execute();
    return new Map(rows.map(({ id, data }) => [id, data]));
  }

  /** Takes one batch. */
  async replace(entries: StoredData[]): Promise<void> {
    const rows = entries.map(({ id, data }) => sql`(${id}, ${data})`);
    await sql`
      update entries set data = given.column2
      from (values ${sql.join(rows)}) as given where entries.id = given.column1
    `.execute(this.database.query);
  }

  /** Adds the members of `object` to entries that have none of them, without reading their data. */
  async append(ids: string[], object: string): Promise<void> {
    const data = sql<string>`
      case when data = '{}' then ${object}
      else substr(data, 1, length(data) - 1) || ${`,${object.slice(1)}`} end`;
    await this.database.query.updateTable('entries').set({ data }).where('id', 'in', ids).execute();
  }

  private async *walk(
    type: ContentType,
    states: readonly State[],
    size: number,
    bytes: RawBuilder<number>,
    test: RawBuilder<boolean>,
  ): AsyncGenerator<Sized[]> {
    for (const state of states) {
      const all = this.database.query
        .selectFrom('entries')
        .select(['id', bytes.as('bytes')])
        .where('type_id', '=', type.id)
        .where('state', '=', state)
        .where(test)
        .orderBy('id', 'desc')
        .limit(size);
      let last: Sized | undefined;
      do {
        const slice: Sized[] = await (last ? all.where('id', '<', last.id) : all).execute();
        yield* inBatches(slice, (entry) => entry.bytes);
        last = slice[size - 1];
      } while (last);
    }
  }
}
