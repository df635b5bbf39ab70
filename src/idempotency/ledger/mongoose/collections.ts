import type { mongo } from 'mongoose';
import type { KeySelector, RequestDigest, ScopedKey } from '../../ports/model.js';

export interface ReceiptDocument extends RequestDigest {
  /** See {@link documentIdOf}. */
  _id: string;
  status: number;
  payload: Buffer;
  createdAt: Date;
  expiresAt: Date;
}

interface Message {
  _id: string;
  topic: string;
  group?: string;
  tenantId: string;
  body: string;
  attempts: number;
}

/** A message, or unfinished work. */
export interface OutboxDocument extends Message {
  isWork?: true;
  /** Of the body, so that a lease need not read it. */
  bytes: number;
  /** In its group. Positions have no gaps. */
  position?: number;
  notBefore: Date;
  /** Null while it waits behind another of its group, and for work that has failed. */
  dueAt: Date | null;
  owner: string | null;
  lapses: number;
  error?: string;
}

export interface DeadDocument extends Message {
  error: string;
  diedAt: Date;
}

/** A key of `store: 'database'`. Its texts are JSON, since BSON can't hold a lone surrogate. */
export interface KeyDocument {
  _id: string;
  tenant: string;
  user: string;
  request: string;
  owner?: string;
  status?: number;
  payload?: Buffer;
  replayCount: number;
  createdAt: Date;
  expiresAt: Date;
}

export interface Collections {
  readonly application: mongo.Collection<{ _id: string; keyspace: string; version: number }>;
  readonly receipts: mongo.Collection<ReceiptDocument>;
  readonly outbox: mongo.Collection<OutboxDocument>;
  readonly dead: mongo.Collection<DeadDocument>;
  /** The last position of each group that has messages. */
  readonly groups: mongo.Collection<{ _id: string; last: number }>;
  readonly fences: mongo.Collection<{ _id: string; writes: number }>;
  readonly keys: mongo.Collection<KeyDocument>;
  readonly processes: mongo.Collection<{ _id: string; sessions: object[]; seenAt: Date }>;
}

/** One of the ledger's own operations. It may be run again, in another transaction. */
export type Query<R> = (db: Collections, options: { session?: mongo.ClientSession }) => Promise<R>;

/** How a collection runs its queries: in the ledger's current transaction, or else by themselves. */
export interface MongoRunner {
  read<R>(query: Query<R>): Promise<R>;
  write<R>(query: Query<R>): Promise<R>;
  /** For writes to several documents that must commit together. */
  writeAtomically<R>(query: Query<R>): Promise<R>;
  addMessage(query: Query<void>, isGrouped: boolean): Promise<void>;
}

export const FORMAT_VERSION = 1;
export const MAJORITY = { w: 'majority', journal: true, wtimeoutMS: 10_000 } as const;

/** MongoDB removes an expired key this much later, since its clock may be ahead of the application's. */
const KEY_GRACE_SECONDS = 60;

/** Sets every option that it depends on, since a collection inherits the application's. */
export function collectionsIn(db: mongo.Db, prefix: string): Collections {
  const bson = { raw: false, promoteValues: true, useBigInt64: false, ignoreUndefined: true };
  // What only the primary has could be lost in a failover, so nothing is built on it.
  const durable: mongo.CollectionOptions = {
    ...bson,
    promoteBuffers: true,
    readPreference: 'primary',
    readConcern: { level: 'majority' },
    writeConcern: MAJORITY,
  };
  const losable: mongo.CollectionOptions = {
    ...durable,
    readConcern: { level: 'local' },
    writeConcern: { w: 1, journal: false },
  };
  return {
    application: db.collection(`${prefix}application`, durable),
    receipts: db.collection(`${prefix}receipts`, durable),
    outbox: db.collection(`${prefix}outbox`, durable),
    dead: db.collection(`${prefix}outbox_dead`, durable),
    groups: db.collection(`${prefix}outbox_groups`, durable),
    fences: db.collection(`${prefix}work_fences`, durable),
    keys: db.collection(`${prefix}keys`, losable),
    processes: db.collection(`${prefix}processes`, { ...losable, promoteBuffers: false }),
  };
}

/** Makes the collections and indexes that are missing. */
export async function createCollections(db: mongo.Db, collections: Collections): Promise<void> {
  const { receipts, outbox, dead, groups, fences, keys } = collections;
  const only = (partialFilterExpression: object): object => ({ partialFilterExpression });
  await Promise.all([
    receipts.createIndex({ expiresAt: 1 }),
    outbox.createIndexes([
      { name: 'due', key: { topic: 1, dueAt: 1 } },
      { name: 'lapsed', key: { dueAt: 1 }, ...only({ lapses: { $gt: 0 } }) },
      { name: 'lines', key: { group: 1, position: 1 }, ...only({ group: { $exists: true } }) },
      { name: 'work', key: { tenantId: 1, notBefore: 1, _id: 1 }, ...only({ isWork: true }) },
    ]),
    dead.createIndexes([
      { key: { diedAt: 1, _id: 1 } },
      { key: { tenantId: 1, diedAt: 1, _id: 1 } },
    ]),
    keys.createIndexes([
      { key: { tenant: 1, createdAt: 1 } },
      { key: { expiresAt: 1 }, expireAfterSeconds: KEY_GRACE_SECONDS },
    ]),
    // Transactions that each made one of these would conflict.
    ...[groups, fences].map(({ collectionName }) =>
      db.createCollection(collectionName).catch((error: unknown) => {
        if ((error as mongo.MongoServerError).codeName !== 'NamespaceExists') throw error;
      }),
    ),
  ]);
}

/** The `_id` of a receipt or a key. Its index is the fence, and also finds a key's users and steps. */
export function documentIdOf({ tenantId, key, userId }: ScopedKey): string {
  return JSON.stringify([tenantId, key, userId]);
}

export function scopedKeyOf(documentId: string): ScopedKey {
  const [tenantId, key, userId] = JSON.parse(documentId) as [string, string, string];
  return { tenantId, userId, key };
}

/** The filter for the selected documents, and with `stepPrefix` for those of the key's steps too. */
export function selected(selector: KeySelector & { stepPrefix?: string }): object {
  const { userId, stepPrefix } = selector;
  const usersFrom = (start: string): object => {
    const prefix = documentIdOf({ ...selector, userId: start }).slice(0, start ? -2 : -3);
    return { _id: { $gte: prefix, $lt: `${prefix}\u{10ffff}` } };
  };
  if (userId === undefined) return usersFrom('');
  const own = { _id: documentIdOf({ ...selector, userId }) };
  return stepPrefix === undefined ? own : { $or: [own, usersFrom(stepPrefix)] };
}

export function fromNow(ms: number): Date {
  return new Date(Date.now() + ms);
}

/** Leaves out what has expired. */
export function live(filter: object): object {
  return { ...filter, expiresAt: { $gt: new Date() } };
}
