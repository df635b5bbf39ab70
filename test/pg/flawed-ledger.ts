import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KeySelector, Receipt, ReceiptLedger } from '../../src/idempotency/index.js';

interface Transaction {
  open: boolean;
  /** By row; undefined is a deletion. */
  writes: Map<string, unknown>;
  readonly end: Promise<void>;
}

interface Scope {
  readonly transaction: Transaction;
  lastSavepoint: Promise<unknown>;
}

class LockTimeout extends Error {}

/** A small database in memory with row locks, and a ledger on it that has at most one flaw. */
export class FlawedLedger implements ReceiptLedger {
  private readonly rows = new Map<string, any>();
  private readonly locks = new Map<string, Transaction>();
  private readonly current = new AsyncLocalStorage<Scope>();
  private newest?: Transaction;

  constructor(private readonly flaw?: string) {}

  readonly probes = {
    write: async (id: string) => {
      const own = this.current.getStore()!.transaction;
      if (this.flaw === 'host writes escape') return void this.rows.set(id, true);
      if (this.flaw === 'late host writes commit' && !own.open) return void this.rows.set(id, true);
      const transaction = this.flaw === 'host writes join the newest' ? this.newest! : own;
      await this.lock(id, transaction).catch((cause) => {
        throw this.flaw === 'host errors are wrapped' ? new Error('failed', { cause }) : cause;
      });
      transaction.writes.set(id, true);
    },
    exists: async (id: string) => this.visible().has(id),
  };

  async transaction<T>(work: () => Promise<T>) {
    let ended!: (outcome?: Promise<void>) => void;
    const end = new Promise<void>((resolve) => (ended = resolve));
    const transaction = (this.newest = { open: true, writes: new Map(), end });
    try {
      const result = await this.current.run(
        { transaction, lastSavepoint: Promise.resolve() },
        work,
      );
      this.apply(transaction);
      return result;
    } catch (error) {
      if (this.flaw === 'commits failed work') this.apply(transaction);
      if (this.flaw === 'the end rejects') ended(Promise.reject(error));
      throw this.flaw === 'wraps errors' ? new Error('rolled back') : error;
    } finally {
      transaction.open = false;
      end.catch(() => undefined);
      ended();
    }
  }

  savepoint<T>(work: () => Promise<T>) {
    const scope = this.current.getStore()!;
    const { transaction } = scope;
    const run = async () => {
      const before = new Map(transaction.writes);
      try {
        const result = await this.current.run(
          { transaction, lastSavepoint: Promise.resolve() },
          work,
        );
        if (this.flaw === 'savepoints commit') this.apply(transaction);
        return result;
      } catch (error) {
        if (this.flaw !== 'savepoints undo nothing') transaction.writes = before;
        throw error;
      }
    };
    if (this.flaw === 'savepoints interleave') return run();
    return (scope.lastSavepoint = scope.lastSavepoint.then(run, run));
  }

  transactionEnd() {
    const end = this.current.getStore()?.transaction.end;
    if (this.flaw === 'the end is a new promise') return end?.then();
    if (this.flaw === 'the end never comes') return end && NEVER;
    return this.flaw === 'the end comes at once' ? end && ALREADY : end;
  }

  async insert(receipt: Receipt) {
    const { transaction } = this.current.getStore()!;
    const name = this.nameOf(receipt);
    if (this.flaw === 'late writes commit' && !transaction.open)
      return !!this.rows.set(name, receipt);
    const taken = () => {
      const old = this.visible().get(name);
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
  }

  async find(selector: KeySelector) {
    return this.select(selector).filter((row) => isLive(row) || this.flaw === 'finds expired');
  }

  async delete(selector: KeySelector) {
    const userId = this.flaw === "deletes everyone's" ? undefined : selector.userId;
    const { writes } = this.current.getStore()!.transaction;
    for (const row of this.select({ ...selector, userId })) writes.set(this.nameOf(row), undefined);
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

  private nameOf({ tenantId, key, userId }: KeySelector) {
    return JSON.stringify([tenantId, this.flaw === 'folds case' ? key.toLowerCase() : key, userId]);
  }

  private select({ tenantId, key, userId }: KeySelector): Receipt[] {
    return [...this.visible().values()].filter(
      (row) =>
        row.tenantId === tenantId && row.key === key && (userId ?? row.userId) === row.userId,
    );
  }

  private visible() {
    const own = this.current.getStore()?.transaction.writes ?? [];
    return new Map([...new Map([...this.rows, ...own])].filter(([, row]) => row));
  }

  /** Waits a number of turns, not a time, so that a slow machine changes nothing. */
  private async lock(name: string, transaction: Transaction) {
    if (!transaction.open) throw new Error('The transaction has ended');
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

  private apply({ writes }: Transaction) {
    for (const [name, row] of writes) {
      if (row) this.rows.set(name, row);
      else this.rows.delete(name);
    }
  }
}

const NEVER = new Promise<void>(() => undefined);
const ALREADY = Promise.resolve();
const isLive = (receipt: Receipt) => receipt.expiresAt.getTime() > Date.now();
