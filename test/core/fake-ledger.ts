import { ReceiptLedger } from '../../src/idempotency/index.js';
import type { KeySelector, Receipt, Transaction } from '../../src/idempotency/index.js';

type Write = { receipt?: Receipt; row?: string; savepoint?: string };
type Pending = Transaction & { writes: Write[] };

export const LOCK_TIMEOUT = new Error('lock timeout');

const selects = ({ tenantId, key, userId }: KeySelector, receipt: Receipt) =>
  receipt.tenantId === tenantId &&
  receipt.key === key &&
  (userId === undefined || receipt.userId === userId) &&
  receipt.expiresAt.getTime() > Date.now();

/** A ledger whose calls can be made to fail, for tests on a fake clock. */
export class FakeLedger extends ReceiptLedger<Pending> {
  receipts: Receipt[] = [];
  /** What the work has committed. */
  rows: string[] = [];
  /** The calls that reject. `commit` rejects after it has taken effect. */
  readonly failing = new Map<'find' | 'insert' | 'commit', Error>();

  write(row: string) {
    return this.join<unknown>(
      ({ writes }) => writes.push({ row }),
      async () => this.rows.push(row),
    );
  }

  async insert(receipt: Receipt) {
    this.failIfTold('insert');
    if ((await this.visible(receipt)).length > 0) return false;
    return this.join(
      ({ writes }) => writes.push({ receipt }) > 0,
      async () => this.receipts.push(receipt) > 0,
    );
  }

  async find(selector: KeySelector) {
    this.failIfTold('find');
    return this.visible(selector);
  }

  async delete(selector: KeySelector) {
    this.receipts = this.receipts.filter((receipt) => !selects(selector, receipt));
  }

  async purge() {
    return 0;
  }

  isLockTimeout(error: unknown) {
    return error === LOCK_TIMEOUT;
  }

  protected begin(): Pending {
    const writes: Write[] = [];
    return {
      writes,
      savepoint: (savepoint) => void writes.push({ savepoint }),
      release() {},
      rollbackTo: async (name) => void writes.splice(writes.findIndex((w) => w.savepoint === name)),
      rollback: async () => {},
      commit: async () => {
        this.receipts.push(...writes.flatMap(({ receipt }) => receipt ?? []));
        this.rows.push(...writes.flatMap(({ row }) => row ?? []));
        this.failIfTold('commit');
      },
    };
  }

  private async visible(selector: KeySelector) {
    const own = await this.join(
      ({ writes }) => writes.flatMap(({ receipt }) => receipt ?? []),
      async () => [],
    );
    return [...this.receipts, ...own].filter((receipt) => selects(selector, receipt));
  }

  private failIfTold(call: 'find' | 'insert' | 'commit') {
    if (this.failing.has(call)) throw this.failing.get(call);
  }
}
