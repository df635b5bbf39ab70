// Preloaded into the servers of the control run. The product has no setting that does this.
import { DatabaseLedger } from '../../dist/cms/platform/database/database-ledger.js';

// Receipts are neither written nor found, so only the store keeps a key from running again.
DatabaseLedger.prototype.insert = async () => true;
DatabaseLedger.prototype.find = async () => [];
