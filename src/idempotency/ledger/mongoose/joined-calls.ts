import { types } from 'node:util';
import type { mongo } from 'mongoose';
import { LedgerError } from '../transaction.js';
import type { UnitOfWork } from '../unit-of-work.js';
import { isBeyondTransactions, isContention } from './errors.js';
import type { MongoTransaction, Operation } from './mongo-transaction.js';
import { plainWrites } from './pool-shares.js';
import type { SessionTransaction } from './session-transaction.js';

export type MongoUnit = UnitOfWork<MongoTransaction>;

export type Options = Record<string, unknown> & { session?: mongo.ClientSession | null };

type Cursor = mongo.AbstractCursor<unknown>;
type ReadAll = (session?: mongo.ClientSession) => Promise<unknown[]>;

/** One call of a method of the driver. */
export interface Call {
  readonly name: string;
  readonly client: mongo.MongoClient;
  /** Those before the options. */
  readonly args: unknown[];
  readonly options: Options;
  readonly unit?: MongoUnit;
  /** The application's own transaction, if the call names one. */
  readonly owner?: SessionTransaction;
  asItIs(): unknown;
  with(args: unknown[], options: Options): unknown;
}

/** What a transaction decides for all of its operations. */
const TRANSACTION_OPTIONS = ['session', 'signal', 'readPreference', 'readConcern', 'writeConcern'];

const WRITE_COMMANDS = ['insert', 'update', 'delete', 'findAndModify', 'bulkWrite'];

const OUTSIDE = 'Use the methods of a model or a collection, or run it in ledger.outside().';
const STARTED_OUTSIDE =
  "This session's transaction was started outside the keyed work, so its writes could not commit " +
  'with the receipt. Start it inside the handler, the step or the run.';
const PARTLY_WRITTEN =
  'a batch has failed and its error was caught, but in a transaction MongoDB undoes the whole ' +
  'batch. Use upserts, write one document at a time, or run the batch in ledger.outside().';

export async function write(call: Call): Promise<unknown> {
  const { unit, owner, name } = call;
  // `insertMany` takes its connection as the `bulkWrite` that it calls.
  const share = owner || name === 'insertMany' ? undefined : plainWrites.get(call.client);
  const plainly = (): unknown => (share ? share.run(() => alone(call)) : alone(call));
  if (!unit) return plainly();

  const options = optionsInTransaction(call);
  let { args } = call;
  const run = async (session: mongo.ClientSession): Promise<unknown> => {
    const result = await call.with(args, { ...options, session });
    // By now the driver has given each new document its `_id`, and the caller may yet change it.
    if (args === call.args) args = copyOf(args);
    return result;
  };
  try {
    return await unit.query(
      (transaction) => transaction.run({ run, isWrite: true, owner }),
      plainly,
      {
        failsAlone: true,
      },
    );
  } catch (cause) {
    const loss = lossBy(cause, call);
    if (loss) unit.current?.fail(new LedgerError(loss, { cause }));
    throw cause;
  }
}

/** Why code that catches this error would commit less than it does outside a transaction, if it would. */
function lossBy(error: unknown, { args: [batch], options, owner }: Call): string | undefined {
  if (owner) return undefined;
  if (isBeyondTransactions(error)) {
    return `${(error as Error).message}. Make this write in ledger.outside().`;
  }
  const { writeErrors } = error as { writeErrors?: { index: number }[] };
  if (!writeErrors || !Array.isArray(batch) || batch.length < 2 || isContention(error))
    return undefined;
  return options.ordered === false || writeErrors[0]?.index !== 0 ? PARTLY_WRITTEN : undefined;
}

export function read(call: Call): unknown {
  const { unit, owner } = call;
  if (!unit || !mustJoin(call)) return alone(call);
  const [args, options] = [copyOf(call.args), optionsInTransaction(call)];
  const run = async (session: mongo.ClientSession): Promise<unknown> =>
    await call.with(args, { ...options, session });
  return joinRead(unit, { run, isWrite: false, owner }, () => alone(call));
}

export function openCursor(call: Call): unknown {
  return call.name === 'aggregate' ? aggregate(call, cursorFor) : cursorFor(call);
}

/** A database's own pipelines, such as `$currentOp`, can't run in a transaction. */
export function aggregateOnDatabase(call: Call): unknown {
  return aggregate(call, alone);
}

function aggregate(call: Call, open: (call: Call) => unknown): unknown {
  if (!call.unit) return open(call);
  refuseOutput(call, call.args[0]);
  const cursor = open(call) as mongo.AggregationCursor;
  // The cursor's builder methods, such as `out`, all go through this one.
  const addStage = cursor.addStage.bind(cursor);
  return Object.assign(cursor, {
    addStage(stage: mongo.Document): unknown {
      refuseOutput(call, [stage]);
      return addStage(stage);
    },
  });
}

