import type { Kysely } from 'kysely';
import { isDatabaseFault } from './database.error.js';
import { progressPrinter } from '../logging/progress.js';
import type { Database } from './database.js';
import { COLUMN_TYPES, type Migration } from './migration.js';
import { now } from './tables.js';

declare module './tables.js' {
  interface Tables {
    migrations: { name: string; applied_at: string };
  }
}

/** How long to wait for another replica that is migrating. */
const MAX_WAIT_MS = 60 * 60_000;

/** Applies the missing migrations, all or none, while replicas that start with us wait. */
export async function migrate(database: Database, migrations: readonly Migration[]): Promise<void> {
  const deadline = Date.now() + MAX_WAIT_MS;
  while (await isBehind(database, migrations)) {
    try {
      await database.transaction(() => applyMissing(database, migrations), { slow: true });
    } catch (error) {
      if (!isDatabaseFault(error, 'lock_timeout') || Date.now() > deadline) throw error;
    }
  }
}

/** Only reads, so that an ordinary start waits for no other replica's lock. */
async function isBehind(database: Database, migrations: readonly Migration[]): Promise<boolean> {
  try {
    return (await missing(database, migrations)).length > 0;
  } catch (error) {
    if (isDatabaseFault(error, 'other')) return true; // a new database lacks even this table
    throw error;
  }
}

async function missing(database: Database, migrations: readonly Migration[]): Promise<Migration[]> {
  const applied = await database.query.selectFrom('migrations').select('name').execute();
  return migrations.filter(({ name }) => !applied.some((row) => row.name === name));
}

/** Call it in a slow transaction. */
export async function applyMissing(
  database: Database,
  migrations: readonly Migration[],
): Promise<void> {
  const { query, engine } = database;
  await database.lock('migrations');
  await query.schema
    .createTable('migrations')
    .ifNotExists()
    .addColumn('name', 'text', (column) => column.primaryKey())
    .addColumn('applied_at', 'text', (column) => column.notNull())
    .execute();

  const pending = await missing(database, migrations);
  const isNew = pending.length === migrations.length;
  for (const migration of pending) {
    const progress = isNew ? () => undefined : progressPrinter(`Migrating (${migration.name})`);
    const types = COLUMN_TYPES[engine];
    await migration.up({ db: query as Kysely<unknown>, engine, types, progress });
    const row = { name: migration.name, applied_at: now() };
    await query.insertInto('migrations').values(row).execute();
  }
}
