export type DatabaseFault =
  | 'unique'
  | 'foreign_key'
  | 'lock_timeout'
  | 'unavailable'
  | 'unstorable_text'
  | 'unencodable_text'
  | 'other';

/** A failed query, classified the same way on both engines. */
export class DatabaseError extends Error {
  override readonly name = 'DatabaseError';

  constructor(
    readonly fault: DatabaseFault,
    message: string,
    /** Of a unique violation: the index's name, or on SQLite `table.column, …` if it is plain. */
    readonly constraint?: string,
  ) {
    super(message);
  }
}

/** A query that never started, since its turn didn't come in time. */
export class QueueTimeout extends DatabaseError {
  constructor(
    fault: DatabaseFault,
    /** A name in docs/cms/configuration.md. */
    readonly limit: string,
  ) {
    super(fault, `timed out waiting for a turn (${limit})`);
  }
}

export function isDatabaseFault(error: unknown, fault: DatabaseFault): error is DatabaseError {
  return error instanceof DatabaseError && error.fault === fault;
}