export function runCommand(call: Call): unknown {
  const command = (call.args[0] ?? {}) as Record<string, unknown>;
  const [name = ''] = Object.keys(command);
  if (WRITE_COMMANDS.includes(name)) return refuse({ ...call, name });
  if (name === 'aggregate' && call.unit) refuseOutput(call, command.pipeline);
  return call.asItIs();
}

/** MongoDB runs no pipeline in a transaction that writes its result to a collection. */
function refuseOutput(call: Call, pipeline: unknown): void {
  const lastStage = Object(Array.isArray(pipeline) && pipeline.at(-1)) as object;
  const name = ['$out', '$merge'].find((stage) => stage in lastStage);
  if (name) refuse({ ...call, name });
}

function cursorFor(call: Call): unknown {
  const { unit, owner, args } = call;
  if (!unit || !mustJoin(call) || call.options.tailable) return alone(call);
  const cursor = call.with(copyOf(args), optionsInTransaction(call)) as Cursor;
  return joinCursor(cursor, (readAll) =>
    joinRead(unit, { run: readAll, isWrite: false, owner }, () => {
      assertWhole(owner);
      return readAll(call.options.session ?? undefined);
    }),
  );
}

function joinRead<R>(
  unit: MongoUnit,
  operation: Operation<R>,
  afterEnd: () => R | Promise<R>,
): Promise<R> {
  const options = { failsAlone: true, readOnly: true };
  return unit.query((transaction) => transaction.run(operation), afterEnd, options);
}

/** Until the first write a read has nothing to see in the transaction, and runs as it does without one. */
function mustJoin({ unit, options }: Call): boolean {
  return unit?.hasBegun === true || options.session?.inTransaction() === true;
}

export function refuse(call: Call): unknown {
  if (!call.unit) return alone(call);
  const error = new LedgerError(`${call.name} can't join the ledger's transaction. ${OUTSIDE}`);
  call.unit.fail(error);
  throw error;
}

function alone(call: Call): unknown {
  assertWhole(call.owner);
  return call.asItIs();
}

/** A transaction that began in the ledger's can't go on outside it. */
function assertWhole(owner: SessionTransaction | undefined): void {
  if (owner?.hasJoined) owner.lose();
  if (owner?.isLost) throw owner.lostError();
}

function optionsInTransaction({ options, unit, owner }: Call): Options {
  if (options.session?.inTransaction() && owner?.unit !== unit)
    throw new LedgerError(STARTED_OUTSIDE);
  const own = Object.entries(options).filter(([name]) => !TRANSACTION_OPTIONS.includes(name));
  return { ...copyOf(Object.fromEntries(own)), readPreference: 'primary' };
}

/** Makes a cursor read all of its documents at once, as one operation that can be repeated. */
function joinCursor(cursor: Cursor, join: (readAll: ReadAll) => Promise<unknown[]>): Cursor {
  const readAll: ReadAll = (session) => Object.assign(cursor.clone(), { session }).toArray();
  let transform = (document: unknown): unknown => document;
  let reading: Promise<unknown[]> | undefined;
  const unread = async (): Promise<unknown[]> => {
    const documents = await (reading ??= join(readAll).then((all) => all.reverse()));
    if (documents.length === 0) await cursor.close();
    return documents;
  };
  const next = async (): Promise<unknown> => {
    const documents = await unread();
    return documents.length > 0 ? transform(documents.pop()) : null;
  };
  // The cursor's other ways to read, such as `toArray` and `stream`, are built on `next`.
  return Object.assign(cursor, {
    next,
    tryNext: next,
    hasNext: async () => (await unread()).length > 0,
    map(then: typeof transform) {
      const first = transform;
      transform = (document) => then(first(document));
      return cursor;
    },
  });
}

/** A copy that the driver would write as the same BSON. `structuredClone` would lose BSON's classes. */
function copyOf<T>(value: T): T {
  if (typeof value !== 'object' || value === null) return value;
  if ('_bsontype' in value || types.isRegExp(value)) return value;
  if ('toBSON' in value) return copyOf((value as { toBSON(): T }).toBSON());
  if (Array.isArray(value)) return value.map(copyOf) as T;
  if (types.isDate(value)) return new Date(value) as T;
  if (types.isUint8Array(value)) return Buffer.from(value) as T;
  const copy = ([name, member]: [unknown, unknown]): [unknown, unknown] => [name, copyOf(member)];
  if (types.isMap(value)) return new Map([...value].map(copy)) as T;
  return Object.fromEntries(Object.entries(value).map(copy)) as T;
}
