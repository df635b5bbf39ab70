import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';
import { inBatches } from '../../entries/storage/batches.js';
import { FairSemaphore, type Release } from '../../platform/admission/fair-semaphore.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { CapturesRepository, type CaptureRow } from '../captures.repository.js';
import { Retention } from './retention.js';

const FLUSH_EVERY_MS = 200;
/** A tenant gets half, which at this rate fills its cap within a minute. */
const BUDGET = { name: 'captures', capacity: 16 * 2 ** 20, tenantShare: 1 / 2 };
/** A capture counts for at least this many bytes and this long, which bounds the rate of inserts. */
const LEAST_BYTES = 16 * 1024;
const HELD_AFTER_FLUSH_MS = 2_000;

/** Stores captures in batches, after their responses. What is over the budget is dropped. */
@Injectable()
export class CaptureQueue implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger('Capture');
  private readonly task = new PeriodicTask('Storing captures', FLUSH_EVERY_MS, () => this.flush());
  private readonly budget = new FairSemaphore(BUDGET);
  private readonly stored: Counter.Internal;
  private readonly dropped: Counter.Internal;
  private waiting = new Map<string, CaptureRow[]>();
  private held: Release[] = [];

  constructor(
    private readonly captures: CapturesRepository,
    private readonly retention: Retention,
    registry: Registry,
  ) {
    const counter = new Counter({
      name: 'onceward_request_captures_total',
      help: 'Requests that a capture rule picked, by whether they were stored or dropped.',
      labelNames: ['outcome'],
      registers: [registry],
    });
    this.stored = counter.labels('stored');
    this.dropped = counter.labels('dropped');
    for (const series of [this.stored, this.dropped]) series.inc(0);
  }

  onModuleInit(): void {
    this.task.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.task.stop();
    await this.task.run();
  }

  /** Whether there is room for one of the tenant's. If not, it counts as dropped. */
  admits(tenantId: string): boolean {
    const hasRoom = this.budget.hasRoom(tenantId);
    if (!hasRoom) this.dropped.inc();
    return hasRoom;
  }

  /** Makes the row only if there is room for it. Never throws. */
  offer(tenantId: string, makeRow: () => CaptureRow): void {
    if (!this.admits(tenantId)) return;
    try {
      const row = makeRow();
      this.held.push(this.budget.take(tenantId, Math.max(row.size, LEAST_BYTES)));
      const rows = this.waiting.get(tenantId) ?? [];
      rows.push(row);
      this.waiting.set(tenantId, rows);
    } catch (error) {
      this.dropped.inc();
      this.logger.error(error);
    }
  }

  private async flush(): Promise<void> {
    const { waiting, held } = this;
    if (held.length === 0) return;
    this.waiting = new Map();
    this.held = [];
    for (const [tenantId, rows] of waiting) {
      for (const batch of inBatches(rows, ({ size }) => size)) await this.store(batch);
      this.retention.noteGrowth(tenantId);
    }
    setTimeout(() => held.forEach((release) => release()), HELD_AFTER_FLUSH_MS).unref();
  }

  private async store(rows: readonly CaptureRow[]): Promise<void> {
    try {
      await this.captures.insert(rows);
      this.stored.inc(rows.length);
    } catch (error) {
      this.dropped.inc(rows.length);
      this.logger.debug(`Captures were dropped: ${messageOf(error)}`);
    }
  }
}
