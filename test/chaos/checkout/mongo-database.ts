import { readFileSync } from 'node:fs';
import { mongo } from 'mongoose';
import { MongoServer } from '../../support/mongo-server.js';
import type { OrderRow } from './books.js';
import type { ShopDatabase } from './shop-database.js';
import type { Edits } from './shop.js';

/** The example on Mongoose, and a replica set with one member. */
export class MongoShopDatabase implements ShopDatabase {
  readonly files = {
    'orders.ts': readFileSync(new URL('fixtures/mongoose/orders.ts', import.meta.url), 'utf8'),
  };
  readonly edits: Edits = [
    [
      "import { PgLedger } from '@onceward/nestjs/pg';",
      "import { MongoLedger } from '@onceward/nestjs/mongoose';\nimport mongoose from 'mongoose';",
    ],
    [
      'PgLedger({ connectionString: process.env.DATABASE_URL, max: 10 })',
      'MongoLedger(mongoose.connection)',
    ],
    ['ledger.pool.on', 'mongoose.connection.on'],
    ['provide: PgLedger', 'provide: MongoLedger'],
  ];
  private server?: MongoServer;
  private client?: mongo.MongoClient;

  async start() {
    this.server = await MongoServer.start();
    const url = this.server.createDatabase();
    this.client = new mongo.MongoClient(url);
    return url;
  }

  restart() {
    return this.server!.restart();
  }

  async stop() {
    await this.client?.close();
    await this.server?.stop();
  }

  async addProducts(items: string[], cents: number, stock: number) {
    await this.collection('products').insertMany(items.map((_id) => ({ _id, cents, stock })));
  }

  async products() {
    return (await this.all('products')).map(({ _id, stock }) => ({ item: _id, stock }));
  }

  async orders(): Promise<OrderRow[]> {
    return (await this.all('orders')).map(({ _id, chargeId = null, invoice = null, ...order }) => {
      return { ...order, id: `${_id}`, charge_id: chargeId, invoice };
    });
  }

  async ledgerRows() {
    const idsIn = async (name: string, filter = {}): Promise<string[]> =>
      (await this.all(`onceward_${name}`, filter)).map(({ _id }) => _id);
    const outbox = await this.all('onceward_outbox');
    const others = ['outbox_dead', 'outbox_groups', 'work_fences'].map((name) => idsIn(name));
    return {
      outbox: outbox.map(({ _id, topic, dueAt }) => ({ id: _id, topic, due: dueAt !== null })),
      leftOver: (await Promise.all(others)).flat(),
      keptForEver: await idsIn('receipts', { expiresAt: { $gt: new Date('9000-01-01') } }),
    };
  }

  private collection(name: string) {
    return this.client!.db().collection<any>(name);
  }

  private all(name: string, filter = {}) {
    return this.collection(name).find(filter).toArray();
  }
}
