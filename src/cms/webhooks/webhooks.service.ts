import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database, type TransactionOptions } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import { WriteEvents, type Changes } from '../platform/events/write-events.js';
import { DeliveriesRepository } from './deliveries/deliveries.repository.js';
import { DeliveryQueue } from './deliveries/delivery-queue.js';
import { Health } from './deliveries/health.js';
import { firstSecrets, rotated } from './secrets.js';
import { Destinations } from './sending/destinations.js';
import { Sender } from './sending/sender.js';
import { SubscribedTenants } from './subscribed-tenants.js';
import { changesBetween, columnsOf, settingsOf, toWebhook } from './webhook-settings.js';
import type { Settings } from './webhook-settings.js';
import type { CreatedWebhookDto, CreateWebhookDto, RotatedSecretDto } from './webhook.dto.js';
import type { UpdateWebhookDto, WebhookDto, WebhookTestDto } from './webhook.dto.js';
import { lockWebhooks } from './webhooks-lock.js';
import { WebhooksRepository, type WebhookRow } from './webhooks.repository.js';

const MAX_WEBHOOKS = 100;

@Injectable()
export class WebhooksService {
  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksRepository,
    private readonly types: ContentTypeRepository,
    private readonly tenants: SubscribedTenants,
    private readonly deliveries: DeliveriesRepository,
    private readonly queue: DeliveryQueue,
    private readonly health: Health,
    private readonly destinations: Destinations,
    private readonly sender: Sender,
    private readonly events: WriteEvents,
  ) {}

  async list(context: CallerContext): Promise<WebhookDto[]> {
    const rows = await this.webhooks.list(context.tenantId);
    const health = await this.health.of(rows.map(({ id }) => id));
    const typeNames = await this.types.names(context.tenantId);
    return rows.map((row) => toWebhook(row, typeNames, health.get(row.id)));
  }

  async get(context: CallerContext, id: string): Promise<WebhookDto> {
    const row = await this.find(context, id);
    const typeNames = await this.types.names(context.tenantId);
    return toWebhook(row, typeNames, (await this.health.of([id])).get(id));
  }

  async find({ tenantId }: CallerContext, id: string): Promise<WebhookRow> {
    const row = await this.webhooks.find({ tenant_id: tenantId, id });
    if (!row) throw new NotFoundException('webhook not found');
    return row;
  }

  async create(context: CallerContext, wanted: CreateWebhookDto): Promise<CreatedWebhookDto> {
    const { tenantId } = context;
    const url = await this.destinations.checked(wanted.url);
    const typeNames = await this.types.names(tenantId);
    const createdAt = now();
    const row: WebhookRow = {
      id: newId(),
      tenant_id: tenantId,
      ...columnsOf({
        name: wanted.name,
        events: wanted.events,
        url,
        schemas: wanted.schemas ?? [],
        enabled: wanted.enabled ?? true,
      }),
      ...firstSecrets(),
      created_at: createdAt,
      updated_at: createdAt,
    };
    await this.locked(context, async () => {
      if ((await this.webhooks.list(tenantId)).length >= MAX_WEBHOOKS) {
        throw new ConflictException(
          `a tenant has at most ${MAX_WEBHOOKS} webhooks: delete one first`,
        );
      }
      await this.webhooks.insert(row);
      await this.announce('create', context, row);
      this.database.afterCommit(() => this.tenants.untilKnownToAll(tenantId));
    });
    return Object.assign(toWebhook(row, typeNames), { secret: row.secret });
  }

  async update(context: CallerContext, id: string, change: UpdateWebhookDto): Promise<WebhookDto> {
    // A URL that stays is not judged again, or a webhook that has gone bad couldn't be disabled.
    const { url: present } = await this.find(context, id);
    const isNew = change.url !== undefined && change.url !== present;
    const url = isNew ? await this.destinations.checked(change.url ?? '') : change.url;
    const apply = async (row: WebhookRow): Promise<void> => {
      const before = settingsOf(row);
      const after: Settings = {
        name: change.name ?? before.name,
        url: url ?? before.url,
        events: change.events ?? before.events,
        schemas: change.schemas ?? before.schemas,
        enabled: change.enabled ?? before.enabled,
      };
      const changes = changesBetween(before, after);
      await this.webhooks.update(id, { ...columnsOf(after), updated_at: now() });
      await this.announce('update', context, { id, name: after.name }, changes);
      if (after.enabled && ('url' in changes || 'enabled' in changes)) await this.queue.hasten(row);
    };
    await this.holding(context, id, apply, { slow: true });
    return this.get(context, id);
  }

  delete(context: CallerContext, id: string): Promise<void> {
    const remove = async (row: WebhookRow): Promise<void> => {
      // Its messages then find nothing to send, and leave the outbox.
      await this.queue.hasten(row);
      await this.deliveries.delete({ tenant_id: row.tenant_id, webhook_id: id });
      await this.webhooks.delete(id);
      await this.announce('delete', context, row);
    };
    return this.holding(context, id, remove, { slow: true });
  }

  rotateSecret(context: CallerContext, id: string): Promise<RotatedSecretDto> {
    return this.holding(context, id, async (row) => {
      const secrets = rotated(row);
      await this.webhooks.update(id, { ...secrets, updated_at: now() });
      await this.announce('rotate_secret', context, row);
      return { new_secret: secrets.secret };
    });
  }

  async test(context: CallerContext, webhookId: string): Promise<WebhookTestDto> {
    const target = await this.find(context, webhookId);
    const id = newId();
    const nothing = { schema: null, entry_id: null, data: null, old_data: null };
    const body = JSON.stringify({ id, event: 'test', ...nothing, timestamp: now() });
    const { status, error } = await this.sender.send(target, id, body);
    const message = error ?? `the subscriber answered ${String(status)}`;
    return { success: error === null, status_code: status, message };
  }

  /** Runs `work` in a transaction in which nobody else changes the webhook. */
  holding<T>(
    context: CallerContext,
    id: string,
    work: (row: WebhookRow) => Promise<T>,
    options?: TransactionOptions,
  ): Promise<T> {
    return this.locked(context, async () => work(await this.find(context, id)), options);
  }

  private locked<T>(
    { tenantId }: CallerContext,
    work: () => Promise<T>,
    options?: TransactionOptions,
  ): Promise<T> {
    return this.database.transaction(async () => {
      await lockWebhooks(this.database, tenantId);
      return work();
    }, options);
  }

  private announce(
    verb: 'create' | 'update' | 'delete' | 'rotate_secret',
    actor: CallerContext,
    { id, name }: Pick<WebhookRow, 'id' | 'name'>,
    changes?: Changes,
  ): Promise<void> {
    return this.events.emit({
      action: `webhook.${verb}`,
      actor,
      ids: [id],
      names: [name],
      changes,
    });
  }
}
