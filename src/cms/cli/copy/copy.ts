import type { Config } from '../../platform/config/config.js';
import { checkEncoding } from '../../platform/database/check-encoding.js';
import { DatabaseError } from '../../platform/database/database.error.js';
import { Database } from '../../platform/database/database.js';
import { openEngine, parseDatabaseUrl } from '../../platform/database/engines/open-engine.js';
import { applyMissing } from '../../platform/database/migrate.js';
import { MIGRATIONS } from '../../platform/database/migrations/index.js';
import { progressPrinter } from '../../platform/logging/progress.js';
import { Source, type SourceTable } from './source.js';
import { Target, type Insert } from './target.js';

/** Copies a SQLite install into an empty PostgreSQL, in one transaction: whole, or not at all. */
export async function copy(config: Config, url: string): Promise<string> {
  const from = config.get('DATABASE_URL');
  const to = parseDatabaseUrl(url.trim());
  if (from.engine !== 'sqlite') {
    throw new Error(
      'DATABASE_URL names PostgreSQL, and must name the SQLite file to copy from. ' +
        'Between two PostgreSQL databases, use pg_dump and pg_restore.',
    );
  }
  if (to?.engine !== 'postgres') {
    throw new Error(
      '--to must be a URL such as postgres://user:password@host:5432/database, ' +
        'with any @ / ? # % in the password percent-encoded.',
    );
  }

  const source = new Source(from.path);
  let database: Database | undefined;
  try {
    const tables = source.tables();
    assertSameVersion(source, tables);
    database = new Database(await openEngine(to, 1));
    await transfer(source, tables, database);
    return (
      `Copied ${rowsIn(tables)} rows in ${tables.length} tables, and the counts agree. ` +
      'Set DATABASE_URL to the new database, and start the server.'
    );
  } catch (error) {
    if (!(error instanceof DatabaseError)) throw error;
    throw new Error(`The copy failed: ${error.message}`, { cause: error });
  } finally {
    source.close();
    await database?.close();
  }
}

function assertSameVersion(source: Source, tables: readonly SourceTable[]): void {
  const table = tables.find(({ name }) => name === 'migrations');
  const applied = table ? [...source.batchesOf(table)].flat().map(({ name }) => name) : [];
  if (MIGRATIONS.some(({ name }) => !applied.includes(name))) {
    throw new Error(
      'The database is from an earlier version. Start this one on it once, stop it, and copy then.',
    );
  }
  if (applied.length > MIGRATIONS.length) {
    throw new Error('The database is from a later version. Copy it with that one.');
  }
}

async function transfer(
  source: Source,
  tables: readonly SourceTable[],
  database: Database,
): Promise<void> {
  const target = new Target(database);
  await checkEncoding(database);
  const work = async (): Promise<void> => {
    // A server that starts on the target meanwhile waits here, and then finds it whole or empty.
    await database.lock('migrations');
    const [present] = await target.tables();
    if (present !== undefined) {
      throw new Error(
        `The target is not empty: it has the table ${present}. Create a new database.`,
      );
    }
    await applyMissing(database, MIGRATIONS);
    await target.empty();
    await target.withoutForeignKeys(() => fill(source, tables, target));
    await target.derive();
  };
  await database.transaction(work, { slow: true });
}

async function fill(source: Source, tables: readonly SourceTable[], target: Target): Promise<void> {
  const progress = progressPrinter('Copying');
  const total = rowsIn(tables);
  const inserts = new Map<SourceTable, Insert>();
  for (const table of tables) inserts.set(table, await target.insertInto(table));
  let done = 0;
  for (const [table, insert] of inserts) {
    for (const rows of source.batchesOf(table)) {
      await insert(rows);
      progress(`${(done += rows.length)} of ${total} rows (${table.name})`);
    }
    const arrived = await target.count(table.name);
    if (arrived !== table.rows) {
      throw new Error(`Of the ${table.rows} rows in ${table.name}, ${arrived} arrived.`);
    }
  }
}

function rowsIn(tables: readonly SourceTable[]): number {
  return tables.reduce((sum, { rows }) => sum + rows, 0);
}
