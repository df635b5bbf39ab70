import { PostgresServer, queryPostgres } from '../../support/postgres-server.js';
import type { ShopDatabase } from './shop-database.js';

/** The example as it is written. */
export class PostgresShopDatabase implements ShopDatabase {
  private server?: PostgresServer;
  private url!: string;

  async start() {
    this.server = await PostgresServer.start();
    return (this.url = await this.server.createDatabase());
  }

  restart() {
    return this.server!.restart();
  }

  async stop() {
    await this.server?.stop();
  }

  async addProducts(items: string[], cents: number, stock: number) {
    const insert = 'insert into products select unnest($1::text[]), $2, $3';
    await queryPostgres(this.url, insert, [items, cents, stock]);
  }

  products() {
    return queryPostgres(this.url, 'select item, stock from products');
  }

  orders() {
    return queryPostgres(this.url, 'select * from orders');
  }

  async ledgerRows() {
    const select = (columns: string, rows: string) =>
      queryPostgres(this.url, `select ${columns} from onceward_ledger.${rows}`);
    const idsIn = async (rows: string, id: string): Promise<string[]> =>
      (await select(id, rows)).map((row) => row[id]);
    return {
      outbox: await select('id, topic, due_at is not null as due', 'outbox'),
      leftOver: [...(await idsIn('outbox_dead', 'id')), ...(await idsIn('outbox_groups', 'name'))],
      keptForEver: await idsIn(`receipts where expires_at > '9000-01-01'`, 'idempotency_key'),
    };
  }
}
