import { setTimeout as sleep } from 'node:timers/promises';
import { ReceiptLedger } from '../../src/idempotency/index.js';
import type {
  KeySelector,
  Receipt,
  ReceiptSelector,
  Transaction,
} from '../../src/idempotency/index.js';

interface Pending extends Transaction {
  open: boolean;
  /** By row; undefined is a deletion. */
  writes: Map<string, unknown>;
}

class LockTimeout extends Error {}

/** A small database in memory with row locks, and a ledger on it that has at most one flaw. */
export class FlawedLedger extends ReceiptLedger<Pending> {
  private readonly rows = new Map<string, any>();
  private readonly locks = new Map<string, Pending>();
  private newest?: Pending;

  constructor(private readonly flaw?: string) {
    super();
  }

  readonly probes = {
    write: async (id: string) => {
      if (this.flaw === 'host writes escape') return void this.rows.set(id, true);
      const writing = this.writing(async (own) => {
        const transaction = this.flaw === 'host writes join the newest' ? this.newest! : own;
        await this.lock(id, transaction).catch((cause) => {
          throw this.flaw === 'host errors are wrapped' ? new Error('failed', { cause }) : cause;
        });
        transaction.writes.set(id, true);
      });
      await (this.flaw === 'late host writes commit'
        ? writing.catch(() => this.rows.set(id, true))
        : writing);
    },
    exists: async (id: string) => (await this.visible()).has(id),
  };

  async insert(receipt: Receipt) {
    const name = this.nameOf(receipt);
    const inserting = this.writing(async (transaction) => {
      const taken = () => {
        const old = this.seenBy(transaction).get(name);
        return old && (isLive(old) || this.flaw === 'keeps expired receipts');
      };
      const takenBefore = taken();
      await this.lock(name, transaction);
      if (this.flaw === 'reads before it locks' ? takenBefore : taken()) {
        if (this.flaw !== 'overwrites') return false;
      }
      const payload =
        this.flaw === 'stores text' ? Buffer.from(String(receipt.payload)) : receipt.payload;
      transaction.writes.set(name, { ...receipt, payload });
      return true;
    });
    return this.flaw === 'late writes commit'
      ? inserting.catch(() => !!this.rows.set(name, receipt))
      : inserting;
  }

  async find(selector: ReceiptSelector) {
    const stepPrefix = this.flaw === 'finds no steps' ? undefined : selector.stepPrefix;
    const rows = await this.select({ ...selector, stepPrefix });
    return rows.filter((row) => isLive(row) || this.flaw === 'finds expired');
  }

  async delete(selector: KeySelector) {
    const userId = this.flaw === "deletes everyone's" ? undefined : selector.userId;
    const rows = await this.select({ ...selector, userId });
    await this.writing(({ writes }) => rows.map((row) => writes.set(this.nameOf(row), undefined)));
  }

  override async expire(selector: ReceiptSelector, expiresAt: Date) {
    if (this.flaw !== 'moves no expiry') await super.expire(selector, expiresAt);
  }

  async purge(limit: number) {
    if (this.flaw === 'always reports rows') return limit;
    const expired = [...this.rows].filter(([, row]) => row.key && !isLive(row));
    const purged = this.flaw === 'ignores the limit' ? expired : expired.slice(0, limit);
    for (const [name] of purged) this.rows.delete(name);
    return purged.length;
  }

  isLockTimeout(error: unknown) {
    if (this.flaw === 'all errors are time-outs') return true;
    return error instanceof LockTimeout && this.flaw !== 'no error is a time-out';
  }

  protected begin() {
    const saved = new Map<string, Map<string, unknown>>();
    const transaction: Pending = {
      open: true,
      writes: new Map(),
      savepoint: (name) => void saved.set(name, new Map(transaction.writes)),
      release: () => void (this.flaw === 'savepoints commit' && this.apply(transaction)),
      rollbackTo: async (name) => {
        if (this.flaw !== 'savepoints undo nothing') transaction.writes = saved.get(name)!;
      },
      commit: async () => {
        this.apply(transaction);
        transaction.open = false;
      },
      rollback: async () => {
        if (this.flaw === 'commits failed work') this.apply(transaction);
        transaction.open = false;
      },
    };
    return (this.newest = transaction);
  }

  private writing<T>(write: (transaction: Pending) => T | Promise<T>): Promise<T> {
    return this.join(write, () => this.transaction(() => this.writing(write)));
  }

  private nameOf({ tenantId, key, userId }: KeySelector) {
    return JSON.stringify([tenantId, this.flaw === 'folds case' ? key.toLowerCase() : key, userId]);
  }

  private async select({ tenantId, key, userId, stepPrefix }: ReceiptSelector): Promise<Receipt[]> {
    return [...(await this.visible()).values()].filter(
      (row) =>
        row.tenantId === tenantId &&
        row.key === key &&
        ((userId ?? row.userId) === row.userId ||
          (stepPrefix && row.userId.startsWith(stepPrefix))),
    );
  }

  private visible() {
    return this.join(
      (transaction) => this.seenBy(transaction),
      async () => this.seenBy(),
    );
  }

  private seenBy(transaction?: Pending) {
    return new Map(
      [...new Map([...this.rows, ...(transaction?.writes ?? [])])].filter(([, row]) => row),
    );
  }

  /** Waits a number of turns, not a time, so that a slow machine changes nothing. */
  private async lock(name: string, transaction: Pending) {
    for (
      let turns = 0;
      this.locks.get(name)?.open && this.locks.get(name) !== transaction;
      turns++
    ) {
      if (turns === 20)
        await (this.flaw === 'waits for ever' ? NEVER : Promise.reject(new LockTimeout()));
      await sleep(1);
    }
    this.locks.set(name, transaction);
  }

  private apply({ writes }: Pending) {
    for (const [name, row] of writes) {
      if (row) this.rows.set(name, row);
      else this.rows.delete(name);
    }
  }
}

const NEVER = new Promise<void>(() => undefined);
const isLive = (receipt: Receipt) => receipt.expiresAt.getTime() > Date.now();
