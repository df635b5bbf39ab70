import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';
import { inBatches } from '../../entries/storage/batches.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { CapturesRepository, type CaptureRow } from '../captures.repository.js';
import { Quota } from './quota.js';
import { Retention } from './retention.js';

const FLUSH_EVERY_MS = 200;

/** Stores captures in batches, behind their answers. What is over the quota is dropped. */
@Injectable()
export class CaptureQueue implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger('Capture');
  private readonly task = new PeriodicTask('Storing captures', FLUSH_EVERY_MS, () => this.flush());
  private readonly quota = new Quota();
  private readonly stored: Counter.Internal;
  private readonly dropped: Counter.Internal;
  private waiting = new Map<string, CaptureRow[]>();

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
    const hasRoom = this.quota.hasRoom(tenantId);
    if (!hasRoom) this.dropped.inc();
    return hasRoom;
  }

  /** Makes the row only if there is room for it. Never throws. */
  offer(tenantId: string, makeRow: () => CaptureRow): void {
    if (!this.admits(tenantId)) return;
    try {
      const row = makeRow();
      this.quota.charge(tenantId, row.size);
      const rows = this.waiting.get(tenantId) ?? [];
      rows.push(row);
      this.waiting.set(tenantId, rows);
    } catch (error) {
      this.dropped.inc();
      this.logger.error(error);
    }
  }

  private async flush(): Promise<void> {
    const { waiting } = this;
    this.waiting = new Map();
    // Only here, so that nothing piles up behind a flush that is stuck.
    this.quota.renewIfDue();
    for (const [tenantId, rows] of waiting) {
      for (const batch of inBatches(rows, ({ size }) => size)) await this.store(batch);
      this.retention.noteGrowth(tenantId);
    }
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
