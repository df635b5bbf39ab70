// Preloaded into a server, which then pauses itself at the point that a request's key starts with.
import { ActivityRecorder } from '../../dist/cms/idempotency-activity/activity.recorder.js';
import { DatabaseLedger } from '../../dist/cms/platform/database/database-ledger.js';
import { ReceiptPurger } from '../../dist/idempotency/core/receipt-purger.js';

// Both write every few seconds. A server that halted meanwhile would keep SQLite's write lock.
ActivityRecorder.prototype.flush = async () => {};
ReceiptPurger.prototype.start = () => {};

const halted = new Set();

function haltAt(point, { key }) {
  if (!key.startsWith(point) || halted.has(key)) return;
  halted.add(key);
  process.kill(process.pid, 'SIGSTOP');
}

const { find, insert } = DatabaseLedger.prototype;
Object.assign(DatabaseLedger.prototype, {
  async find(selector) {
    const receipts = await find.call(this, selector);
    haltAt('before-route', selector);
    return receipts;
  },
  async insert(receipt) {
    haltAt('before-receipt', receipt);
    if (!receipt.key.startsWith('before-commit')) return insert.call(this, receipt);
    // On PostgreSQL the receipt travels with the commit, unless it is in a savepoint.
    const inserted = await this.savepoint(() => insert.call(this, receipt));
    haltAt('before-commit', receipt);
    return inserted;
  },
});
