import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { Outbox, type OutboxCounts } from '../../idempotency/index.js';
import { withTimeout } from '../platform/timeout.js';

/** The other metrics matter most while the database is away, so they don't wait long for these. */
const COUNT_WITHIN_MS = 2000;

const GAUGES: readonly { name: string; help: string; read: (counts: OutboxCounts) => number }[] = [
  {
    name: 'onceward_outbox_pending_messages',
    help: 'Messages whose time has come and that are not yet handled.',
    read: ({ pending }) => pending,
  },
  {
    name: 'onceward_outbox_oldest_pending_seconds',
    help: 'For how long the oldest of them has been pending.',
    read: ({ pendingSince }) => (pendingSince ? (Date.now() - pendingSince.getTime()) / 1000 : 0),
  },
  {
    name: 'onceward_outbox_dead_messages',
    help: 'Messages that ran out of attempts.',
    read: ({ dead }) => dead,
  },
];

/** The outbox of the whole database. NaN while it can't be counted. */
@Injectable()
export class OutboxMetrics implements OnModuleInit {
  private counting?: Promise<OutboxCounts>;

  constructor(
    private readonly registry: Registry,
    private readonly outbox: Outbox,
  ) {}

  onModuleInit(): void {
    for (const { name, help, read } of GAUGES) {
      const gauge: Gauge = new Gauge({
        name,
        help,
        registers: [this.registry],
        collect: async () => {
          const counts = await this.count();
          gauge.set(counts ? read(counts) : NaN);
        },
      });
    }
  }

  /** The gauges of one scrape share one query, as do scrapes that overlap. */
  private count(): Promise<OutboxCounts | undefined> {
    this.counting ??= this.outbox.count().finally(() => (this.counting = undefined));
    return withTimeout(this.counting, COUNT_WITHIN_MS).catch(() => undefined);
  }
}
