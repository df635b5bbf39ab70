import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Counter, Registry } from 'prom-client';
import { messageOf } from '../../platform/errors/boot.error.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { CapturesRepository, type CaptureRow } from '../captures.repository.js';
import { Retention } from './retention.js';

const FLUSH_EVERY_MS = 200;

/** What one flush takes. So these bound the time that recording costs, as well as its memory. */
const OF_A_TENANT = { captures: 200, bytes: 2 * 2 ** 20 };
const OF_ALL = { captures: 500, bytes: 8 * 2 ** 20 };

class Tally {
  captures = 0;
  bytes = 0;

  add({ size }: CaptureRow): void {
    this.captures++;
    this.bytes += size;
  }

  reaches(limit: typeof OF_ALL): boolean {
    return this.captures >= limit.captures || this.bytes >= limit.bytes;
  }
}

class Batch extends Tally {
  readonly rows: CaptureRow[] = [];
}

/** Stores captures in batches, behind their answers. What it has no room for is dropped. */
@Injectable()
export class CaptureQueue implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger('Capture');
  private readonly task = new PeriodicTask('Storing captures', FLUSH_EVERY_MS, () => this.flush());
  private readonly stored: Counter.Internal;
  private readonly dropped: Counter.Internal;
  private batches = new Map<string, Batch>();
  private waiting = new Tally();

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

  /** Makes the row only if there is room for it. Never throws. */
  offer(tenantId: string, makeRow: () => CaptureRow): void {
    const batch = this.batches.get(tenantId) ?? new Batch();
    if (batch.reaches(OF_A_TENANT) || this.waiting.reaches(OF_ALL)) return this.dropped.inc();
    try {
      const row = makeRow();
      batch.rows.push(row);
      batch.add(row);
      this.waiting.add(row);
      this.batches.set(tenantId, batch);
    } catch (error) {
      this.dropped.inc();
      this.logger.error(error);
    }
  }

  private async flush(): Promise<void> {
    const { batches } = this;
    this.batches = new Map();
    this.waiting = new Tally();
    for (const [tenantId, batch] of batches) {
      try {
        await this.captures.insert(batch.rows);
        this.stored.inc(batch.captures);
      } catch (error) {
        this.dropped.inc(batch.captures);
        this.logger.debug(`Captures were dropped: ${messageOf(error)}`);
        continue;
      }
      this.retention.noteGrowth(tenantId);
    }
  }
}
