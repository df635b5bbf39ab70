import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import { STATUSES, type Status } from '../entry.model.js';
import { inBatches } from '../storage/batches.js';
import { bytesIfAnyOf } from '../storage/entry.tables.js';
import type { Sized } from '../storage/page-size.js';
import { preferIndexes } from '../storage/prefer-indexes.js';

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
  async *slices(
    type: ContentType,
    fields: Field[],
    size: number,
    states: readonly (Status | 'deleted')[] = STATUSES,
  ): AsyncGenerator<Sized[]> {
    const names = fields.map(({ name }) => name);
    for (const state of states) {
      const all = this.database.query
        .selectFrom('entries')
        .select(['id', bytesIfAnyOf(this.database.engine, names).as('bytes')])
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
}
