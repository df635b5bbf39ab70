import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import mongoose, { Schema, type Connection, type Model } from 'mongoose';
import { MongoLedger } from '../../src/idempotency/mongoose/index.js';
import {
  describeLedgerContract,
  describeOutboxContract,
} from '../../src/idempotency/testing/index.js';
import { describeStoreContract } from '../../src/idempotency/testing/index.js';
import { LedgerProbe } from '../../src/idempotency/testing/ledger-probe.js';
import { WorkProbe } from '../../src/idempotency/testing/work-cases.js';
import { MongoServer } from '../support/mongo-server.js';
import { eventually, Gate } from '../support/waiting.js';

const POOL_SIZE = 5;
const UNDONE = new Error('undone');
const schema = new Schema({ _id: String, count: Number });

let server: MongoServer;
let url: string;
let connection: Connection;
let ledger: MongoLedger;
let Items: Model<any>;
const connections: Connection[] = [];
const ledgers: MongoLedger[] = [];

async function connect(to = url) {
  connections.push(await mongoose.createConnection(to, { maxPoolSize: POOL_SIZE }).asPromise());
  return connections.at(-1)!;
}

function ledgerOn(on: Connection, options = {}) {
  ledgers.push(new MongoLedger(on, options));
  return ledgers.at(-1)!;
}

const boot = (one: MongoLedger, providers: unknown[] = [], keyspace = 'shop') =>
  one.start({ providers, keyspace, logError: () => undefined });
const add = (_id: string, count = 0) => Items.create({ _id, count });
const increment = (_id: string) => Items.updateOne({ _id }, { $inc: { count: 1 } });
const stored = async () =>
  (await Items.find().sort('_id').lean()).map(({ _id, count }) => `${_id} ${count}`);
const undone = (work: () => Promise<unknown>) =>
  expect(ledger.transaction(() => work().then(() => Promise.reject(UNDONE)))).rejects.toBe(UNDONE);

beforeAll(async () => {
  server = await MongoServer.start();
  url = server.createDatabase();
  connection = await connect();
  Items = connection.model('Item', schema);
  ledger = ledgerOn(connection);
  await Promise.all([Items.init(), boot(ledger)]);
}, 300_000);
beforeEach(async () => void (await Items.deleteMany()));
afterAll(async () => {
  await Promise.all(ledgers.map((one) => one.stop()));
  await Promise.all(connections.map((one) => one.close()));
  await server.stop();
});

describeLedgerContract('MongoLedger', {
  createLedger: () => ledgerOn(connection, { lockTimeoutMs: 1500 }),
  probes: { write: add, exists: async (_id) => (await Items.exists({ _id })) !== null },
  describe,
  it,
});
describeOutboxContract('MongoLedger', { createLedger: () => ledger, describe, it });
describeStoreContract('MongoLedger', { createStore: () => ledger.openStore(60_000), describe, it });

