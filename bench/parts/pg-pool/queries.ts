// A process that runs unkeyed queries through one kind of pool, for as long as it is asked to.
import { AsyncLocalStorage } from 'node:async_hooks';
import pg from 'pg';
import { PgLedger } from '../../../src/idempotency/pg/index.js';

export type Kind = 'ledger' | 'plain' | 'plain-without-context';

const CALLERS = 20;

async function poolOf(kind: Kind, connectionString?: string): Promise<pg.Pool> {
  const config = { connectionString, max: 10, idleTimeoutMillis: 0 };
  if (kind === 'ledger') {
    const ledger = new PgLedger(config);
    // Until its first transaction, a ledger has no async context to keep track of.
    await ledger.transaction(() => ledger.pool.query('select'));
    return ledger.pool;
  }
  if (kind === 'plain') new AsyncLocalStorage().run(kind, () => undefined);
  return new pg.Pool(config);
}

async function queriesASecond(pool: pg.Pool, seconds: number): Promise<number> {
  const started = performance.now();
  let count = 0;
  const call = async (): Promise<void> => {
    while (performance.now() - started < seconds * 1000) {
      const id = count++ % 1000;
      const { rows } = await pool.query<{ id: number }>('select * from items where id = $1', [id]);
      if (rows[0]?.id !== id) throw new Error(`The query for ${id} got another's answer`);
    }
  };
  await Promise.all(Array.from({ length: CALLERS }, call));
  return count / ((performance.now() - started) / 1000);
}

const pool = await poolOf(process.argv[2] as Kind, process.argv[3]);
process.on('message', (seconds: number) => {
  void queriesASecond(pool, seconds).then((rate) => process.send?.(rate));
});
process.on('disconnect', () => process.exit());
process.send?.(0);
