export { MongoLedger } from '../ledger/mongoose/mongo-ledger.js';
export type { MongoLedgerOptions } from '../ledger/mongoose/setup.js';
