import mysql, { type Pool, type RowDataPacket } from 'mysql2/promise';
import type { OpenOrders } from '../protocol.js';

interface Entry {
  MySqlLedger: new (config: object) => { pool: Pool };
}

export const open: OpenOrders = async (uri, withLedger, dist) => {
  const { MySqlLedger } = (await import(`${dist.href}mysql/index.js`)) as Entry;
  const config = { uri, connectionLimit: 10 };
  const ledger = withLedger ? new MySqlLedger(config) : undefined;
  const pool = ledger?.pool ?? mysql.createPool(config);
  await pool.query(`create table if not exists orders (
    id bigint auto_increment primary key, reference char(36) not null unique, total int not null)`);
  const first = async (sql: string, ...values: string[]): Promise<unknown> =>
    (await pool.query<RowDataPacket[]>(sql, values))[0][0]?.value;
  return {
    ledger,
    insert: (reference) =>
      pool.query('insert into orders (reference, total) values (?, 4200)', [reference]),
    read: async (reference) =>
      (await first(
        'select reference as value from orders where reference = ?',
        reference,
      )) as string,
    count: async () => Number(await first('select count(*) as value from orders')),
  };
};