describe('the ways to MongoDB', () => {
  const raw = () => connection.db!.collection<any>('items');
  const document = { _id: 'a', count: 0 };

  it.each<[string, () => Promise<unknown>]>([
    ['save', () => new Items(document).save()],
    ['insertMany', () => Items.insertMany([document])],
    ['bulkSave', () => Items.bulkSave([new Items(document)])],
    ['an upsert', () => Items.findOneAndReplace({ _id: 'a' }, document, { upsert: true })],
    ['Model.collection', () => Items.collection.insertOne(document as never)],
    ['connection.db', () => raw().insertOne(document, { writeConcern: { w: 1 } })],
    ['useDb', () => connection.useDb(connection.name).model('Item', schema).create(document)],
    [
      'connection.bulkWrite',
      () => connection.bulkWrite([{ model: Items, name: 'insertOne', document }] as never),
    ],
    [
      'a session',
      () => connection.withSession((session) => raw().insertOne(document, { session })),
    ],
    [
      'its own transaction',
      () => connection.transaction((session) => raw().insertOne(document, { session })),
    ],
  ])('joins the transaction: %s', async (_, write) => {
    await undone(write);
    expect(await stored()).toEqual([]);
    await ledger.transaction(write);
    expect(await stored()).toEqual(['a 0']);
  });

  it.each<[string, () => Promise<unknown>]>([
    ['$merge', () => Items.aggregate([{ $merge: { into: 'copies' } }])],
    [
      '$merge',
      async () => connection.db!.aggregate([{ $documents: [{}] }, { $merge: 'copies' }]).toArray(),
    ],
    ['$out', async () => raw().aggregate().out('copies').toArray()],
    [
      '$out',
      () =>
        connection.db!.command({ aggregate: 'items', pipeline: [{ $out: 'copies' }], cursor: {} }),
    ],
    ['insert', () => connection.db!.command({ insert: 'items', documents: [document] })],
    [
      'initializeOrderedBulkOp',
      async () => raw().initializeOrderedBulkOp().insert(document).execute(),
    ],
  ])('is refused where it could not join, even if the error is caught: %s', async (name, write) => {
    const caught = ledger.transaction(async () => write().catch(() => undefined));
    await expect(caught).rejects.toThrow(`${name} can't join`);
    expect(await stored()).toEqual([]);
    await ledger.transaction(() => ledger.outside(write));
  });

  it('reads its own writes in every way, whatever the read preference', async () => {
    await undone(async () => {
      await Items.insertMany(
        Array.from({ length: 150 }, (_, count) => ({ _id: `${count}`, count })),
      );
      const streamed = [];
      for await (const { count } of Items.find().sort('count').cursor()) streamed.push(count);
      expect(streamed).toEqual([...Array(150).keys()]);
      expect(await Items.countDocuments().read('secondaryPreferred')).toBe(150);
      expect(await Items.distinct('count', { count: { $lt: 2 } })).toEqual([0, 1]);
      expect(await Items.aggregate([{ $count: 'all' }])).toEqual([{ all: 150 }]);
      const last = raw()
        .find()
        .sort({ count: -1 })
        .limit(2)
        .map(({ count }) => count);
      expect(await last.stream().toArray()).toEqual([149, 148]);
    });
  });

  it("refuses a session's transaction that was started outside", async () => {
    const around = connection.transaction((session) =>
      ledger.transaction(() => raw().insertOne(document, { session })),
    );
    await expect(around).rejects.toThrow('started outside the keyed work');
  });

  it('repeats a write as it was made, though its caller has changed the object', async () => {
    await ledger.transaction(async () => {
      const reused = { ...document };
      await raw().insertOne(reused);
      reused.count = 7;
      await expect(raw().insertOne(reused)).rejects.toMatchObject({ code: 11000 });
    });
    expect(await stored()).toEqual(['a 0']);
  });

  it('limits how often a transaction may catch an error', async () => {
    const looping = ledger.transaction(async () => {
      await add('a');
      for (let tries = 0; tries < 110; tries++) await add('a').catch(() => undefined);
    });
    await expect(looping).rejects.toThrow('at most 100 times');
  });

  it('names the limit of a document, and the collection that takes no transactions', async () => {
    const receipt = new LedgerProbe(ledger, 'a', 'b').receipt({ payload: Buffer.alloc(16 << 20) });
    await expect(ledger.insert(receipt)).rejects.toThrow('IDEMPOTENCY_MAX_STORED_BODY');
    const capped = await connection.db!.createCollection('log', { capped: true, size: 4096 });
    const logging = ledger.transaction(() => capped.insertOne({}).catch(() => undefined));
    await expect(logging).rejects.toThrow(/capped.*ledger\.outside/);
  });
});

describe('write conflicts', () => {
  it('lets ten times the pool count in one document, with and without a transaction', async () => {
    await add('hot');
    const [gate, many] = [new Gate(), Array.from({ length: 5 * POOL_SIZE })];
    const holder = ledger.transaction(() => increment('hot').then(() => gate.pass()));
    await gate.reached;
    let runs = 0;
    const plain = many.map(async () => await increment('hot'));
    const joined = many.map((_, index) =>
      ledger.transaction(async () => [runs++, await add(`${index}`), await increment('hot')]),
    );
    // The plain writes wait on their connections, and the holder needs one to commit.
    await eventually(async () => {
      const { inprog } = await server.command({
        currentOp: 1,
        op: 'update',
        writeConflicts: { $gt: 0 },
      });
      expect(inprog.length).toBeGreaterThanOrEqual(POOL_SIZE - 1);
    });
    gate.open();
    await Promise.all([holder, ...plain, ...joined]);
    expect([runs, await stored()]).toEqual([many.length, expect.arrayContaining(['hot 51'])]);
  });

  it('commits nothing that rests on a value which another write has changed', async () => {
    await add('stock', 1);
    const buying = ledger.transaction(async () => {
      await add('order');
      const { count } = await Items.findById('stock');
      await ledger.outside(() => Items.updateOne({ _id: 'stock' }, { count: 0 }));
      await Items.updateOne({ _id: 'stock' }, { count: count - 1 }).catch(() => undefined);
    });
    expect(ledger.isLockTimeout(await buying.catch((error) => error))).toBe(true);
    expect(await stored()).toEqual(['stock 0']);
  });

  it('commits a slow step whose lease was renewed meanwhile, and none whose lease was taken', async () => {
    const probe = new WorkProbe(ledger);
    const lease = await probe.begin('slow');
    const step = (meanwhile: () => Promise<unknown>) =>
      probe.passes(async () => {
        // Its result can't be repeated, so this step would not survive a conflict.
        await connection
          .db!.collection('notes')
          .updateOne({ n: randomUUID() }, { $set: {} }, { upsert: true });
        await ledger.outside(meanwhile);
        return ledger.work.hold(lease.id, lease.owner, 1);
      });
    expect(await step(() => ledger.outbox.renew([lease], 60_000))).toBe(true);
    expect(await step(() => ledger.work.take({ ...lease, owner: randomUUID() }, 60_000))).toBe(
      false,
    );
  });
});

