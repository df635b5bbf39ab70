import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { STATUSES, type Status } from '../entry.model.js';
import { inBatches } from '../storage/batches.js';
import { dataContains } from '../storage/entry.tables.js';
import type { Sized } from '../storage/page-size.js';

/** With more, searching each entry for every name costs more than reading it. */
const MAX_NAMES_TO_SEARCH = 8;

export interface StoredData {
  id: string;
  data: string;
}

/** Reads and writes the data of a whole type, in slices. Its writers must be locked out. */
@Injectable()
export class EntryRewrites {
  constructor(private readonly database: Database) {}

  /**
   * Holds until the transaction ends. With statistics that are missing or old, PostgreSQL would
   * read and sort the rest of the type for every slice.
   */
  async preferIndexes(): Promise<void> {
    if (this.database.engine === 'sqlite') return;
    for (const setting of ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit']) {
      await sql`set local ${sql.raw(setting)} = off`.execute(this.database.query);
    }
  }

  /** The type's entries, newest first. One that surely has none of these fields has no `bytes`. */
  async *slices(
    type: ContentType,
    fields: Field[],
    size: number,
    states: readonly (Status | 'deleted')[] = STATUSES,
  ): AsyncGenerator<Sized[]> {
    for (const state of states) {
      const all = this.database.query
        .selectFrom('entries')
        .select(['id', this.bytesToRead(fields).as('bytes')])
        .where('type_id', '=', type.id)
        .where('state', '=', state)
        .orderBy('id', 'desc')
        .limit(size);
      let last: Sized | undefined;
      do {
        const slice: Sized[] = await (last ? all.where('id', '<', last.id) : all).execute();
        yield* inBatches(slice, ({ bytes }) => bytes);
        last = slice[size - 1];
      } while (last);
    }
  }

  async read(ids: string[]): Promise<Map<string, string>> {
    if (ids.length === 0) return new Map();
    const select = this.database.query.selectFrom('entries').select(['id', 'data']);
    const rows = await select.where('id', 'in', ids).execute();
    return new Map(rows.map(({ id, data }) => [id, data]));
  }

  async replace(entries: Iterable<StoredData>): Promise<void> {
    for (const batch of inBatches(entries, ({ data }) => data.length)) {
      const rows = batch.map(({ id, data }) => sql`(${id}, ${data})`);
      await sql`
        update entries set data = given.column2
        from (values ${sql.join(rows)}) as given where entries.id = given.column1
      `.execute(this.database.query);
    }
  }

  /** Adds the members of `object` to entries that have none of them, without reading their data. */
  async append(ids: string[], object: string): Promise<void> {
    const data = sql<string>`
      case when data = '{}' then ${object}
      else substr(data, 1, length(data) - 1) || ${`,${object.slice(1)}`} end`;
    await this.database.query.updateTable('entries').set({ data }).where('id', 'in', ids).execute();
  }

  private bytesToRead(fields: Field[]): RawBuilder<number> {
    if (fields.length > MAX_NAMES_TO_SEARCH) return sql`octet_length(data)`;
    const tests = fields.map(({ name }) => dataContains(this.database.engine, `"${name}":`));
    return sql`case when ${sql.join(tests, sql` or `)} then octet_length(data) else 0 end`;
  }
}
