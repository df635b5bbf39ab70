import { ConflictException, Injectable, Logger, NotFoundException } from '@nestjs/common';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { Database, type TransactionOptions } from '../platform/database/database.js';
import { newId, now } from '../platform/database/tables.js';
import {
  changesOf,
  WriteEvents,
  type Actor,
  type Changes,
} from '../platform/events/write-events.js';
import { Sealer } from '../platform/secrets/sealer.js';
import { DeliveriesRepository } from './deliveries/deliveries.repository.js';
import { Dispatcher } from './deliveries/dispatcher.js';
import { Health } from './deliveries/health.js';
import { nextSecrets } from './secrets.js';
import { Destinations } from './sending/destinations.js';
import { Sender } from './sending/sender.js';
import { SubscribedTenants } from './subscribed-tenants.js';
import type { CreatedWebhookDto, CreateWebhookDto, RotatedSecretDto } from './webhook.dto.js';
import type { UpdateWebhookDto, WebhookDto, WebhookTestDto } from './webhook.dto.js';
import type { WebhookHealthDto } from './webhook.dto.js';
import type { WebhookAction } from './webhook.events.js';
import { SETTINGS, UNREADABLE, WebhooksRepository } from './webhooks.repository.js';
import type { Settings, Webhook, WebhookKey } from './webhooks.repository.js';

const MAX_WEBHOOKS = 100;
const IDLE: WebhookHealthDto = { status: 'idle', pending: 0, dead: 0, error: null };

@Injectable()
export class WebhooksService {
  private readonly logger = new Logger('Webhooks');

  constructor(
    private readonly database: Database,
    private readonly webhooks: WebhooksRepository,
    private readonly types: ContentTypeRepository,
    private readonly tenants: SubscribedTenants,
    private readonly deliveries: DeliveriesRepository,
    private readonly dispatcher: Dispatcher,
    private readonly health: Health,
    private readonly destinations: Destinations,
    private readonly sender: Sender,
    private readonly sealer: Sealer,
    private readonly events: WriteEvents,
  ) {}

  async list(context: CallerContext): Promise<WebhookDto[]> {
    const webhooks = await this.webhooks.list(context.tenantId);
    const health = await this.health.of(webhooks.map(({ id }) => id));
    const typeNames = await this.types.names(context.tenantId);
    return webhooks.map((webhook) => toDto(webhook, typeNames, health.get(webhook.id)));
  }

  async get(context: CallerContext, id: string): Promise<WebhookDto> {
    const webhook = await this.find(context, id);
    const typeNames = await this.types.names(context.tenantId);
    return toDto(webhook, typeNames, (await this.health.of([id])).get(id));
  }

  async find({ tenantId }: CallerContext, id: string): Promise<Webhook> {
    const webhook = await this.webhooks.find({ tenant_id: tenantId, id });
    if (!webhook) throw new NotFoundException('webhook not found');
    return webhook;
  }

  async create(context: CallerContext, wanted: CreateWebhookDto): Promise<CreatedWebhookDto> {
    const { tenantId } = context;
    const url = await this.destinations.checked(wanted.url);
    const typeNames = await this.types.names(tenantId);
    const createdAt = now();
    const webhook = {
      id: newId(),
      tenant_id: tenantId,
      name: wanted.name,
      url,
      events: wanted.events,
      schemas: wanted.schemas ?? [],
      include_private: wanted.include_private ?? false,
      enabled: wanted.enabled ?? true,
      secrets: nextSecrets(),
      created_at: createdAt,
      updated_at: createdAt,
    };
    await this.database.transaction(async () => {
      await this.webhooks.lock(tenantId);
      if ((await this.webhooks.list(tenantId)).length >= MAX_WEBHOOKS) {
        throw new ConflictException(
          `a tenant has at most ${MAX_WEBHOOKS} webhooks: delete one first`,
        );
      }
      await this.webhooks.insert(webhook);
      await this.announce('webhook.create', context, webhook);
      this.database.afterCommit(() => this.tenants.untilKnownToAll(tenantId));
    });
    return Object.assign(toDto(webhook, typeNames), { secret: webhook.secrets.current });
  }