describe('a transaction that MongoDB loses', () => {
  afterEach(async () => void (await server.failNext(0, [], {})));
  const countOnce = async (meanwhile: () => Promise<unknown>) => {
    await add('a');
    await ledger.transaction(() => increment('a').then(meanwhile));
    expect(await stored()).toEqual(['a 1']);
  };

  it.each([
    ['its commit never arrives', { closeConnection: true }],
    ['its commit is interrupted', { errorCode: 11601 }],
    [
      'the commit is done, and not confirmed',
      { writeConcernError: { code: 91, errmsg: 'shutdown' } },
    ],
  ])('commits once if %s', (_, failure) =>
    countOnce(() => server.failNext(3, ['commitTransaction'], failure)),
  );

  it("says so if it never learns a commit's result, and doesn't write again", async () => {
    await add('a');
    await server.failNext(1e6, ['commitTransaction'], {
      writeConcernError: { code: 64, errmsg: 'slow' },
    });
    const committing = ledgerOn(connection, { lockTimeoutMs: 100 }).transaction(() =>
      increment('a'),
    );
    await expect(committing).rejects.toThrow('has not said whether it has committed');
    expect(await stored()).toEqual(['a 1']);
  });

  it("outlasts the server's time limit", async () => {
    const limit = (seconds: number) =>
      server.command({ setParameter: 1, transactionLifetimeLimitSeconds: seconds });
    const open = async () => (await server.command({ serverStatus: 1 })).transactions.currentOpen;
    await limit(1);
    await countOnce(async () => {
      await eventually(async () => expect(await open()).toBe(0), 70_000);
      await limit(60);
    });
  }, 90_000);

  it("frees the documents of a process that has fallen silent, well before the server's limit", async () => {
    await add('a');
    const [silent, gate] = [ledgerOn(await connect()), new Gate()];
    const items = connections.at(-1)!.model('Item', schema);
    const paused = silent.transaction(async () => {
      await items.updateOne({ _id: 'a' }, { $inc: { count: 10 } });
      await gate.pass();
    });
    await gate.reached;
    await silent.stop();
    await increment('a').maxTimeMS(30_000);
    gate.open();
    await paused;
    expect(await stored()).toEqual(['a 11']);
  });

  it('goes on at the new primary after a failover', async () => {
    const members = await MongoServer.startSet(3);
    try {
      const set = await connect(members[0]!.createDatabase());
      const [failing, items] = [
        ledgerOn(set, { lockTimeoutMs: 60_000 }),
        set.model('Item', schema),
      ];
      await items.create([{ _id: 'a', count: 0 }], { w: 3 });
      await failing.transaction(async () => {
        await items.updateOne({ _id: 'a' }, { $inc: { count: 1 } });
        await members[0]!.kill();
        await eventually(() => members[1]!.command({ replSetStepUp: 1 }), 60_000);
        await items.create({ _id: 'b', count: 1 });
      });
      expect(await items.countDocuments({ count: 1 })).toBe(2);
      await failing.stop();
      await set.close();
    } finally {
      await Promise.all(members.map((member) => member.stop()));
    }
  }, 240_000);
});

describe('the boot', () => {
  it('refuses a standalone server', async () => {
    const standalone = await MongoServer.startStandalone();
    try {
      const alone = await connect(standalone.createDatabase());
      await expect(boot(ledgerOn(alone))).rejects.toThrow(/standalone.*--replSet/);
      await alone.close();
    } finally {
      await standalone.stop();
    }
  });

  it("refuses models that would write past it, and takes another database's beside its own", async () => {
    const [second, elsewhere] = [await connect(), await connect(server.createDatabase())];
    const [twins, reports] = [second.model('Twin', schema), elsewhere.model('Report', schema)];
    await expect(boot(ledger, [Items, twins])).rejects.toThrow('The models Twin are not');
    await expect(boot(ledgerOn(await connect()), [{ elsewhere }])).rejects.toThrow(
      'The models Report',
    );
    await boot(ledgerOn(connection), [Items, reports]);
  });

  it("refuses a second client that may be on the ledger's database", async () => {
    const clientOf = (address: string) => new mongoose.mongo.MongoClient(address);
    const [second, elsewhere] = [clientOf(url), clientOf(server.createDatabase())];
    const unnamed = clientOf(`mongodb://${connection.host}:${connection.port}`);
    const items = elsewhere.db(connection.name).collection('items');
    for (const provider of [second, unnamed, { db: second.db() }, { items }]) {
      await expect(boot(ledger, [Items, provider])).rejects.toThrow('connection.getClient()');
    }
    await boot(ledgerOn(connection), [
      Items,
      connection,
      connection.getClient(),
      elsewhere,
      unnamed.db('logs'),
    ]);
  });

  it("refuses another application's collections, a connection that is not open, and bad options", async () => {
    await expect(boot(ledgerOn(connection), [], 'blog')).rejects.toThrow('collectionPrefix');
    await boot(ledgerOn(connection, { collectionPrefix: 'blog_' }), [], 'blog');
    await expect(boot(ledgerOn(mongoose.createConnection()))).rejects.toThrow('not been opened');
    expect(() => new MongoLedger(url as never)).toThrow('takes a Mongoose connection');
    expect(() => ledgerOn(connection, { lockTimeoutMs: '4s', schema: 'a' })).toThrow(
      /lockTimeoutMs must[^]*no option schema/,
    );
  });
});
