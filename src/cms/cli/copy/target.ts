import { CompiledQuery } from 'kysely';
import type { Database } from '../../platform/database/database.js';
import { quote, type Row, type SourceTable } from './source.js';

/** Adds rows of one table. */
export type Insert = (rows: readonly Row[]) => Promise<unknown>;

/** The PostgreSQL that is copied into. Use it within one transaction. */
export class Target {
  constructor(private readonly database: Database) {}

  async tables(): Promise<string[]> {
    const tables = await this.all<{ name: string }>(
      'select tablename as name from pg_tables where schemaname = current_schema() order by 1',
    );
    return tables.map(({ name }) => name);
  }

  /** Removes what the migrations have put in, which the source has too. */
  async empty(): Promise<void> {
    await this.all(`truncate ${(await this.tables()).map(quote).join()}`);
  }

  /** Lets tables be filled in any order, and checks their references afterwards, in bulk. */
  async withoutForeignKeys(fill: () => Promise<void>): Promise<void> {
    const keys = await this.all<{ owner: string; name: string; definition: string }>(
      `select conrelid::regclass::text as owner, conname as name,
        pg_get_constraintdef(pg_constraint.oid) as definition
      from pg_constraint join pg_namespace on connamespace = pg_namespace.oid
      where contype = 'f' and nspname = current_schema()`,
    );
    for (const { owner, name } of keys) {
      await this.all(`alter table ${owner} drop constraint ${quote(name)}`);
    }
    await fill();
    for (const { owner, name, definition } of keys) {
      await this.all(`alter table ${owner} add constraint ${quote(name)} ${definition}`);
    }
  }

  /** Refuses a table of which anything would be left behind. */
  async insertInto({ name, columns, rowIdAlias }: SourceTable): Promise<Insert> {
    const known = await this.all<{ name: string; type: string }>(
      `select attname as name, format_type(atttypid, null) as type from pg_attribute
      where attrelid = to_regclass($1) and attnum > 0 and not attisdropped`,
      [quote(name)],
    );
    const shared = known.filter((column) => columns.includes(column.name));
    const lost = columns.find(
      (column) => column !== rowIdAlias && !shared.some((each) => each.name === column),
    );
    if (lost !== undefined || shared.length === 0) {
      const what = known.length === 0 ? `table ${name}` : `column ${name}.${lost}`;
      throw new Error(
        `The ${what} is not part of this version's schema, and would be left behind.`,
      );
    }

    const names = shared.map((column) => quote(column.name)).join();
    const values = shared.map((column) => cast(quote(column.name), column.type)).join();
    const lists = shared.map((_, at) => `$${at + 1}::text[]`).join();
    const sql = `insert into ${quote(name)} (${names}) select ${values} from unnest(${lists}) as rows (${names})`;
    return (rows) =>
      this.all(
        sql,
        shared.map((column) => rows.map((row) => row[column.name])),
      );
  }

  async count(table: string): Promise<number> {
    const [count] = await this.all<{ rows: number }>(
      `select count(*) as rows from ${quote(table)}`,
    );
    return count?.rows ?? 0;
  }

  /** Works out what only PostgreSQL keeps: where each outbox group ends, and the planner's statistics. */
  async derive(): Promise<void> {
    await this.all(
      `insert into outbox_groups (name, last_position)
      select group_name, max(position) from outbox where group_name is not null group by group_name`,
    );
    await this.all(`analyze ${(await this.tables()).map(quote).join()}`);
  }

  private async all<T>(sql: string, parameters: unknown[] = []): Promise<T[]> {
    return (await this.database.execute(CompiledQuery.raw(sql, parameters))).rows as T[];
  }
}

/** Where PostgreSQL has a time, SQLite has milliseconds since the epoch. */
function cast(text: string, type: string): string {
  return type === 'timestamp with time zone'
    ? `to_timestamp(${text}::numeric / 1000)`
    : `${text}::${type}`;
}
