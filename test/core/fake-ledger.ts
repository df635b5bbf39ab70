import { AsyncLocalStorage } from 'node:async_hooks';
import type { KeySelector, Receipt, ReceiptLedger } from '../../src/idempotency/index.js';

interface Pending {
  open: boolean;
  receipts: Receipt[];
  deleted: Receipt[];
  rows: string[];
}

export const LOCK_TIMEOUT = new Error('lock timeout');

const selects = ({ tenantId, key, userId }: KeySelector, receipt: Receipt) =>
  receipt.tenantId === tenantId &&
  receipt.key === key &&
  (userId === undefined || receipt.userId === userId) &&
  receipt.expiresAt.getTime() > Date.now();

/** A ledger with only the required members, for tests on a fake clock. Real ones have their own. */
export class FakeLedger implements ReceiptLedger {
  receipts: Receipt[] = [];
  /** What the work has committed. */
  rows: string[] = [];
  /** The calls that reject. `commit` rejects after it has taken effect. */
  readonly failing = new Map<'find' | 'insert' | 'commit', Error>();
  protected readonly pending = new AsyncLocalStorage<Pending>();

  write(row: string) {
    const pending = this.pending.getStore();
    if (pending && !pending.open) throw new Error('the transaction has ended');
    (pending?.rows ?? this.rows).push(row);
  }

  async transaction<T>(work: () => Promise<T>) {
    const pending: Pending = { open: true, receipts: [], deleted: [], rows: [] };
    const result = await this.pending.run(pending, work).finally(() => (pending.open = false));
    this.receipts = [...this.receipts, ...pending.receipts].filter(
      (receipt) => !pending.deleted.includes(receipt),
    );
    this.rows.push(...pending.rows);
    this.failIfTold('commit');
    return result;
  }

  async insert(receipt: Receipt) {
    this.failIfTold('insert');
    if (this.visible(receipt).length > 0) return false;
    this.pending.getStore()!.receipts.push(receipt);
    return true;
  }

  async find(selector: KeySelector) {
    this.failIfTold('find');
    return this.visible(selector);
  }

  async delete(selector: KeySelector) {
    this.pending.getStore()!.deleted.push(...this.visible(selector));
  }

  async purge() {
    return 0;
  }

  isLockTimeout(error: unknown) {
    return error === LOCK_TIMEOUT;
  }

  private visible(selector: KeySelector) {
    const pending = this.pending.getStore();
    const { receipts = [], deleted = [] } = pending?.open ? pending : ({} as Pending);
    return [...this.receipts, ...receipts].filter(
      (receipt) => selects(selector, receipt) && !deleted.includes(receipt),
    );
  }

  private failIfTold(call: 'find' | 'insert' | 'commit') {
    if (this.failing.has(call)) throw this.failing.get(call);
  }
}
