import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { Subscription } from 'rxjs';
import { IdempotencyEvents } from '../../idempotency/index.js';
import { PeriodicTask } from '../platform/periodic-task.js';
import { currentMinute, NO_COUNTS, oldestMinute, type ActivityRow } from './activity.model.js';
import { ActivityRepository } from './activity.repository.js';

const FLUSH_EVERY_MS = 3000;
const ROWS_PER_STATEMENT = 500;
const COUNTS = ['first_runs', 'replays', 'refusals'] as const;

/** Counts outcomes in memory, and adds them to the database every few seconds. */
@Injectable()
export class ActivityRecorder implements OnModuleInit, OnModuleDestroy {
  private readonly task = new PeriodicTask('Storing activity', FLUSH_EVERY_MS, () => this.flush());
  /** Counts that have not reached the database yet, by tenant and minute. */
  private readonly unstored = new Map<string, ActivityRow>();
  private subscription?: Subscription;
  private purgedBefore = 0;

  constructor(
    private readonly events: IdempotencyEvents,
    private readonly repository: ActivityRepository,
  ) {}

  onModuleInit(): void {
    this.subscription = this.events.subscribe((event) => {
      if (event.type === 'ran') this.rowOf(event.tenantId).first_runs++;
      else if (event.type === 'replayed') this.rowOf(event.tenantId).replays++;
      else if (event.type === 'refused') this.rowOf(event.tenantId).refusals++;
    });
    this.task.start();
  }

  async onModuleDestroy(): Promise<void> {
    this.subscription?.unsubscribe();
    await this.task.stop();
    await this.task.run();
  }

  private rowOf(tenantId: string, minute = currentMinute()): ActivityRow {
    const key = `${minute} ${tenantId}`;
    let row = this.unstored.get(key);
    if (!row) this.unstored.set(key, (row = { tenant_id: tenantId, minute, ...NO_COUNTS }));
    return row;
  }

  private async flush(): Promise<void> {
    const oldest = oldestMinute();
    const rows = [...this.unstored.values()].filter(({ minute }) => minute >= oldest);
    this.unstored.clear();
    try {
      while (rows.length > 0) {
        await this.repository.add(rows.slice(0, ROWS_PER_STATEMENT));
        rows.splice(0, ROWS_PER_STATEMENT);
      }
    } finally {
      // What the database didn't take waits for the next flush.
      for (const row of rows) {
        for (const name of COUNTS) this.rowOf(row.tenant_id, row.minute)[name] += row[name];
      }
    }
    if (this.purgedBefore < oldest) await this.repository.purgeBefore(oldest);
    this.purgedBefore = oldest;
  }
}
