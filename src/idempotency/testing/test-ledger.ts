import { randomUUID } from 'node:crypto';
import { ReceiptLedger, type Receipt, type ReceiptSelector } from '../ledger/receipt-ledger.js';
import { readEnvelope } from '../outbox/envelope.js';
import type { Consumer } from '../outbox/lane.js';
import type { KeySelector } from '../ports/model.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { WorkTable } from '../ports/work-table.js';
import { MemoryTransaction, WriteConflict } from './memory-database.js';
import type { MemoryDatabase, MessageRow, Query, Tables } from './memory-database.js';
import { isWork, MemoryOutboxTable } from './memory-outbox-table.js';
import { MemoryWorkTable } from './memory-work-table.js';

const MAX_ATTEMPTS_IN_A_DRAIN = 10_000;
/** About 300 years: nobody renews the leases of a drain, however far its clock skips. */
const LEASE_TTL_MS = 1e13;

/** A message that has committed and is not handled yet. */
export interface TestMessage {
  readonly topic: string;
  readonly payload: unknown;
}

/**
 * A ledger in memory, for unit tests. It replays, records steps and rolls back messages as a real
 * one does, but no relay runs: messages and unfinished workflows wait for {@link drain}.
 * **It can't roll back what your own fakes write.**
 *
 * @example
 * IdempotencyModule.forRoot({ receipts: ledger, store: 'memory' });
 * ledger.crashAfter('charge');
 * await expect(checkout.pay(cart)).rejects.toThrow('crashed');
 * await ledger.drain();
 */
export class TestLedger extends ReceiptLedger<MemoryTransaction> {
  override readonly outbox: OutboxTable;
  override readonly work: WorkTable;
  private readonly tables: Tables = { receipts: [], messages: [], dead: [] };
  private readonly table: MemoryOutboxTable;
  private readonly crashes: { name: string; kind: 'step' | 'undo' }[] = [];
  private consumers: readonly Consumer[] = [];
  /** The waits that drains have skipped. Only the outbox's clock is ahead by this. */
  private skippedMs = 0;

  constructor() {
    super();
    const database: MemoryDatabase = {
      now: () => this.now(),
      read: (query) => this.read(query),
      write: (query) => this.write(query),
    };
    this.outbox = this.table = new MemoryOutboxTable(database);
    this.work = new MemoryWorkTable(database);
  }

  /** The messages that wait, in the order of their commits. */
  get messages(): TestMessage[] {
    return this.tables.messages
      .filter((row) => !isWork(row))
      .map(({ topic, body }) => ({ topic, payload: readEnvelope(body).payload }));
  }

  /**
   * Makes the next run of this step or call die: a step after its commit, and a call after its
   * effect and before its record. The dead run reaches no `catch`, undo or later step, and its
   * caller gets a 500. With a topic's name, its handler dies before the message is marked as handled.
   */
  crashAfter(name: string): void {
    this.crashes.push({ name, kind: 'step' });
  }

  /** As {@link crashAfter}, for the undo of this step or call. */
  crashAfterUndo(name: string): void {
    this.crashes.push({ name, kind: 'undo' });
  }

  /**
   * Resumes workflows and handles messages, one at a time and skipping every wait, until each has
   * ended or run out of attempts. Rejects if a crash that was asked for has not happened by then.
   */
  async drain(): Promise<void> {
    for (let attempts = 0; await this.outside(() => this.attemptNext()); attempts++) {
      if (attempts < MAX_ATTEMPTS_IN_A_DRAIN) continue;
      throw new Error(
        `drain() gives up after ${attempts} attempts: a handler keeps postponing or adding messages`,
      );
    }
    const missed = this.crashes.splice(0).map(({ name, kind }) => `the ${kind} "${name}"`);
    if (missed.length > 0)
      throw new Error(`Nothing crashed after ${missed.join(', ')}: it never ran`);
  }

