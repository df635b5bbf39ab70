import { readFileSync } from 'node:fs';
import { MySqlServer, queryMySql } from '../../support/mysql-server.js';
import type { ShopDatabase } from './shop-database.js';

const TABLES = `create table invoices (id int auto_increment primary key);
  create table products (item varchar(100) primary key, cents int not null, stock int not null);
  create table orders (
    id char(36) primary key,
    status varchar(20) not null default 'reserved',
    email text not null,
    item varchar(100) not null,
    cents int not null,
    card text not null,
    charge_id text,
    invoice int
  )`;

/** The example on `MySqlLedger`. */
export class MySqlShopDatabase implements ShopDatabase {
  readonly files = {
    'orders.ts': readFileSync(new URL('fixtures/mysql/orders.ts', import.meta.url), 'utf8'),
  };
  readonly edits = [
    ["{ PgLedger } from '@onceward/nestjs/pg'", "{ MySqlLedger } from '@onceward/nestjs/mysql'"],
    [
      'PgLedger({ connectionString: process.env.DATABASE_URL, max: 10 })',
      'MySqlLedger({ uri: process.env.DATABASE_URL })',
    ],
    ['provide: PgLedger', 'provide: MySqlLedger'],
  ] as const;
  private server?: MySqlServer;
  private url!: string;

  async start() {
    this.server = await MySqlServer.start('mysql');
    this.url = await this.server.createDatabase();
    await queryMySql(this.url, TABLES);
    return this.url;
  }

  restart() {
    return this.server!.restart();
  }

  async stop() {
    await this.server?.stop();
  }

  async addProducts(items: string[], cents: number, stock: number) {
    await queryMySql(this.url, 'insert into products values ?', [
      items.map((item) => [item, cents, stock]),
    ]);
  }

  products() {
    return queryMySql(this.url, 'select item, stock from products');
  }

  orders() {
    return queryMySql(this.url, 'select * from orders');
  }

  async ledgerRows() {
    const select = (columns: string, rows: string) =>
      queryMySql(this.url, `select ${columns} from onceward_${rows}`);
    const idsIn = async (rows: string, id: string): Promise<string[]> =>
      (await select(id, rows)).map((row) => String(row[id]));
    const outbox = await select('id, topic, due_at', 'outbox');
    return {
      outbox: outbox.map(({ id, topic, due_at }) => ({
        id: String(id),
        topic: String(topic),
        due: due_at !== null,
      })),
      leftOver: [...(await idsIn('outbox_dead', 'id')), ...(await idsIn('outbox_groups', 'name'))],
      keptForEver: await idsIn(`receipts where expires_at > ${Date.UTC(9000)}`, 'idempotency_key'),
    };
  }
}
