export { PgLedgerError } from './errors.js';
export type { PgLedgerOptions } from './options.js';
export { PgLedger } from './pg-ledger.js';
