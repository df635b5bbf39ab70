import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { Subscription } from 'rxjs';
import { IdempotencyEvents, type IdempotencyEvent } from '../../idempotency/index.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { currentMinute, oldestMinute } from './activity.model.js';
import { ActivityRepository } from './activity.repository.js';
import { Tally } from './tally.js';

const FLUSH_EVERY_MS = 3000;
const ROWS_PER_STATEMENT = 500;

/** Counts outcomes in memory, and adds them to the database every few seconds. */
@Injectable()
export class ActivityRecorder implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger('IdempotencyActivity');
  private readonly tally = new Tally();
  private subscription?: Subscription;
  private timer?: NodeJS.Timeout;
  private flushing?: Promise<void>;
  private purgedBefore = 0;

  constructor(
    private readonly events: IdempotencyEvents,
    private readonly repository: ActivityRepository,
  ) {}

  onModuleInit(): void {
    this.subscription = this.events.subscribe((event) => this.count(event));
    this.timer = setInterval(() => void this.flush(), FLUSH_EVERY_MS).unref();
  }

  async onModuleDestroy(): Promise<void> {
    this.subscription?.unsubscribe();
    clearInterval(this.timer);
    await this.flushing;
    await this.flush();
  }

  private count(event: IdempotencyEvent): void {
    if (event.type === 'ran') this.tally.row(event.tenantId, currentMinute()).first_runs++;
    else if (event.type === 'replayed') this.tally.row(event.tenantId, currentMinute()).replays++;
    else if (event.type === 'refused') this.tally.row(event.tenantId, currentMinute()).refusals++;
  }

  private flush(): Promise<void> {
    return (this.flushing ??= this.write().finally(() => (this.flushing = undefined)));
  }

  private async write(): Promise<void> {
    const oldest = oldestMinute();
    const rows = this.tally.take(oldest);
    try {
      while (rows.length > 0) {
        await this.repository.add(rows.slice(0, ROWS_PER_STATEMENT));
        rows.splice(0, ROWS_PER_STATEMENT);
      }
      if (this.purgedBefore < oldest) await this.repository.purgeBefore(oldest);
      this.purgedBefore = oldest;
    } catch (error) {
      this.tally.putBack(rows);
      this.logger.debug(`Counts wait for the database: ${messageOf(error)}`);
    }
  }
}
