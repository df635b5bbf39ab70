import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery } from 'kysely';
import type { WebhookEvent } from '../../shared/webhook-events.js';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';
import { now, type Flag } from '../platform/database/tables.js';
import { Sealer } from '../platform/secrets/sealer.js';
import { tenantLock } from '../tenants/tenant-lock.js';
import type { Secrets } from './secrets.js';
import type { WebhookDto } from './webhook.dto.js';

export const SETTINGS = ['name', 'url', 'events', 'schemas', 'include_private', 'enabled'] as const;
export const SEALED_COLUMNS = ['url', 'secret', 'retired_secrets'] as const;

export const UNREADABLE =
  'the secret that sealed this webhook is missing from IDEMPOTENCY_SECRETS: ' +
  'put it back, or set the URL again and rotate the secret';

interface WebhookRow {
  id: string;
  tenant_id: string;
  name: string;
  url: string;
  /** A JSON array, as are `schemas` and `retired_secrets`. */
  events: string;
  schemas: string;
  include_private: Flag;
  enabled: Flag;
  secret: string;
  retired_secrets: string;
  created_at: string;
  updated_at: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    webhooks: WebhookRow;
  }
}

/** What an admin sets. */
export type Settings = Pick<WebhookDto, (typeof SETTINGS)[number]>;
export type WebhookKey = Pick<WebhookRow, 'tenant_id' | 'id'>;
export type SealedTarget = Pick<WebhookRow, (typeof SEALED_COLUMNS)[number]>;

/** Where a request goes, and what signs it. If they don't open, `url` is empty and `secrets` absent. */
export interface Target {
  readonly url: string;
  readonly secrets?: Secrets;
}

export type Webhook = WebhookKey &
  Settings &
  Target &
  Pick<WebhookRow, 'created_at' | 'updated_at'>;

/** An enabled webhook, as it is stored. */
export interface Subscription extends Pick<
  WebhookRow,
  'id' | 'tenant_id' | 'url' | 'events' | 'schemas' | 'include_private'
> {
  /** Of its queued deliveries. Null if it has none. */
  last_turn: number | null;
}

const LAST_TURN = sql<number | null>`(select turn from webhook_deliveries
  where webhook_id = webhooks.id and turn is not null order by turn desc limit 1)`;

@Injectable()
export class WebhooksRepository {
  // Each write of a tenant that has webhooks makes this query.
  private readonly enabledOf: (values: { tenantId: string }) => CompiledQuery<Subscription>;

  constructor(
    private readonly database: Database,
    private readonly sealer: Sealer,
  ) {
    this.enabledOf = precompile(({ tenantId }: { tenantId: string }) =>
      database.query
        .selectFrom('webhooks')
        .select(['id', 'tenant_id', 'url', 'events', 'schemas', 'include_private'])
        .select(LAST_TURN.as('last_turn'))
        .where((row) => row.and({ tenant_id: tenantId, enabled: 1 })),
    );
  }

  /** Until the transaction ends, nobody else changes the tenant's webhooks or deletes the tenant. */
  async lock(tenantId: string): Promise<void> {
    await this.database.lock(tenantLock(tenantId), 'shared');
    await this.database.lock(`webhooks/${tenantId}`);
  }

  async subscriptions(tenantId: string): Promise<Subscription[]> {
    return (await this.database.execute(this.enabledOf({ tenantId }))).rows;
  }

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

  async tenantsWithQueuedDeliveries(): Promise<string[]> {
    const all = this.database.query.selectFrom('webhooks').select('tenant_id').distinct();
    const rows = await all.where('enabled', '=', 1).where(LAST_TURN, 'is not', null).execute();
    return rows.map(({ tenant_id }) => tenant_id);
  }

  async list(tenantId: string): Promise<Webhook[]> {
    const all = this.database.query.selectFrom('webhooks').selectAll();
    const rows = await all.where('tenant_id', '=', tenantId).orderBy('id', 'desc').execute();
    return rows.map((row) => this.toWebhook(row));
  }

  async find(key: WebhookKey): Promise<Webhook | undefined> {
    const all = this.database.query.selectFrom('webhooks').selectAll();
    const row = await all.where((each) => each.and(key)).executeTakeFirst();
    return row && this.toWebhook(row);
  }

  async insert(webhook: Required<Webhook>): Promise<void> {
    const { id, tenant_id, url, secrets, created_at, updated_at } = webhook;
    const sealed = { url: this.sealer.seal(url, id), ...this.secretColumns(id, secrets) };
    const row = { id, tenant_id, ...plainColumns(webhook), ...sealed, created_at, updated_at };
    await this.database.query.insertInto('webhooks').values(row).execute();
  }

  /** A URL that stays is not sealed again: it may not open here, and it names its request limit. */
  update({ id, url }: Webhook, settings: Settings): Promise<void> {
    const moved = settings.url !== url && { url: this.sealer.seal(settings.url, id) };
    return this.set(id, { ...plainColumns(settings), ...moved });
  }

  setSecrets(id: string, secrets: Secrets): Promise<void> {
    return this.set(id, this.secretColumns(id, secrets));
  }

  async delete(id: string): Promise<void> {
    await this.database.query.deleteFrom('webhooks').where('id', '=', id).execute();
  }

  openTarget(id: string, sealed: SealedTarget): Target {
    const [url = '', current, retired] = SEALED_COLUMNS.map((column) =>
      this.sealer.open(sealed[column], id),
    );
    if (!current || !retired) return { url };
    return { url, secrets: { current, retired: JSON.parse(retired) as Secrets['retired'] } };
  }

  private async set(id: string, columns: Partial<WebhookRow>): Promise<void> {
    const webhook = this.database.query.updateTable('webhooks').where('id', '=', id);
    await webhook.set({ ...columns, updated_at: now() }).execute();
  }

  private secretColumns(id: string, { current, retired }: Secrets): Omit<SealedTarget, 'url'> {
    return {
      secret: this.sealer.seal(current, id),
      retired_secrets: this.sealer.seal(JSON.stringify(retired), id),
    };
  }

  private toWebhook(row: WebhookRow): Webhook {
    const { id, tenant_id, name, created_at, updated_at } = row;
    return {
      id,
      tenant_id,
      name,
      ...this.openTarget(id, row),
      events: JSON.parse(row.events) as WebhookEvent[],
      schemas: JSON.parse(row.schemas) as string[],
      include_private: row.include_private === 1,
      enabled: row.enabled === 1,
      created_at,
      updated_at,
    };
  }
}

function plainColumns(settings: Settings): Pick<WebhookRow, Exclude<keyof Settings, 'url'>> {
  return {
    name: settings.name,
    events: JSON.stringify(settings.events),
    schemas: JSON.stringify(settings.schemas),
    include_private: settings.include_private ? 1 : 0,
    enabled: settings.enabled ? 1 : 0,
  };
}
