export { MySqlLedger } from '../ledger/mysql/mysql-ledger.js';
export type { MySqlLedgerOptions } from '../ledger/mysql/options.js';
