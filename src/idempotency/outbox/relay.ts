import { randomUUID } from 'node:crypto';
import { causeOf } from '../core/events.js';
import { withTimeout } from '../core/timeout.js';
import type { LeasedMessage, MessageLease, OutboxTable } from '../ports/outbox-table.js';
import type { Settlement } from '../ports/outbox-table.js';
import { Lane, MAX_LEASE_BYTES, type Consumer } from './lane.js';

const POLL_MS = 1000;
const RENEWALS_PER_TTL = 3;
/** How long a prefetched message may wait for a slot. */
const MAX_WAIT_MS = 500;

/** A ledger that hands messages to their consumers itself, as `TestLedger` does, so no relay runs. */
export interface RelayingLedger {
  useConsumers(consumers: readonly Consumer[]): void;
}

export interface RelayParts {
  readonly table: OutboxTable;
  readonly consumers: readonly Consumer[];
  readonly leaseTtlMs: () => number;
  readonly warn: (message: string) => void;
}

/**
 * Hands due messages to their handlers. One loop renews, settles and leases, in batches and one
 * statement at a time. Handlers run in the async context of {@link start}, whoever woke it.
 */
export class Relay {
  private readonly lanes: Lane[];
  /** From the lease until the table has taken the settlement, with the message's group. */
  private readonly held = new Map<MessageLease, string | undefined>();
  private readonly finished = new Map<MessageLease, Settlement>();
  private state: 'running' | 'stopping' | 'stopped' = 'running';
  private readonly loop: Promise<void>;
  private interrupt?: () => void;
  private pollAt = 0;
  private renewAt = Infinity;
  private failing = false;
  private suspectsDrained = false;
  /** The suspect that this process holds. One that hangs keeps the others out only until then. */
  private suspect?: { readonly lease: MessageLease; readonly until: number };

  private constructor(private readonly parts: RelayParts) {
    const onEnd = (lease: MessageLease, settlement: Settlement): void => {
      this.finished.set(lease, settlement);
      this.interrupt?.();
    };
    this.lanes = parts.consumers.map((consumer) => new Lane(consumer, onEnd));
    this.loop = this.run();
  }

  static start(parts: RelayParts): Relay {
    return new Relay(parts);
  }

  /** Says that a message of this topic, or of any, may have become due. */
  wake(topic?: string): void {
    for (const lane of this.lanes) if (lane.topic === (topic ?? lane.topic)) lane.drained = false;
    this.interrupt?.();
  }

  /** Gives back what has not started, and waits until the rest is settled or the time is up. */
  async stop(withinMs: number): Promise<void> {
    if (this.state === 'running') this.state = 'stopping';
    for (const lane of this.lanes) lane.releaseOverdue(Infinity);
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
        this.poll();
        await this.leaseSuspect();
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
    if (leases.some((lease) => this.held.get(lease) !== undefined)) this.wake();
    for (const lease of leases) {
      this.finished.delete(lease);
      this.held.delete(lease);
      if (lease === this.suspect?.lease) this.suspect = undefined;
    }
    if (this.held.size === 0) this.renewAt = Infinity;
  }

  private poll(): void {
    const now = performance.now();
    if (now < this.pollAt) return;
    this.pollAt = now + POLL_MS;
    this.suspectsDrained = false;
    this.wake();
    for (const lane of this.lanes) lane.releaseOverdue(now);
  }

  /** A process holds one suspect at a time, so a message that kills it takes no other with it. */
  private async leaseSuspect(): Promise<void> {
    const { table, leaseTtlMs } = this.parts;
    const now = performance.now();
    if (this.state !== 'running' || this.suspectsDrained || now < (this.suspect?.until ?? 0))
      return;
    const lanes = this.lanes.filter(({ room }) => room > 0);
    if (lanes.length === 0) return;
    const owner = randomUUID();
    const message = await table.leaseSuspect(
      lanes.map(({ topic }) => topic),
      owner,
      leaseTtlMs(),
    );
    const lane = lanes.find(({ topic }) => topic === message?.topic);
    if (!message || !lane) {
      this.suspectsDrained = true;
      return;
    }
    const lease = { id: message.id, owner };
    this.suspect = { lease, until: now + leaseTtlMs() };
    this.accept(lane, message, lease, now);
  }

  private async lease(): Promise<void> {
    const { table, leaseTtlMs } = this.parts;
    const now = performance.now();
    const lanes = this.hungryLanes();
    if (lanes.length === 0) return;
    const limits = new Map(lanes.map(({ topic, room }) => [topic, room]));
    // Before the query, so that a commit during it is not missed.
    for (const lane of lanes) lane.drained = true;

    const owner = randomUUID();
    const messages = await table.lease(limits, owner, leaseTtlMs(), MAX_LEASE_BYTES);
    for (const lane of lanes) {
      const own = messages.filter(({ topic }) => topic === lane.topic);
      let bytes = 0;
      for (const message of own)
        bytes += this.accept(lane, message, { id: message.id, owner }, now);
      if (own.length === limits.get(lane.topic) || bytes >= MAX_LEASE_BYTES) lane.drained = false;
    }
  }

  /** Hands a message to its lane, and gives its size. */
  private accept(
    lane: Lane,
    message: LeasedMessage,
    lease: MessageLease,
    leasedAt: number,
  ): number {
    const bytes = Buffer.byteLength(message.body);
    const renewalMs = this.renewalIntervalMs();
    const waitMs = this.state === 'running' ? Math.min(MAX_WAIT_MS, renewalMs) : 0;
    this.held.set(lease, message.group);
    this.renewAt = Math.min(this.renewAt, leasedAt + renewalMs);
    lane.add({ message, lease, bytes, startBy: performance.now() + waitMs });
    return bytes;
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
    return this.lanes.filter((lane) => !lane.drained && lane.room > 0);
  }

  private isOver(): boolean {
    return this.state === 'stopped' || (this.state === 'stopping' && this.held.size === 0);
  }

  private renewalIntervalMs(): number {
    return this.parts.leaseTtlMs() / RENEWALS_PER_TTL;
  }
}
