import { afterAll, afterEach, beforeAll } from '@jest/globals';
import type pg from 'pg';
import { PgLedger, type PgLedgerOptions } from '../../src/idempotency/pg/index.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';

export const UNDONE = new Error('undo the work');

/** One PostgreSQL for the file, with a table `notes` that is empty in each test. */
export function usePostgres() {
  const ledgers: PgLedger[] = [];
  const scene = {
    server: undefined as unknown as PostgresServer,
    url: '',
    ledger(config: pg.PoolConfig = {}, options?: PgLedgerOptions) {
      ledgers.push(new PgLedger({ connectionString: scene.url, ...config }, options));
      return ledgers.at(-1)!;
    },
    /** What has committed, as seen from a connection of the test's own. */
    async notes() {
      const rows = await queryPostgres(scene.url, 'select text from notes order by text');
      return rows.map(({ text }) => text);
    },
  };
  beforeAll(async () => {
    scene.server = await PostgresServer.start();
    scene.url = await scene.server.createDatabase();
    await queryPostgres(scene.url, 'create table notes (text text primary key)');
  });
  afterEach(async () => {
    await Promise.all(ledgers.splice(0).map((ledger) => ledger.close()));
    await queryPostgres(scene.url, 'delete from notes');
  });
  afterAll(() => scene.server.stop());
  return scene;
}

export const note = (on: pg.Pool | pg.PoolClient, text: string) =>
  on.query('insert into notes values ($1)', [text]);

/** Runs `work` in a transaction that then rolls back. */
export async function undone(ledger: PgLedger, work: () => Promise<unknown>) {
  await ledger
    .transaction(() => work().then(() => Promise.reject(UNDONE)))
    .catch((error) => {
      if (error !== UNDONE) throw error;
    });
}

/** A library's `transaction()`. */
export async function inner<T>(pool: pg.Pool, work: (client: pg.PoolClient) => Promise<T>) {
  const client = await pool.connect();
  try {
    await client.query('BEGIN');
    const result = await work(client);
    await client.query('COMMIT');
    return result;
  } catch (error) {
    await client.query('ROLLBACK');
    throw error;
  } finally {
    client.release();
  }
}
