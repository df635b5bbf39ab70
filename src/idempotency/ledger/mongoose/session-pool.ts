import { randomUUID } from 'node:crypto';
import type { mongo } from 'mongoose';
import type { Collections } from './collections.js';

const HEARTBEAT_MS = 1000;
const SILENCE_OF_THE_DEAD_MS = 4000;

const ignore = (): void => undefined;

/** The sessions of the ledgers' own transactions. */
export const ledgerSessions = new WeakSet<object>();

/**
 * The sessions of one process's transactions. MongoDB doesn't end a transaction when its connection
 * closes, so a killed process would keep its documents locked for a minute. Each process therefore
 * lists its sessions, and ends those of any that has fallen silent. If that one was only paused,
 * its transactions begin again.
 */
export class SessionPool {
  private readonly _id = randomUUID();
  private readonly all: object[] = [];
  private readonly idle: mongo.ClientSession[] = [];
  private timer?: NodeJS.Timeout;
  private isClosed = false;

  constructor(
    private readonly client: mongo.MongoClient,
    private readonly processes: Collections['processes'],
  ) {
    this.beatLater();
  }

  async take(): Promise<mongo.ClientSession> {
    for (let reused; (reused = this.idle.pop());) if (!reused.hasEnded) return reused;
    const session = this.client.startSession();
    const id = session.id as object;
    ledgerSessions.add(session);
    this.all.push(id);
    // If this fails, the next heartbeat lists the session.
    await this.report({ $push: { sessions: id } }).catch(ignore);
    return session;
  }

  release(session: mongo.ClientSession): void {
    if (this.isClosed) session.endSession().catch(ignore);
    else this.idle.push(session);
  }

  /** Another process removes this one's document, once it has ended whatever is left. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const session of this.idle.splice(0)) this.release(session);
  }

  private beatLater(): void {
    if (this.isClosed) return;
    this.timer = setTimeout(() => {
      // While MongoDB is away, every request says so.
      void this.beat()
        .catch(ignore)
        .then(() => this.beatLater());
    }, HEARTBEAT_MS).unref();
  }

  private async beat(): Promise<void> {
    const started = performance.now();
    await this.report({ $set: { sessions: this.all } });
    // While MongoDB is this slow, the others' heartbeats are late too.
    if (performance.now() - started > HEARTBEAT_MS) return;
    const isSilent = { $lt: ['$seenAt', { $subtract: ['$$NOW', SILENCE_OF_THE_DEAD_MS] }] };
    for (const { _id, sessions, seenAt } of await this.processes
      .find({ $expr: isSilent })
      .toArray()) {
      // An empty list would mean all of the user's sessions.
      if (sessions.length > 0) await this.client.db('admin').command({ killSessions: sessions });
      await this.processes.deleteOne({ _id, seenAt });
    }
  }

  private async report(change: object): Promise<void> {
    const update = { ...change, $currentDate: { seenAt: true as const } };
    await this.processes.updateOne({ _id: this._id }, update, { upsert: true });
  }
}
