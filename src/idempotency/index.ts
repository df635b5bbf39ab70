export { IdempotencyModule } from './nest/idempotency.module.js';
export type { IdempotencyAuditEvent, IdempotencyOptions } from './settings/idempotency.options.js';
export { IdempotencySetupError } from './settings/setup.error.js';

export { IdempotencyKey, Idempotent, SkipIdempotency } from './nest/decorators.js';
export type { IdempotentOptions } from './settings/idempotent-options.js';
export { IdempotencyService } from './idempotency.service.js';
export type { CallOptions, RunResult, StepOptions } from './idempotency.service.js';
export { Workflow } from './workflows/workflow.decorator.js';
export type { WorkflowOptions } from './workflows/workflow.decorator.js';
export { PermanentError } from './transports/permanent-error.js';
export type { RunOptions } from './settings/run-options.js';
export type { Jsonified } from './core/json-value.js';
export { IdempotencyException } from './transports/idempotency.exception.js';
export type { RefusalCode } from './core/refusal.js';
export { idempotencyKeyOf } from './core/key.js';
export { skipIdempotencyFor } from './transports/http/http.transport.js';
export { hasSecretResponse } from './transports/marking.js';
export { IdempotencyAdminController } from './admin/admin.controller.js';
export * from './admin/answers.dto.js';
export { describeIdempotency } from './transports/http/openapi.js';

export { IdempotencyHealthIndicator } from './nest/idempotency.health.js';
export { IdempotencyEvents } from './nest/activity.js';
export type { IdempotencyEvent } from './core/events.js';

export { IDEMPOTENCY_SETTINGS } from './settings/catalog.js';
export { parseBoolean, parseDuration } from './settings/values.js';
export type { IdempotencySettings, LiveSettings, SettingDescription } from './settings/settings.js';

export { redisStore } from './stores/redis/host-store.js';
export { keysTableSql } from './ports/store-database.js';
export type { StoreDatabase } from './ports/store-database.js';
export { IdempotencyRedis } from './stores/store-choice.js';
export { IdempotencyStore } from './ports/idempotency-store.js';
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
} from './ports/idempotency-store.js';
export { ReceiptLedger } from './ledger/receipt-ledger.js';
export type {
  LedgerHost,
  Receipt,
  ReceiptSelector,
  ReceiptStamp,
} from './ledger/receipt-ledger.js';
export { LedgerError } from './ledger/transaction.js';
export type { Transaction } from './ledger/transaction.js';
export { SqlLedger } from './ledger/sql/sql-ledger.js';
export type { SqlLedgerOptions, StatementKind } from './ledger/sql/sql-ledger.js';
export type { SqlConnection, SqlTransaction } from './ledger/sql/sql-transaction.js';
export { EPOCH_MILLISECONDS } from './ledger/sql/sql.js';
export type { SqlDialect, SqlResult, SqlStatement } from './ledger/sql/sql.js';
export { POSTGRES } from './ledger/postgres/dialect.js';
export { outboxSchemaV1, outboxSchemaV2 } from './ledger/postgres/outbox-schema.js';
export { SQLITE } from './ledger/sqlite/dialect.js';
export { WorkTable } from './ports/work-table.js';
export type { NewWork, WorkCount, WorkQuery, WorkRow, WorkState } from './ports/work-table.js';
export type { Caller, KeySelector, RequestDigest, ScopedKey, StoredAnswer } from './ports/model.js';

export { Outbox } from './outbox/outbox.js';
export type { DeadMessage, OutboxAddOptions } from './outbox/outbox.js';
export { OutboxHandler, Postponed } from './outbox/outbox-handler.js';
export type { OutboxHandlerOptions, OutboxMessage } from './outbox/outbox-handler.js';
export { OutboxTable } from './ports/outbox-table.js';
export type {
  DeadQuery,
  DeadRow,
  LeasedMessage,
  MessageFilter,
  MessageLease,
  NewMessage,
  OutboxCounts,
  Settlement,
} from './ports/outbox-table.js';
