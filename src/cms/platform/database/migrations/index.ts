import type { Migration } from '../migration.js';
import { tenants } from './tenants.migration.js';
import { access } from './access.migration.js';
import { settings } from './settings.migration.js';
import { receipts } from './receipts.migration.js';
import { auditLog } from './audit-log.migration.js';
import { content } from './content.migration.js';
import { idempotencyActivity } from './idempotency-activity.migration.js';
import { outbox } from './outbox.migration.js';
import { idempotencyKeys } from './idempotency-keys.migration.js';
import { media } from './media.migration.js';
import { apiKeyActions } from './api-key-actions.migration.js';
import { drafts } from './drafts.migration.js';
import { entryIndex } from './entry-index.migration.js';
import { sessions } from './sessions.migration.js';
import { auditNames } from './audit-names.migration.js';
import { requestCapture } from './request-capture.migration.js';
import { webhooks } from './webhooks.migration.js';
import { entriesByCreation } from './entries-by-creation.migration.js';
import { entryHistory } from './entry-history.migration.js';
import { webhookPayloads } from './webhook-payloads.migration.js';
import { cacheGenerations } from './cache-generations.migration.js';
import { mediaRedactions } from './media-redactions.migration.js';
import { searchWords } from './search-words.migration.js';
import { outboxTenants } from './outbox-tenants.migration.js';
import { mediaSizes } from './media-sizes.migration.js';
import { accessRules } from './access-rules.migration.js';
import { locales } from './locales.migration.js';
import { passwordLinks } from './password-links.migration.js';
import { components } from './components.migration.js';
import { publishedAt } from './published-at.migration.js';
import { imports } from './imports.migration.js';

/** Every migration, in the order in which they are applied. Add new ones at the end. */
export const MIGRATIONS: readonly Migration[] = [
  tenants,
  auditLog,
  access,
  settings,
  receipts,
  content,
  idempotencyActivity,
  outbox,
  idempotencyKeys,
  media,
  apiKeyActions,
  drafts,
  entryIndex,
  sessions,
  auditNames,
  requestCapture,
  webhooks,
  entriesByCreation,
  outboxTenants,
  entryHistory,
  webhookPayloads,
  cacheGenerations,
  mediaRedactions,
  searchWords,
  mediaSizes,
  accessRules,
  locales,
  passwordLinks,
  components,
  publishedAt,
  imports,
];
