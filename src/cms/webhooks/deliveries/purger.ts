import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { sql } from 'kysely';
import { v7 } from 'uuid';
import { inBatches } from '../../entries/storage/batches.js';
import { Database } from '../../platform/database/database.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { WebhooksRepository, type WebhookKey } from '../webhooks.repository.js';
import { DeliveriesRepository } from './deliveries.repository.js';

const KEEP_DELIVERED_MS = 7 * 86_400_000;
const PURGE_EVERY_MS = 600_000;
/** Small enough that no request waits long for SQLite's writer. */
const ROWS_A_DELETE = 500;
/** Each search reads both tables, so it brings many ids. */
const PAYLOADS_A_SEARCH = 50_000;

/** Deletes old deliveries, and the payloads that no delivery needs. */
@Injectable()
export class Purger implements OnModuleInit, OnModuleDestroy {
  private readonly task = new PeriodicTask('Purging deliveries', PURGE_EVERY_MS, async () => {
    for (const webhook of await this.webhooks.ofAllTenants()) await this.purgeDelivered(webhook);
    await this.purgeOrphans();
    await this.purgePayloads();
  });

  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksRepository,
    private readonly deliveries: DeliveriesRepository,
  ) {}

  onModuleInit(): void {
    this.task.start();
    void this.task.run();
  }

  onModuleDestroy(): Promise<void> {
    return this.task.stop();
  }

  private async purgeDelivered({ tenant_id, id: webhook_id }: WebhookKey): Promise<void> {
    const { query } = this.database;
    const old = query
      .selectFrom('webhook_deliveries')
      .select('id')
      .where((row) => row.and({ webhook_id, state: 'delivered' }))
      .where('id', '<', v7({ msecs: Date.now() - KEEP_DELIVERED_MS }))
      .limit(ROWS_A_DELETE);
    const removal = query
      .deleteFrom('webhook_deliveries')
      .where((row) => row.and({ tenant_id, webhook_id, state: 'delivered' }))
      .where('id', 'in', old);
    while (await old.executeTakeFirst()) await removal.execute();
  }

  /** A write may queue a delivery while its webhook is being deleted. */
  private async purgeOrphans(): Promise<void> {
    const { query } = this.database;
    const orphans = query
      .selectFrom('webhook_deliveries')
      .select(['tenant_id', 'webhook_id'])
      .distinct()
      .where('webhook_id', 'not in', query.selectFrom('webhooks').select('id'));
    for (const key of await this.database.scan(() => orphans.execute())) {
      await this.deliveries.delete(key);
    }
  }

  private async purgePayloads(): Promise<void> {
    const { query } = this.database;
    const unusedIds = query
      .selectFrom('webhook_payloads')
      .select('id')
      .except(query.selectFrom('webhook_deliveries').select('payload_id as id'));
    const unused = query
      .selectFrom('webhook_payloads')
      .select(['tenant_id', 'id', sql<number>`octet_length(body)`.as('bytes')])
      .where('id', 'in', unusedIds)
      .limit(PAYLOADS_A_SEARCH);
    const rows = await this.database.scan(() => unused.execute());
    for (const batch of inBatches(rows, ({ bytes }) => bytes)) {
      const tenants = [...new Set(batch.map(({ tenant_id }) => tenant_id))];
      const ids = batch.map(({ id }) => id);
      const ofTenants = query.deleteFrom('webhook_payloads').where('tenant_id', 'in', tenants);
      await ofTenants.where('id', 'in', ids).execute();
    }
    if (rows.length === PAYLOADS_A_SEARCH) await this.purgePayloads();
  }
}
