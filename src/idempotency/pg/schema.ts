import type pg from 'pg';
import { hasCode, PgLedgerError } from './errors.js';
import type { Settings } from './options.js';
import { OUTBOX_MIGRATION } from './outbox-schema.js';
import { RECEIPTS_MIGRATION } from './receipt-table.js';
import { KEYS_MIGRATION } from './store-database.js';

/** One change to the ledger's tables. Once released, it never changes: add another. */
export interface Migration {
  readonly name: string;
  /** Its statements, each ending in a semicolon. `schema` is already quoted. */
  sql(schema: string): string;
}

const MIGRATIONS: readonly Migration[] = [RECEIPTS_MIGRATION, OUTBOX_MIGRATION, KEYS_MIGRATION];

const UNDEFINED_TABLE = '42P01';
const INSUFFICIENT_PRIVILEGE = '42501';

/** One statement that applies what is missing. Its lock makes concurrent runs take turns. */
export function schemaSql(name: string): string {
  const schema = `"${name}"`;
  const steps = MIGRATIONS.map(
    (migration) => `
  if not exists (select from ${schema}.migrations where name = '${migration.name}') then
    ${migration.sql(schema).trim()}
    insert into ${schema}.migrations values ('${migration.name}');
  end if;`,
  );
  return `do $onceward$ begin
  perform pg_advisory_xact_lock(hashtext('onceward'), hashtext('${name}'));
  if not exists (select from pg_namespace where nspname = '${name}') then
    create schema ${schema};
  end if;
  create table if not exists ${schema}.migrations (name text primary key);
${steps.join('\n')}
end $onceward$;
`;
}

/** Looks first, so that an ordinary boot takes no lock and needs no right to create. */
export async function migrate(pool: pg.Pool, { schema, createTables }: Settings): Promise<void> {
  const missing = await missingMigrations(pool, schema);
  if (missing.length === 0) return;
  const refuse = (reason: string): PgLedgerError =>
    new PgLedgerError(
      `PgLedger's schema ${schema} lacks ${missing.join(', ')}, and ${reason}. ` +
        `Run the SQL that PgLedger.sql('${schema}') gives.`,
    );
  if (!createTables) throw refuse('createTables is false');
  try {
    // At a stricter level, whoever waited for the lock would not see what was done meanwhile.
    await pool.query(`begin isolation level read committed; ${schemaSql(schema)} commit`);
  } catch (error) {
    if (!hasCode(error, INSUFFICIENT_PRIVILEGE)) throw error;
    throw refuse(`this role may not create them (${(error as Error).message})`);
  }
}

async function missingMigrations(pool: pg.Pool, schema: string): Promise<string[]> {
  const names = MIGRATIONS.map(({ name }) => name);
  try {
    const { rows } = await pool.query<{ name: string }>(`select name from "${schema}".migrations`);
    return names.filter((name) => !rows.some((row) => row.name === name));
  } catch (error) {
    if (hasCode(error, UNDEFINED_TABLE)) return names;
    throw error;
  }
}
