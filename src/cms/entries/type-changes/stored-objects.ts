import { Injectable } from '@nestjs/common';
import { sql, type RawBuilder } from 'kysely';
import { Database } from '../../platform/database/database.js';
import type { Tables } from '../../platform/database/tables.js';
import { Yielder } from '../../platform/yielder.js';
import { BATCH_ITEMS, inBatches } from '../storage/batches.js';

/** A column of JSON objects whose members are named after fields. */
export interface ObjectColumn {
  table: keyof Tables;
  /** The table's primary key, which starts with the entry's id. */
  key: readonly [string, ...string[]];
  column: string;
}

export const DRAFT_DATA: ObjectColumn = {
  table: 'entry_drafts',
  key: ['entry_id', 'locale'],
  column: 'data',
};

type Row = Record<string, string | number>;

/** Reads and rewrites the objects that belong to some entries, however many and large they are. */
@Injectable()
export class StoredObjects {
  constructor(private readonly database: Database) {}

  /** `change` gives undefined for an object that stays as it is. */
  async rewrite(
    place: ObjectColumn,
    entryIds: string[],
    change: (object: string, entryId: string) => string | undefined,
  ): Promise<void> {
    const yielder = new Yielder();
    for await (const rows of this.read(place, entryIds)) {
      const changed: Row[] = [];
      for (const row of rows) {
        const object = change(String(row.object), String(row[place.key[0]]));
        if (object !== undefined) changed.push({ ...row, object });
        await yielder.yieldIfDue();
      }
      if (changed.length > 0) await this.write(place, changed);
    }
  }

  /** Asks for sizes first, so that each batch is bounded by its bytes. */
  async *read(place: ObjectColumn, entryIds: string[]): AsyncGenerator<Row[]> {
    const key = sql.join(place.key.map((name) => sql.ref(name)));
    const select = async (
      what: RawBuilder<unknown>,
      range: RawBuilder<unknown>,
    ): Promise<Row[]> => {
      const { rows } = await sql<Row>`
        select ${key}, ${what} from ${sql.table(place.table)}
        where ${sql.ref(place.key[0])} in (${sql.join(entryIds)}) ${range}
        order by ${key} limit ${sql.lit(BATCH_ITEMS)}
      `.execute(this.database.query);
      return rows;
    };
    const from = (row: Row | undefined): RawBuilder<unknown> =>
      row ? sql`and (${key}) > (${keyOf(place, row)})` : sql``;

    let last: Row | undefined;
    let sizes: Row[];
    do {
      sizes = await select(sql`octet_length(${sql.ref(place.column)}) as bytes`, from(last));
      for (const batch of inBatches(sizes, ({ bytes }) => Number(bytes))) {
        const end = batch.at(-1) as Row;
        const range = sql`${from(last)} and (${key}) <= (${keyOf(place, end)})`;
        yield select(sql`${sql.ref(place.column)} as object`, range);
        last = end;
      }
    } while (sizes.length === BATCH_ITEMS);
  }

  private async write(place: ObjectColumn, rows: Row[]): Promise<void> {
    const given = rows.map((row) => sql`(${row.object}, ${keyOf(place, row)})`);
    const matches = place.key.map(
      (name, at) => sql`${sql.ref(name)} = ${sql.ref(`given.column${at + 2}`)}`,
    );
    await sql`
      update ${sql.table(place.table)} set ${sql.ref(place.column)} = given.column1
      from (values ${sql.join(given)}) as given where ${sql.join(matches, sql` and `)}
    `.execute(this.database.query);
  }
}

/** In a `values` list, PostgreSQL would take a number for text. */
function keyOf({ key }: ObjectColumn, row: Row): RawBuilder<unknown> {
  const values = key.map((name) => row[name]);
  return sql.join(
    values.map((value) => (typeof value === 'number' ? sql`cast(${value} as integer)` : value)),
  );
}
