import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { mongo } from 'mongoose';
import { LedgerError, type Transaction } from '../transaction.js';
import { MAJORITY } from './collections.js';
import { isAborted, isTransient, TransactionConflict } from './errors.js';
import type { SessionPool } from './session-pool.js';
import type { SessionTransaction } from './session-transaction.js';

export interface Operation<R = unknown> {
  run(session: mongo.ClientSession): Promise<R>;
  readonly isWrite: boolean;
  /** The application's own transaction, if it is part of one. */
  readonly owner?: SessionTransaction;
}

interface Logged extends Operation {
  readonly sequence: number;
  /** Of its result. An operation that waits for the commit has none. */
  readonly digest?: string;
}

export interface TransactionParts {
  readonly sessions: SessionPool;
  readonly bson: typeof mongo.BSON;
  readonly lockTimeoutMs: number;
}

const OPTIONS = {
  readConcern: { level: 'snapshot' },
  readPreference: 'primary',
  writeConcern: MAJORITY,
} as const;

const FIRST_BACKOFF_MS = 4;
const MAX_BACKOFF_MS = 250;
/** Each undo repeats all earlier operations, so a loop of them would take quadratic time. */
const MAX_UNDOS = 100;

const NO_SAVEPOINTS =
  'MongoDB has no savepoints, so after a caught error or an aborted inner transaction the ledger ' +
  'repeats the earlier operations.';
const CANT_UNDO =
  `${NO_SAVEPOINTS} One of them gave another result. Give an upsert its _id with $setOnInsert, or ` +
  'put the operation that may fail first.';
const TOO_MANY_UNDOS =
  `${NO_SAVEPOINTS} It does so at most ${MAX_UNDOS} times in one transaction. Use an upsert in ` +
  'place of catching duplicates, or work in ledger.outside().';

/**
 * A transaction that outlives MongoDB's own. That one has no savepoints, and ends at any error, write
 * conflict or failover, and after a minute. So this one logs its operations, and then runs them again
 * in a new one. If each gives the result that it gave before, the code that saw those results can go
 * on as if nothing had happened. The application's code itself never runs twice.
 */
export class MongoTransaction implements Transaction {
  private log: Logged[] = [];
  private readonly savepoints = new Map<string, number>();
  private readonly owners = new Set<SessionTransaction>();
  private session?: mongo.ClientSession;
  private sequence = 0;
  private undos = 0;
  private wasInterrupted = false;

  constructor(private readonly parts: TransactionParts) {}

  async run<R>(operation: Operation<R>): Promise<R> {
    const result = await this.retrying((session) => operation.run(session), operation.owner);
    this.append(operation, this.digestOf(result));
    return result;
  }

  /** Leaves a write until the commit, so that it locks its documents only briefly. */
  defer(operation: Operation): void {
    this.append(operation);
  }

  savepoint(name: string): void {
    this.savepoints.set(name, this.sequence);
  }

  release(name: string): void {
    this.savepoints.delete(name);
  }

  async rollbackTo(name: string): Promise<void> {
    const first = this.savepoints.get(name) ?? 0;
    this.savepoints.delete(name);
    this.undos++;
    await this.drop(({ sequence }) => sequence >= first);
  }

  async commit(): Promise<void> {
    // Half of a transaction that nobody has awaited must not commit.
    for (const owner of this.owners) owner.lose();
    try {
      await this.retrying(async (session) => {
        for (const entry of this.log) if (entry.digest === undefined) await entry.run(session);
        await this.commitUntilKnown(session);
      });
    } finally {
      await this.rollback();
    }
  }

  async rollback(): Promise<void> {
    for (const owner of this.owners) owner.lose();
    await this.abort();
    if (this.session) this.parts.sessions.release(this.session);
    this.session = undefined;
    this.log = [];
  }

  hasWritten(): Promise<boolean> {
    return Promise.resolve(this.log.some(({ isWrite, owner }) => isWrite && !owner?.isUndone));
  }

