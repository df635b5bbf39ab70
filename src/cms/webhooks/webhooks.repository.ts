import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery } from 'kysely';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';
import type { Flag } from '../platform/database/tables.js';
import type { Secrets } from './secrets.js';

export interface WebhookRow extends Secrets {
  id: string;
  tenant_id: string;
  name: string;
  url: string;
  /** A JSON array, as is `schemas`. */
  events: string;
  schemas: string;
  enabled: Flag;
  created_at: string;
  updated_at: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    webhooks: WebhookRow;
  }
}

export type WebhookKey = Pick<WebhookRow, 'tenant_id' | 'id'>;

export interface Subscription extends Pick<WebhookRow, 'id' | 'events' | 'schemas'> {
  /** Of its parked deliveries. Null if it has none. */
  last_turn: number | null;
}

const LAST_TURN = sql<number | null>`(select turn from webhook_deliveries
  where webhook_id = webhooks.id and turn is not null order by turn desc limit 1)`;

@Injectable()
export class WebhooksRepository {
  // Each write of a tenant that has webhooks makes this query.
  private readonly enabledOf: (values: { tenantId: string }) => CompiledQuery<Subscription>;

  constructor(private readonly database: Database) {
    this.enabledOf = precompile(({ tenantId }: { tenantId: string }) =>
      database.query
        .selectFrom('webhooks')
        .select(['id', 'events', 'schemas', LAST_TURN.as('last_turn')])
        .where((row) => row.and({ tenant_id: tenantId, enabled: 1 })),
    );
  }

  async subscriptions(tenantId: string): Promise<Subscription[]> {
    return (await this.database.execute(this.enabledOf({ tenantId }))).rows;
  }

  /** Of every tenant that has any. */
  oldestOfEachTenant(): Promise<WebhookKey[]> {
    return this.database.query
      .selectFrom('webhooks')
      .select(({ fn }) => ['tenant_id', fn.min('id').as('id')])
      .groupBy('tenant_id')
      .execute();
  }

  ofAllTenants(): Promise<WebhookKey[]> {
    return this.database.query.selectFrom('webhooks').select(['tenant_id', 'id']).execute();
  }

  /** Of all tenants, those that are enabled. */
  withParkedDeliveries(): Promise<WebhookKey[]> {
    const all = this.database.query.selectFrom('webhooks').select(['tenant_id', 'id']);
    return all.where('enabled', '=', 1).where(LAST_TURN, 'is not', null).execute();
  }

  list(tenantId: string): Promise<WebhookRow[]> {
    const all = this.database.query.selectFrom('webhooks').selectAll();
    return all.where('tenant_id', '=', tenantId).orderBy('id', 'desc').execute();
  }

  find(key: WebhookKey): Promise<WebhookRow | undefined> {
    const all = this.database.query.selectFrom('webhooks').selectAll();
    return all.where((row) => row.and(key)).executeTakeFirst();
  }

  async insert(row: WebhookRow): Promise<void> {
    await this.database.query.insertInto('webhooks').values(row).execute();
  }

  async update(id: string, change: Partial<WebhookRow>): Promise<void> {
    await this.database.query.updateTable('webhooks').set(change).where('id', '=', id).execute();
  }

  async delete(id: string): Promise<void> {
    await this.database.query.deleteFrom('webhooks').where('id', '=', id).execute();
  }
}
