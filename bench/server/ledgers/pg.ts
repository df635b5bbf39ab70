import pg from 'pg';
import type { OpenOrders } from '../protocol.js';

interface Entry {
  PgLedger: new (config: object) => { pool: pg.Pool };
}

export const open: OpenOrders = async (connectionString, withLedger, dist) => {
  const { PgLedger } = (await import(`${dist.href}pg/index.js`)) as Entry;
  const config = { connectionString, max: 10 };
  const ledger = withLedger ? new PgLedger(config) : undefined;
  const pool = ledger?.pool ?? new pg.Pool(config);
  await pool.query(`create table if not exists orders (
    id bigserial primary key, reference text not null unique, total int not null)`);
  const first = async (sql: string, ...values: string[]): Promise<string | undefined> =>
    (await pool.query<{ value: string }>(sql, values)).rows[0]?.value;
  return {
    ledger,
    insert: (reference) =>
      pool.query('insert into orders (reference, total) values ($1, 4200)', [reference]),
    read: (reference) =>
      first('select reference as value from orders where reference = $1', reference),
    count: async () => Number(await first('select count(*) as value from orders')),
  };
};
