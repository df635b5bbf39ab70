import type { Connection, mongo } from 'mongoose';
import type { IdempotencyStore } from '../../ports/idempotency-store.js';
import type { KeySelector } from '../../ports/model.js';
import type { OutboxTable } from '../../ports/outbox-table.js';
import type { WorkTable } from '../../ports/work-table.js';
import { ReceiptLedger, type LedgerHost, type Receipt } from '../receipt-ledger.js';
import type { ReceiptSelector, ReceiptStamp } from '../receipt-ledger.js';
import { LedgerError } from '../transaction.js';
import type { EndHook } from '../unit-of-work.js';
import { collectionsIn, createCollections, documentIdOf, scopedKeyOf } from './collections.js';
import { live, selected, type Collections, type MongoRunner, type Query } from './collections.js';
import { clientOfSession, hookDriver, independentCollections, unitFinder } from './driver-hooks.js';
import { isContention, isDuplicateKey } from './errors.js';
import { MongoOutboxTable } from './mongo-outbox-table.js';
import { MongoStore } from './mongo-store.js';
import { MongoTransaction, type Operation } from './mongo-transaction.js';
import { MongoWorkTable } from './mongo-work-table.js';
import { reserveConnection, shareOfKeys } from './pool-shares.js';
import { SessionPool } from './session-pool.js';
import { SessionTransaction } from './session-transaction.js';
import { assertConnectionIsUsed, claimCollections, mongooseOf, openDatabase } from './setup.js';
import { resolveSettings, type MongoLedgerOptions } from './setup.js';

/** A document has at most 16 MiB, and the rest of a receipt needs some of that. */
const MAX_PAYLOAD_BYTES = 15 * 1024 * 1024;

const TOO_LARGE =
  'its answer is too large for a MongoDB document. Set IDEMPOTENCY_MAX_STORED_BODY below 15000000.';
const WHICH_TRANSACTION =
  "Outbox.add can't tell which of your sessions' open transactions the message belongs to. " +
  'Use connection.transaction() or withTransaction() in place of startTransaction().';

interface Opened {
  readonly db: Collections;
  readonly sessions: SessionPool;
}

/**
 * A ledger in a MongoDB replica set. Whatever goes through the connection during keyed work joins
 * the key's transaction, with no session to pass on.
 *
 * @example
 * IdempotencyModule.forRoot({ receipts: new MongoLedger(mongoose.connection) });
 */
export class MongoLedger extends ReceiptLedger<MongoTransaction> {
  override readonly outbox: OutboxTable;
  override readonly work: WorkTable;
  private readonly settings: Required<MongoLedgerOptions>;
  private opening?: Promise<Opened>;
  private applications = 0;

  constructor(
    private readonly connection: Connection,
    options: MongoLedgerOptions = {},
  ) {
    super();
    this.settings = resolveSettings(connection, options);
    hookDriver(mongooseOf(connection).mongo);
    const runner: MongoRunner = {
      read: (query) => this.query(query, false),
      write: (query) => this.query(query, true),
      writeAtomically: (query) => this.transaction(() => this.query(query, true)),
      addMessage: (query, isGrouped) => this.addMessage(query, isGrouped),
    };
    this.outbox = new MongoOutboxTable(runner);
    this.work = new MongoWorkTable(runner);
  }

  override transaction<R>(work: () => PromiseLike<R>): Promise<R> {
    const outer = unitFinder.get();
    return unitFinder.run(
      (client) => (client === this.connection.getClient() && this.unit) || outer?.(client),
      () => super.transaction(work),
    );
  }

  /** Inside a session's own transaction, the hook follows that one. */
  override afterEnd(hook: EndHook): void {
    const open = this.sessionTransactions();
    const [only] = open;
    if (!only || this.isAmbiguous(open)) super.afterEnd(hook);
    else only.endHooks.push(hook);
  }

  insert(receipt: Receipt): Promise<boolean> {
    return this.insertAll([receipt]);
  }

  /** A live receipt doesn't match, so the upsert runs into its `_id`. */
  override async insertAll(receipts: readonly Receipt[]): Promise<boolean> {
    const writes = receipts.map(({ tenantId, key, userId, ...replacement }) => {
      if (replacement.payload.length > MAX_PAYLOAD_BYTES) throw new LedgerError(TOO_LARGE);
      const filter = {
        _id: documentIdOf({ tenantId, key, userId }),
        expiresAt: { $lte: new Date() },
      };
      return { replaceOne: { filter, replacement, upsert: true } };
    });
    try {
      await this.query(async ({ receipts }, options) => {
        await receipts.bulkWrite(writes, options);
      }, true);
      return true;
    } catch (error) {
      if (isDuplicateKey(error)) return false;
      throw error;
    }
  }