  async update(context: CallerContext, id: string, change: UpdateWebhookDto): Promise<WebhookDto> {
    // A URL that stays is not checked again, or a webhook that has gone bad couldn't be disabled.
    const { url: present } = await this.find(context, id);
    const isNew = change.url !== undefined && change.url !== present;
    const url = isNew ? await this.destinations.checked(change.url ?? '') : undefined;
    const apply = async (before: Webhook): Promise<void> => {
      const after: Settings = {
        name: change.name ?? before.name,
        url: url ?? before.url,
        events: change.events ?? before.events,
        schemas: change.schemas ?? before.schemas,
        include_private: change.include_private ?? before.include_private,
        enabled: change.enabled ?? before.enabled,
      };
      const changes = this.auditedChanges(before, after);
      await this.webhooks.update(before, after);
      await this.announce('webhook.update', context, { id, name: after.name }, changes);
      if (after.enabled && (changes.url ?? changes.enabled)) await this.dispatcher.sendNow(before);
    };
    await this.withLock(context, id, apply, { slow: true });
    return this.get(context, id);
  }

  /** For a subscriber that answered 410 at `url`. The audit log names the webhook as the actor. */
  disable(key: WebhookKey, url: string): Promise<void> {
    return this.database.transaction(async () => {
      await this.webhooks.lock(key.tenant_id);
      const webhook = await this.webhooks.find(key);
      if (!webhook?.enabled || webhook.url !== url) return;
      await this.webhooks.update(webhook, { ...webhook, enabled: false });
      const actor = { tenantId: key.tenant_id, userId: key.id, name: webhook.name };
      await this.announce('webhook.update', actor, webhook, { enabled: { from: true, to: false } });
      this.logger.warn(`Webhook ${key.id} is disabled, since its subscriber answered 410`);
    });
  }

  delete(context: CallerContext, id: string): Promise<void> {
    const remove = async (webhook: Webhook): Promise<void> => {
      // Its messages then find nothing to send, and leave the outbox.
      await this.dispatcher.sendNow(webhook);
      await this.deliveries.delete({ tenant_id: webhook.tenant_id, webhook_id: id });
      await this.webhooks.delete(id);
      await this.announce('webhook.delete', context, webhook);
    };
    return this.withLock(context, id, remove, { slow: true });
  }

  rotateSecret(context: CallerContext, id: string): Promise<RotatedSecretDto> {
    return this.withLock(context, id, async (webhook) => {
      const secrets = nextSecrets(webhook.secrets);
      await this.webhooks.setSecrets(id, secrets);
      await this.announce('webhook.rotate_secret', context, webhook);
      return { new_secret: secrets.current };
    });
  }

  async test(context: CallerContext, webhookId: string): Promise<WebhookTestDto> {
    const target = await this.find(context, webhookId);
    const id = newId();
    const nothing = { schema: null, entry_id: null, data: null, old_data: null };
    const body = JSON.stringify({ id, event: 'test', ...nothing, timestamp: now() });
    const { status, error } = await this.sender.send(target, id, Buffer.from(body));
    const message = error ?? `the subscriber answered ${String(status)}`;
    return { success: error === null, status_code: status, message };
  }

  /** Runs `work` in a transaction in which nobody else changes the webhook. */
  withLock<T>(
    context: CallerContext,
    id: string,
    work: (webhook: Webhook) => Promise<T>,
    options?: TransactionOptions,
  ): Promise<T> {
    return this.database.transaction(async () => {
      await this.webhooks.lock(context.tenantId);
      return work(await this.find(context, id));
    }, options);
  }

  announce(
    action: WebhookAction,
    actor: Actor,
    { id, name }: Pick<Webhook, 'id' | 'name'>,
    changes?: Changes,
  ): Promise<void> {
    return this.events.emit({ action, actor, ids: [id], names: [name], changes });
  }

  /** The audit log is kept for ever, so it gets only a URL's origin, and that sealed. */
  private auditedChanges(before: Webhook, after: Settings): Changes {
    const changes = changesOf<Settings>(SETTINGS, before, after);
    if (!changes.url) return changes;
    const [from, to] = [before, after].map(({ url }) =>
      this.sealer.seal(url && `${new URL(url).origin}/…`, before.id),
    );
    return { ...changes, url: { from, to } };
  }
}

function toDto(webhook: Webhook, typeNames: string[], health = IDLE): WebhookDto {
  const { id, name, url, events, schemas, include_private, enabled } = webhook;
  const { pending, dead } = health;
  const known = new Set(typeNames.map((type) => type.toLowerCase()));
  return {
    id,
    name,
    url,
    events,
    schemas,
    unknown_schemas: schemas.filter((type) => !known.has(type.toLowerCase())),
    include_private,
    enabled,
    health:
      url && webhook.secrets ? health : { status: 'failing', pending, dead, error: UNREADABLE },
    created_at: webhook.created_at,
    updated_at: webhook.updated_at,
  };
}