  insert(receipt: Receipt): Promise<boolean> {
    return this.write((tables) => {
      if (tables.receipts.filter(isLive).some(selectedBy(receipt))) return false;
      tables.receipts = [...without(tables.receipts, receipt), receipt];
      return true;
    });
  }

  find(selector: ReceiptSelector): Promise<Receipt[]> {
    return this.read(({ receipts }) => receipts.filter(isLive).filter(selectedBy(selector)));
  }

  delete(selector: KeySelector): Promise<void> {
    return this.write((tables) => void (tables.receipts = without(tables.receipts, selector)));
  }

  purge(limit: number): Promise<number> {
    return this.write((tables) => {
      const expired = new Set(tables.receipts.filter((one) => !isLive(one)).slice(0, limit));
      tables.receipts = tables.receipts.filter((receipt) => !expired.has(receipt));
      return expired.size;
    });
  }

  isLockTimeout(error: unknown): boolean {
    return error instanceof WriteConflict;
  }

  /** @internal */
  override crashesAfter(name: string, kind: 'step' | 'undo'): boolean {
    const index = this.crashes.findIndex((crash) => crash.name === name && crash.kind === kind);
    if (index !== -1) this.crashes.splice(index, 1);
    return index !== -1;
  }

  /** @internal The module calls it in place of starting a relay. */
  useConsumers(consumers: readonly Consumer[]): void {
    this.consumers = consumers;
  }

  protected begin(): MemoryTransaction {
    return new MemoryTransaction(this.tables);
  }

  /** False if there is nothing left to attempt. */
  private async attemptNext(): Promise<boolean> {
    const { table } = this;
    const [next] = this.tables.messages
      .filter((row) => this.awaitsAttempt(row))
      .sort((a, b) => a.dueAt - b.dueAt);
    const consumer = this.consumers.find(({ topic }) => topic === next?.topic);
    if (!next || !consumer) return false;
    this.skippedMs += Math.max(0, next.dueAt - this.now());

    const { topic } = consumer;
    const owner = randomUUID();
    const message =
      (await table.leaseSuspect([topic], owner, LEASE_TTL_MS)) ??
      (await table.lease(new Map([[topic, 1]]), owner, LEASE_TTL_MS, Infinity))[0];
    if (!message) return true;
    const lease = { id: message.id, owner };
    const settlement = await consumer.consume(message, lease);
    await (this.crashesAfter(topic, 'step') ? table.renew([lease], 0) : table.settle([settlement]));
    return true;
  }

  private awaitsAttempt(row: MessageRow): boolean {
    const isRunning = row.owner !== undefined && row.dueAt > this.now();
    return (
      !isRunning &&
      row.dueAt < Infinity &&
      this.consumers.some(({ topic }) => topic === row.topic) &&
      this.table.isFirstInLine(row, this.tables.messages)
    );
  }

  private now(): number {
    return Date.now() + this.skippedMs;
  }

  private read<R>(query: Query<R>): Promise<R> {
    const alone = (): Promise<R> => this.alone(query);
    if (!this.hasBegun) return alone();
    return this.join((transaction) => transaction.read(query), alone, { readOnly: true });
  }

  private write<R>(query: Query<R>): Promise<R> {
    return this.join(
      (transaction) => transaction.write(query),
      () => this.alone(query),
    );
  }

  private alone<R>(query: Query<R>): Promise<R> {
    return new Promise((resolve) => resolve(query(this.tables)));
  }
}

function isLive({ expiresAt }: Receipt): boolean {
  return expiresAt.getTime() > Date.now();
}

function selectedBy(selector: ReceiptSelector): (receipt: Receipt) => boolean {
  const { tenantId, key, userId, stepPrefix } = selector;
  return (receipt) =>
    receipt.tenantId === tenantId &&
    receipt.key === key &&
    (receipt.userId === (userId ?? receipt.userId) ||
      (stepPrefix !== undefined && receipt.userId.startsWith(stepPrefix)));
}

function without(receipts: readonly Receipt[], selector: KeySelector): Receipt[] {
  return receipts.filter((receipt) => !selectedBy(selector)(receipt));
}
