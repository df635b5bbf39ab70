import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import type { LeasedMessage, MessageLease, NewMessage } from '../ports/outbox-table.js';
import type { OutboxTable } from '../ports/outbox-table.js';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';

export const HOUR_MS = 3_600_000;
/** A lease of no length has run out by the next call. */
export const LAPSED = 0;
export const ANY_SIZE = 2 ** 30;

export type Held = LeasedMessage & MessageLease;

/** An outbox under test, with two topics and two groups that no other test has. */
export class OutboxProbe {
  readonly table: OutboxTable;
  readonly tenantId = randomUUID();
  readonly topic: string = randomUUID();
  readonly otherTopic = randomUUID();
  readonly group = randomUUID();
  readonly otherGroup = randomUUID();

  constructor(readonly ledger: ReceiptLedger) {
    assert(ledger.outbox, 'The ledger has no outbox');
    this.table = ledger.outbox;
  }

  /** Adds a message, which the tests know by its body, and gives its id. */
  async add(body: string, changes: Partial<NewMessage> = {}): Promise<string> {
    const id = randomUUID();
    await this.table.add({ id, topic: this.topic, tenantId: this.tenantId, body, ...changes });
    return id;
  }

  /** Leases what is due in both topics. */
  async lease(ttlMs = HOUR_MS, limit = 100, maxBytes = ANY_SIZE): Promise<Held[]> {
    const owner = randomUUID();
    const limits = new Map([this.topic, this.otherTopic].map((topic) => [topic, limit]));
    const messages = await this.table.lease(limits, owner, ttlMs, maxBytes);
    return Array.from(messages, (message) => ({ ...message, owner }));
  }

  async leaseSuspect(ttlMs = HOUR_MS, topic = this.topic): Promise<Held | undefined> {
    const owner = randomUUID();
    const message = await this.table.leaseSuspect([topic], owner, ttlMs);
    return message && { ...message, owner };
  }

  /** Leases what is due, which must be one message. */
  async leaseOne(ttlMs?: number): Promise<Held> {
    const [message, ...others] = await this.lease(ttlMs);
    assert(message, 'No message was due');
    assert.deepEqual(bodiesOf(others), []);
    return message;
  }

  handle(...leases: MessageLease[]): Promise<void> {
    return this.table.settle(leases.map(({ id, owner }) => ({ id, owner, kind: 'handled' })));
  }

  postpone(
    { id, owner }: MessageLease,
    delayMs: number,
    kind: 'retry' | 'postponed' | 'released' = 'retry',
  ): Promise<void> {
    return this.table.settle([{ id, owner, kind, error: 'failed', delayMs }]);
  }

  bury({ id, owner }: MessageLease, error = 'failed'): Promise<void> {
    return this.table.settle([{ id, owner, kind: 'dead', error }]);
  }

  /** Handles the first `count` messages, which must come one at a time, and gives their bodies. */
  async line(count: number): Promise<string[]> {
    const bodies = [];
    while (bodies.length < count) {
      const message = await this.leaseOne();
      bodies.push(message.body);
      await this.handle(message);
    }
    return bodies;
  }

  /** The first topic's pending, scheduled and dead messages. */
  async counts(): Promise<number[]> {
    const { pending, scheduled, dead } = await this.table.count({ topic: this.topic });
    return [pending, scheduled, dead];
  }
}

export function bodiesOf(messages: readonly { body: string }[]): string[] {
  return Array.from(messages, ({ body }) => body).sort();
}
