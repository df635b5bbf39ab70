import { randomUUID } from 'node:crypto';
import { causeOf } from '../core/events.js';
import { withTimeout } from '../core/timeout.js';
import type { LeasedMessage, MessageLease, OutboxTable } from '../ports/outbox-table.js';
import type { Settlement } from '../ports/outbox-table.js';

const POLL_MS = 1000;
const RENEWALS_PER_TTL = 3;

/** What the relay needs of a topic's handler. */
export interface Consumer {
  readonly topic: string;
  readonly concurrency: number;
  /** Makes one attempt. Never rejects. */
  consume(message: LeasedMessage, lease: MessageLease): Promise<Settlement>;
}

export interface RelayParts {
  readonly table: OutboxTable;
  readonly consumers: readonly Consumer[];
  readonly leaseTtlMs: () => number;
  readonly warn: (message: string) => void;
}

/** A topic has slots of its own, so a slow one holds up no other. */
interface Lane {
  readonly consumer: Consumer;
  running: number;
  /** The table had no more for it when last asked. */
  drained: boolean;
}

/**
 * Hands due messages to their handlers. One loop renews, settles and leases, in batches and one
 * statement at a time. Handlers are started by that loop, so they run in the async context of
 * {@link start}, whoever woke it.
 */
export class Relay {
  private readonly lanes = new Map<string, Lane>();
  /** From the lease until the table has taken the settlement. */
  private readonly held = new Map<MessageLease, LeasedMessage>();
  private readonly finished = new Map<MessageLease, Settlement>();
  private state: 'running' | 'stopping' | 'stopped' = 'running';
  private readonly loop: Promise<void>;
  private interrupt?: () => void;
  private pollAt = 0;
  private renewAt = Infinity;
  private failing = false;

  private constructor(private readonly parts: RelayParts) {
    for (const consumer of parts.consumers) {
      this.lanes.set(consumer.topic, { consumer, running: 0, drained: false });
    }
    this.loop = this.run();
  }

  static start(parts: RelayParts): Relay {
    return new Relay(parts);
  }

  /** Says that a message of this topic, or of any, may have become due. */
  wake(topic?: string): void {
    for (const [name, lane] of this.lanes) if (name === (topic ?? name)) lane.drained = false;
    this.interrupt?.();
  }

  /** Takes no more messages, and waits until those it has are settled or the time is up. */
  async stop(withinMs: number): Promise<void> {
    if (this.state === 'running') this.state = 'stopping';
    this.interrupt?.();
    await withTimeout(this.loop, withinMs).catch(() => undefined);
    this.state = 'stopped';
    this.interrupt?.();
    if (this.held.size === 0) return;
    this.parts.warn(
      `The outbox stops with ${this.held.size} unfinished messages, which will be handled again`,
    );
  }

  private async run(): Promise<void> {
    while (this.state === 'running' || (this.state === 'stopping' && this.held.size > 0)) {
      try {
        await this.renew();
        await this.settle();
        await this.lease();
        this.failing = false;
        await this.untilNeeded();
      } catch (error) {
        if (!this.failing) this.parts.warn(`The outbox can't reach its table: ${causeOf(error)}`);
        this.failing = true;
        await this.pause(Math.min(POLL_MS, this.renewalIntervalMs()), () => this.isOver());
      }
    }
  }

  private async renew(): Promise<void> {
    const now = performance.now();
    if (now < this.renewAt) return;
    await this.parts.table.renew([...this.held.keys()], this.parts.leaseTtlMs());
    this.renewAt = now + this.renewalIntervalMs();
  }

  private async settle(): Promise<void> {
    if (this.finished.size === 0) return;
    const leases = [...this.finished.keys()];
    await this.parts.table.settle([...this.finished.values()]);
    // The next of a group may be of any topic.
    if (leases.some((lease) => this.held.get(lease)?.group !== undefined)) this.wake();
    for (const lease of leases) {
      this.finished.delete(lease);
      this.held.delete(lease);
    }
    if (this.held.size === 0) this.renewAt = Infinity;
  }

  private async lease(): Promise<void> {
    const now = performance.now();
    if (now >= this.pollAt) {
      this.pollAt = now + POLL_MS;
      this.wake();
    }
    const lanes = this.hungryLanes();
    if (lanes.length === 0) return;
    const limits = new Map(lanes.map((lane) => [lane.consumer.topic, freeSlots(lane)]));
    // Before the query, so that a commit during it is not missed.
    for (const lane of lanes) lane.drained = true;

    const owner = randomUUID();
    const messages = await this.parts.table.lease(limits, owner, this.parts.leaseTtlMs());
    if (this.state === 'stopped') return;
    for (const lane of lanes) {
      const own = messages.filter(({ topic }) => topic === lane.consumer.topic);
      if (own.length === limits.get(lane.consumer.topic)) lane.drained = false;
      for (const message of own) void this.deliver(lane, message, { id: message.id, owner });
    }
    if (this.held.size > 0) this.renewAt = Math.min(this.renewAt, now + this.renewalIntervalMs());
  }

  private async deliver(lane: Lane, message: LeasedMessage, lease: MessageLease): Promise<void> {
    this.held.set(lease, message);
    lane.running++;
    // A context that a handler enters must not become the loop's.
    await Promise.resolve();
    this.finished.set(lease, await lane.consumer.consume(message, lease));
    lane.running--;
    this.interrupt?.();
  }

  private async untilNeeded(): Promise<void> {
    await this.pause(
      Math.min(this.pollAt, this.renewAt) - performance.now(),
      () => this.finished.size > 0 || this.hungryLanes().length > 0 || this.isOver(),
    );
    // A table that answers without I/O, as SQLite's does, would else keep the event loop.
    await new Promise((resolve) => setImmediate(resolve));
  }

  private async pause(ms: number, isCutShort: () => boolean): Promise<void> {
    if (isCutShort()) return;
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      timer = setTimeout(resolve, Math.max(0, Math.ceil(ms)));
      this.interrupt = () => {
        if (isCutShort()) resolve();
      };
    });
    clearTimeout(timer);
    this.interrupt = undefined;
  }

  private hungryLanes(): Lane[] {
    if (this.state !== 'running') return [];
    return [...this.lanes.values()].filter((lane) => !lane.drained && freeSlots(lane) > 0);
  }

  private isOver(): boolean {
    return this.state === 'stopped' || (this.state === 'stopping' && this.held.size === 0);
  }

  private renewalIntervalMs(): number {
    return this.parts.leaseTtlMs() / RENEWALS_PER_TTL;
  }
}

function freeSlots({ consumer, running }: Lane): number {
  return consumer.concurrency - running;
}
