import type { mongo } from 'mongoose';
import { ContextVariable, currentTask } from '../async-context.js';
import {
  aggregateOnDatabase,
  openCursor,
  read,
  refuse,
  runCommand,
  write,
} from './joined-calls.js';
import type { Call, MongoUnit, Options } from './joined-calls.js';
import { ledgerSessions } from './session-pool.js';
import { SessionTransaction } from './session-transaction.js';

/** Gives a ledger's current unit of work, if the ledger is on that client. */
export type UnitFinder = (client: unknown) => MongoUnit | undefined;

/** Asks each ledger whose transaction the running code is in. */
export const unitFinder = new ContextVariable<UnitFinder>();

/** Collections that never join a transaction, and whose writes never wait for one. */
export const independentCollections = new WeakSet<object>();

type Target = mongo.Collection | mongo.Db | mongo.MongoClient;

const hooked = new WeakSet<object>();

/**
 * Makes the driver's operations join the ledger's transaction. The hooks are on the driver's classes,
 * because Mongoose's own `transactionAsyncLocalStorage` misses `Model.collection` and `connection.db`.
 */
export function hookDriver(driver: typeof mongo): void {
  const { Collection, Db, MongoClient } = driver;
  if (hooked.has(Collection)) return;
  hooked.add(Collection);
  const onCollection = (
    optionsAt: number,
    names: string[],
    handle: (call: Call) => unknown,
  ): void => {
    for (const name of names) hook(Collection.prototype, name, optionsAt, handle);
  };
  onCollection(1, ['insertOne', 'insertMany', 'bulkWrite'], write);
  onCollection(1, ['deleteOne', 'deleteMany', 'findOneAndDelete'], write);
  onCollection(2, ['updateOne', 'updateMany', 'findOneAndUpdate'], write);
  onCollection(2, ['replaceOne', 'findOneAndReplace'], write);
  onCollection(1, ['findOne', 'countDocuments', 'count'], read);
  onCollection(2, ['distinct'], read);
  onCollection(1, ['find', 'aggregate'], openCursor);
  onCollection(0, ['initializeOrderedBulkOp', 'initializeUnorderedBulkOp'], refuse);
  hook(MongoClient.prototype, 'bulkWrite', 1, write);
  hook(Db.prototype, 'command', 1, runCommand);
  hook(Db.prototype, 'aggregate', 1, aggregateOnDatabase);
  hookSessions(driver);
}

function wrap<This>(
  prototype: This,
  name: string,
  around: (self: This, args: unknown[], original: (args: unknown[]) => unknown) => unknown,
): void {
  const methods = prototype as Record<string, (this: This, ...args: unknown[]) => unknown>;
  const original = methods[name];
  if (!original) return;
  methods[name] = function (...args) {
    return around(this, args, (given) => original.apply(this, given));
  };
}

function hook(on: Target, name: string, optionsAt: number, handle: (call: Call) => unknown): void {
  wrap(on, name, (self, args, original) => {
    const options = (args[optionsAt] ?? {}) as Options;
    const { session } = options;
    // The driver's methods call each other, with the session that the first was given.
    if (independentCollections.has(self) || (session && ledgerSessions.has(session))) {
      return original(args);
    }
    const client = clientOf(self);
    return handle({
      name,
      client,
      args: Array.from({ length: optionsAt }, (_, index) => args[index]),
      options,
      unit: unitFinder.get()?.(client),
      owner: session?.inTransaction() ? SessionTransaction.on(session) : undefined,
      asItIs: () => original(args),
      with: (others, otherOptions) => original([...others, otherOptions]),
    });
  });
}

function clientOf(target: Target): mongo.MongoClient {
  if ('collectionName' in target) return target.db.client;
  return 'databaseName' in target ? target.client : target;
}

function hookSessions(driver: typeof mongo): void {
  const { prototype } = driver.ClientSession;
  wrap(prototype, 'startTransaction', (session, args, original) => {
    original(args);
    if (ledgerSessions.has(session)) return;
    new SessionTransaction(session, unitFinder.get()?.(clientOfSession(session)), driver);
  });
  // As a task of its own, the callback can be told from others that the same request has open.
  wrap(prototype, 'withTransaction', (_, args, original) =>
    currentTask.run({}, () => original(args)),
  );
  wrap(prototype, 'commitTransaction', async (session, args, original) => {
    const transaction = SessionTransaction.on(session);
    if (transaction?.isLost) {
      await session.abortTransaction();
      throw transaction.lostError();
    }
    // A joined transaction sends nothing, and must not be found open once it has been told to commit.
    const ending = transaction?.hasJoined ? transaction.end(true) : undefined;
    await original(args);
    await (ending ?? transaction?.end(true));
  });
  wrap(prototype, 'abortTransaction', async (session, args, original) => {
    const ending = session.inTransaction() && SessionTransaction.on(session)?.end(false);
    await Promise.all([original(args), ending]);
  });
}

export function clientOfSession(session: mongo.ClientSession): unknown {
  return (session as { client?: unknown }).client;
}
