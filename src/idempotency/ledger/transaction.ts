/**
 * One transaction of a database, as a ledger's `begin()` gives it. Its methods are called one at a
 * time, and none is called after `commit` or `rollback`.
 */
export interface Transaction {
  savepoint(name: string): void | Promise<void>;
  /** Keeps what was written since the savepoint, and forgets the savepoint. */
  release(name: string): void | Promise<void>;
  /** Undoes what was written since the savepoint. If it rejects, the whole transaction fails. */
  rollbackTo(name: string): Promise<void>;
  /** Gives the connection back, also when it rejects. */
  commit(): Promise<void>;
  /** Gives the connection back. Never rejects: close a connection that can't roll back. */
  rollback(): Promise<void>;
  /** False if it has only read so far. Without this method, a transaction counts as having written. */
  hasWritten?(): Promise<boolean>;
}

/**
 * A ledger is set up wrongly, or code has used its transaction in a way that can't be made safe.
 * Trying again would not help, so the request gets a 500, and the message names the cure.
 */
export class LedgerError extends Error {
  override readonly name = 'LedgerError';
}
