import type { LeasedMessage, MessageLease, Settlement } from '../ports/outbox-table.js';

/** What the relay needs of a topic's handler. */
export interface Consumer {
  readonly topic: string;
  readonly concurrency: number;
  /** Makes one attempt. Never rejects. */
  consume(message: LeasedMessage, lease: MessageLease): Promise<Settlement>;
}

/** A message that the relay has leased. */
export interface Delivery {
  readonly message: LeasedMessage;
  readonly lease: MessageLease;
  readonly bytes: number;
  /** After this time it is not started, but left to whichever replica has a free slot. */
  readonly startBy: number;
}

/** One lease takes about this much of a topic, and none is made while this much waits. */
export const MAX_LEASE_BYTES = 4 * 2 ** 20;
const MAX_PREFETCH = 1000;
/** A lane prefetches what its handler gets through in this time. */
const PREFETCH_MS = 50;
/** The weight of the latest attempt in the moving average of their durations. */
const SMOOTHING = 1 / 16;

/**
 * One topic's slots, so that a slow topic holds up no other, and the messages that wait for them.
 * Prefetching makes a quick handler several times as fast, since a batch shares its two commits.
 */
export class Lane {
  /** The table had no more for it when last asked. */
  drained = false;
  private readonly waiting: Delivery[] = [];
  private waitingBytes = 0;
  private running = 0;
  private prefetch = 0;
  private averageMs = 0;

  constructor(
    private readonly consumer: Consumer,
    private readonly onEnd: (lease: MessageLease, settlement: Settlement) => void,
  ) {}

  get topic(): string {
    return this.consumer.topic;
  }

  /** How many more messages it can take. */
  get room(): number {
    if (this.waitingBytes >= MAX_LEASE_BYTES) return 0;
    return this.consumer.concurrency + this.prefetch - this.running - this.waiting.length;
  }

  add(delivery: Delivery): void {
    this.waiting.push(delivery);
    this.waitingBytes += delivery.bytes;
    this.fillSlots();
  }

  /** Gives back the waiting messages that should have started by this time. */
  releaseOverdue(time: number): void {
    while (this.waiting[0] && this.waiting[0].startBy <= time) {
      const { lease } = this.next();
      this.prefetch = 0;
      this.onEnd(lease, { ...lease, kind: 'released', delayMs: 0 });
    }
  }

  private fillSlots(): void {
    // After a pause of the process, a waiting message may already be another replica's.
    this.releaseOverdue(performance.now());
    while (this.running < this.consumer.concurrency && this.waiting.length > 0) {
      this.start(this.next());
    }
  }

  private next(): Delivery {
    const delivery = this.waiting.shift() as Delivery;
    this.waitingBytes -= delivery.bytes;
    return delivery;
  }

  private start({ message, lease }: Delivery): void {
    const startedAt = performance.now();
    this.running++;
    // With a callback of its own, a context that the handler enters reaches no later handler.
    void Promise.resolve()
      .then(() => this.consumer.consume(message, lease))
      .then((settlement) => {
        this.running--;
        this.adjustPrefetch(performance.now() - startedAt);
        this.onEnd(lease, settlement);
        this.fillSlots();
      });
  }

  /** It grows by one for each quick attempt, so it at most doubles from one batch to the next. */
  private adjustPrefetch(durationMs: number): void {
    this.averageMs += (durationMs - this.averageMs) * SMOOTHING;
    const inTime = Math.floor((this.consumer.concurrency * PREFETCH_MS) / this.averageMs);
    this.prefetch =
      durationMs > PREFETCH_MS ? 0 : Math.min(this.prefetch + 1, inTime, MAX_PREFETCH);
  }
}