  async find(selector: ReceiptSelector): Promise<Receipt[]> {
    const found = await this.query(
      (db, options) => db.receipts.find(live(selected(selector)), options).toArray(),
      false,
    );
    return found.map(({ _id, ...receipt }) => ({ ...scopedKeyOf(_id), ...receipt }));
  }

  override async findStamps(tenantId: string, keys: readonly string[]): Promise<ReceiptStamp[]> {
    if (keys.length === 0) return [];
    const filter = live({ $or: keys.map((key) => selected({ tenantId, key })) });
    const found = await this.query(
      (db, options) =>
        db.receipts.find(filter, { ...options, projection: { createdAt: 1 } }).toArray(),
      false,
    );
    return found.map(({ _id, createdAt }) => ({ ...scopedKeyOf(_id), createdAt }));
  }

  delete(selector: KeySelector): Promise<void> {
    return this.query(async (db, options) => {
      await db.receipts.deleteMany(selected(selector), options);
    }, true);
  }

  override expire(selector: ReceiptSelector, expiresAt: Date): Promise<void> {
    return this.query(async (db, options) => {
      await db.receipts.updateMany(live(selected(selector)), { $set: { expiresAt } }, options);
    }, true);
  }

  purge(limit: number): Promise<number> {
    return this.query(async ({ receipts }, options) => {
      const expired = { expiresAt: { $lte: new Date() } };
      const some = await receipts
        .find(expired, { ...options, limit, projection: { _id: 1 } })
        .toArray();
      const _id = { $in: some.map((receipt) => receipt._id) };
      return some.length && (await receipts.deleteMany({ _id, ...expired }, options)).deletedCount;
    }, true);
  }

  isLockTimeout(error: unknown): boolean {
    return isContention(error);
  }

  override async openStore(timeoutMs: number): Promise<IdempotencyStore> {
    const { keys } = (await this.open()).db;
    return new MongoStore(keys, shareOfKeys(keys.db.client), timeoutMs);
  }

  override async start({ providers, keyspace }: LedgerHost): Promise<void> {
    const { db } = await this.open();
    assertConnectionIsUsed(providers, this.connection);
    await claimCollections(db, keyspace);
    this.applications++;
  }

  /** The connection is the application's, and stays open. */
  override async stop(): Promise<void> {
    this.applications = Math.max(0, this.applications - 1);
    if (this.applications > 0) return;
    const opened = await this.opening?.catch(() => undefined);
    this.opening = undefined;
    opened?.sessions.close();
  }

  protected async begin(): Promise<MongoTransaction> {
    const { sessions } = await this.open();
    const bson = mongooseOf(this.connection).mongo.BSON;
    return new MongoTransaction({ sessions, bson, lockTimeoutMs: this.settings.lockTimeoutMs });
  }

  /** A read joins only a transaction that has begun, so that it never begins one. */
  private query<R>(query: Query<R>, isWrite: boolean): Promise<R> {
    const run = this.operationOf(query);
    if (!isWrite && !this.hasBegun) return this.leave(run);
    const options = { failsAlone: true, readOnly: !isWrite };
    return this.join((transaction) => transaction.run({ run, isWrite }), run, options);
  }

  /** A message that is added inside a session's own transaction shares that one's fate. */
  private async addMessage(query: Query<void>, isGrouped: boolean): Promise<void> {
    const run = this.operationOf(query);
    const open = this.sessionTransactions();
    if (this.isAmbiguous(open)) throw new LedgerError(WHICH_TRANSACTION);
    const [owner] = open;
    const operation: Operation<void> = { run, isWrite: true, owner };
    await this.join(
      // A message gets its place as its transaction commits, so an open one holds up nobody.
      (transaction) => (isGrouped ? transaction.defer(operation) : transaction.run(operation)),
      () =>
        isGrouped && !owner ? this.transaction(() => this.query(query, true)) : run(owner?.session),
      { failsAlone: true },
    );
  }

  private operationOf<R>(query: Query<R>): (session?: mongo.ClientSession) => Promise<R> {
    return async (session) => query((await this.open()).db, { session });
  }

  private sessionTransactions(): SessionTransaction[] {
    const client = this.connection.getClient();
    return SessionTransaction.ofTask().filter(
      ({ session, unit }) => unit === this.unit && clientOfSession(session) === client,
    );
  }

  /** Resolves once the collections are there. A failure is tried again by the next call. */
  private open(): Promise<Opened> {
    const open = async (): Promise<Opened> => {
      const database = await openDatabase(this.connection);
      const db = collectionsIn(database, this.settings.collectionPrefix);
      await createCollections(database, db);
      independentCollections.add(db.keys).add(db.processes);
      reserveConnection(database.client);
      return { db, sessions: new SessionPool(database.client, db.processes) };
    };
    return (this.opening ??= this.leave(open).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }
}
