import type { Receipt } from '../ledger/receipt-ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { DeadRow, NewMessage } from '../ports/outbox-table.js';

/** A message or unfinished work, with the columns that it has in SQL. */
export interface MessageRow extends Omit<NewMessage, 'at'> {
  readonly notBefore: number;
  /** `Infinity` once it has been parked. */
  dueAt: number;
  attempt: number;
  lapses: number;
  owner?: string;
  error?: string;
}

export interface Tables {
  receipts: Receipt[];
  /** In the order of their commits. */
  messages: MessageRow[];
  /** The latest to die comes first. */
  dead: DeadRow[];
}

/** Reads or changes the tables. One that gives a boolean is a fence: see {@link MemoryTransaction}. */
export type Query<R> = (tables: Tables) => R;

/** How a table in memory reaches its rows: in the current transaction, if there is one. */
export interface MemoryDatabase {
  now(): number;
  read<R>(query: Query<R>): Promise<R>;
  write<R>(query: Query<R>): Promise<R>;
}

/** Another transaction has committed something that changes what a fence of this one gave. */
export class WriteConflict extends Error {}

/**
 * A list of writes, which each query and the commit apply to a copy of what has committed by then.
 * So it takes no locks, and of two transactions that want one row, the second to commit fails.
 */
export class MemoryTransaction implements Transaction {
  private readonly writes: { query: Query<unknown>; result: unknown }[] = [];
  private readonly savepoints = new Map<string, number>();

  constructor(private readonly committed: Tables) {}

  read<R>(query: Query<R>): R {
    return query(this.view());
  }

  write<R>(query: Query<R>): R {
    const result = this.read(query);
    this.writes.push({ query, result });
    return result;
  }

  savepoint(name: string): void {
    this.savepoints.set(name, this.writes.length);
  }

  release(name: string): void {
    this.savepoints.delete(name);
  }

  rollbackTo(name: string): Promise<void> {
    this.writes.splice(this.savepoints.get(name) ?? 0);
    return Promise.resolve();
  }

  commit(): Promise<void> {
    return Promise.resolve().then(() => void Object.assign(this.committed, this.view()));
  }

  rollback(): Promise<void> {
    return Promise.resolve();
  }

  hasWritten(): Promise<boolean> {
    return Promise.resolve(this.writes.length > 0);
  }

  private view(): Tables {
    const { receipts, messages, dead } = this.committed;
    const tables = {
      receipts: [...receipts],
      messages: messages.map((row) => ({ ...row })),
      dead: [...dead],
    };
    for (const { query, result } of this.writes) {
      const again = query(tables);
      if (typeof result === 'boolean' && again !== result) {
        throw new WriteConflict('Another transaction has changed the same row');
      }
    }
    return tables;
  }
}
