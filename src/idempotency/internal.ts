// What the CMS in this repository borrows so as not to write it twice. The package doesn't export it.
export { withTimeout } from './core/timeout.js';
export { outboxSchemaV1 } from './pg/outbox-schema.js';
export { PgOutboxTable } from './pg/pg-outbox-table.js';
export { OutboxHost, standaloneOutboxProviders } from './nest/outbox.providers.js';
