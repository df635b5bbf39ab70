import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { PeriodicTask } from '../platform/periodic-task.js';
import { WebhooksRepository } from './webhooks.repository.js';

/** For how long any replica trusts what it has read. Every release must agree on it. */
const LEASE_MS = 1_500;
const RENEW_EVERY_MS = 500;

interface Oldest {
  readonly id: string;
  /** When this process first saw it. Times are by `performance.now()`, so no clocks are compared. */
  readonly seenAt: number;
}

/**
 * Knows which tenants have webhooks, so that the writes of the others ask the database nothing.
 * It saves each such write a round trip, of the few that it makes. That knowledge is a lease, and a tenant's first webhook is confirmed only once all have run out.
 */
@Injectable()
export class SubscribedTenants implements OnModuleInit, OnModuleDestroy {
  private readonly renewal = new PeriodicTask('Reading webhooks', RENEW_EVERY_MS, () =>
    this.read(),
  );
  private oldest = new Map<string, Oldest>();
  private askedAt = -Infinity;

  constructor(private readonly webhooks: WebhooksRepository) {}

  async onModuleInit(): Promise<void> {
    await this.read();
    this.renewal.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.renewal.stop();
  }

  /** As of the last reading. */
  get anyHasWebhooks(): boolean {
    return this.oldest.size > 0;
  }

  mayHaveWebhooks(tenantId: string): boolean {
    return this.oldest.has(tenantId) || performance.now() - this.askedAt >= LEASE_MS;
  }

  /**
   * After the commit of a new webhook, waits until no replica can think that its tenant has none.
   * If another has been there for a whole lease, none can.
   */
  async untilKnownToAll(tenantId: string): Promise<void> {
    const committedAt = performance.now();
    const oldest = await this.read().then(
      () => this.oldest.get(tenantId),
      () => undefined,
    );
    const endsAt = Math.min(oldest?.seenAt ?? committedAt, committedAt) + LEASE_MS;
    while (performance.now() < endsAt) await sleep(endsAt - performance.now());
  }

  private async read(): Promise<void> {
    const askedAt = performance.now();
    const rows = await this.webhooks.oldestOfEachTenant();
    if (askedAt < this.askedAt) return;
    const seenAt = performance.now();
    this.askedAt = askedAt;
    this.oldest = new Map(
      rows.map(({ tenant_id, id }) => {
        const known = this.oldest.get(tenant_id);
        return [tenant_id, known?.id === id ? known : { id, seenAt }];
      }),
    );
  }
}
