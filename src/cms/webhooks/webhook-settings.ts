import type { WebhookEvent } from '../../shared/webhook-events.js';
import { changesOf } from '../platform/events/changes.js';
import type { Changes } from '../platform/events/write-events.js';
import type { WebhookDto, WebhookHealthDto } from './webhook.dto.js';
import type { WebhookRow } from './webhooks.repository.js';

const NAMES = ['name', 'url', 'events', 'schemas', 'enabled'] as const;
const IDLE: WebhookHealthDto = { status: 'idle', pending: 0, dead: 0, error: null };

/** What an admin sets. */
export type Settings = Pick<WebhookDto, (typeof NAMES)[number]>;

export function columnsOf(settings: Settings): Pick<WebhookRow, keyof Settings> {
  const { name, url, events, schemas, enabled } = settings;
  const lists = { events: JSON.stringify(events), schemas: JSON.stringify(schemas) };
  return { name, url, ...lists, enabled: enabled ? 1 : 0 };
}

export function settingsOf(row: WebhookRow): Settings {
  const events = JSON.parse(row.events) as WebhookEvent[];
  const schemas = JSON.parse(row.schemas) as string[];
  return { name: row.name, url: row.url, events, schemas, enabled: row.enabled === 1 };
}

export function toWebhook(row: WebhookRow, typeNames: string[], health = IDLE): WebhookDto {
  const { id, created_at, updated_at } = row;
  const settings = settingsOf(row);
  const known = new Set(typeNames.map((name) => name.toLowerCase()));
  const unknown_schemas = settings.schemas.filter((name) => !known.has(name.toLowerCase()));
  return { id, ...settings, unknown_schemas, health, created_at, updated_at };
}

/** Of a URL, only the origin: its path is often a credential, and the audit log is for ever. */
export function changesBetween(before: Settings, after: Settings): Changes {
  const changes = changesOf(NAMES, before, after);
  const originOf = ({ url }: Settings): string => `${new URL(url).origin}/…`;
  return changes.url
    ? { ...changes, url: { from: originOf(before), to: originOf(after) } }
    : changes;
}
