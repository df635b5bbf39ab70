export { IdempotencyModule } from './idempotency.module.js';
export type { IdempotencyAuditEvent, IdempotencyOptions } from './idempotency.options.js';
export { IdempotencySetupError } from './setup.error.js';
export { IdempotencyKey, Idempotent, SkipIdempotency } from './http/decorators.js';
export type { IdempotentOptions } from './http/decorators.js';
export { IdempotencyException } from './http/idempotency.exception.js';
export type { RefusalCode } from './core/refusal.js';
export { describeIdempotency } from './http/openapi.js';
export { IdempotencyHealthIndicator } from './health/idempotency.health.js';
export { IdempotencyEvents } from './idempotency.events.js';
export type { IdempotencyEvent } from './core/events.js';
export { IDEMPOTENCY_SETTINGS } from './settings/catalog.js';
export { parseBoolean, parseDuration } from './settings/values.js';
export type { IdempotencySettings, LiveSettings, SettingDescription } from './settings/settings.js';
export { IdempotencyRedis } from './stores/idempotency-redis.js';
export { IdempotencyStore } from './stores/idempotency-store.js';
export type {
  Claim,
  ClaimRequest,
  Completion,
  KeyCounts,
  KeyPage,
  KeyRecord,
  KeySummary,
  ListQuery,
  StoreInfo,
} from './stores/idempotency-store.js';
export { ReceiptLedger } from './receipts/receipt-ledger.js';
export type { Receipt } from './receipts/receipt-ledger.js';
export type { Caller, KeySelector, RequestDigest, ScopedKey, StoredAnswer } from './core/model.js';
