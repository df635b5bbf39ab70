export { LedgerError as PgLedgerError } from '../ledger/transaction.js';
export type { PgLedgerOptions } from '../ledger/postgres/options.js';
export { PgLedger } from '../ledger/postgres/pg-ledger.js';