  private append(operation: Operation, digest?: string): void {
    this.log.push({ ...operation, digest, sequence: this.sequence++ });
    if (!operation.owner) return;
    operation.owner.hasJoined = true;
    this.owners.add(operation.owner);
  }

  /** MongoDB fails a write to a locked document at once, so waiting for the lock is trying again. */
  private async retrying<R>(
    work: (session: mongo.ClientSession) => Promise<R>,
    owner?: SessionTransaction,
  ): Promise<R> {
    const backOff = this.backoff();
    for (;;) {
      try {
        const session = await this.resume();
        if (owner?.isLost) break;
        return await work(session);
      } catch (error) {
        await this.abort();
        if (!isTransient(error)) throw error;
        this.wasInterrupted = true;
        if (!(await backOff())) throw error;
      }
    }
    throw owner.lostError();
  }

  /** Gives the session, in a transaction that has all of the log. */
  private async resume(): Promise<mongo.ClientSession> {
    for (const owner of this.owners) {
      if (owner.isUndone) await this.drop((entry) => entry.owner === owner);
      if (owner.isUndone && !owner.isLost) this.undos++;
      if (!owner.isOpen) this.owners.delete(owner);
    }
    const session = (this.session ??= await this.parts.sessions.take());
    if (session.inTransaction()) return session;
    if (this.undos > MAX_UNDOS && this.log.length > 0) throw new LedgerError(TOO_MANY_UNDOS);

    session.startTransaction(OPTIONS);
    for (const entry of this.log) {
      if (entry.digest === undefined || (await this.repeats(entry, session))) continue;
      if (entry.owner?.isOpen || entry.owner?.isUndone) {
        entry.owner.lose();
        return this.resume();
      }
      if (!this.wasInterrupted) throw new LedgerError(CANT_UNDO);
      throw new TransactionConflict('Another write has changed what this transaction depends on');
    }
    return session;
  }

  private async repeats(entry: Logged, session: mongo.ClientSession): Promise<boolean> {
    try {
      return this.digestOf(await entry.run(session)) === entry.digest;
    } catch (error) {
      if (isTransient(error) || (error as Error).name === 'MongoServerSelectionError') throw error;
      return false;
    }
  }

  private async drop(isDropped: (entry: Logged) => boolean): Promise<void> {
    const dropped = this.log.filter(isDropped);
    if (dropped.length === 0) return;
    this.log = this.log.filter((entry) => !isDropped(entry));
    for (const { owner } of dropped) owner?.lose();
    await this.abort();
  }

  /** A commit may be sent any number of times, and the server says how the first one ended. */
  private async commitUntilKnown(session: mongo.ClientSession): Promise<void> {
    const backOff = this.backoff();
    for (;;) {
      try {
        await session.commitTransaction();
        return;
      } catch (cause) {
        if (isAborted(cause)) throw cause;
        if (await backOff()) continue;
        const { message } = cause as Error;
        throw new Error(`MongoDB has not said whether it has committed: ${message}`, { cause });
      }
    }
  }

  /** If the abort doesn't arrive, the session's next transaction ends this one. */
  private async abort(): Promise<void> {
    if (this.session?.inTransaction()) await this.session.abortTransaction().catch(() => undefined);
  }

  /** Gives a way to wait before the next try, which says false once the time for tries is up. */
  private backoff(): () => Promise<boolean> {
    let deadline: number | undefined;
    let limitMs = FIRST_BACKOFF_MS;
    return async () => {
      deadline ??= performance.now() + this.parts.lockTimeoutMs;
      if (performance.now() > deadline) return false;
      await sleep(Math.random() * limitMs);
      limitMs = Math.min(2 * limitMs, MAX_BACKOFF_MS);
      return true;
    };
  }

  /** Document by document, since BSON has a size limit that a list of them may pass. */
  private digestOf(result: unknown): string {
    const hash = createHash('sha256');
    for (const value of Array.isArray(result) ? (result as unknown[]) : [result]) {
      hash.update(this.parts.bson.serialize({ value }));
    }
    return hash.digest('base64');
  }
}
