import { PgLedgerError } from '../errors.js';

export function leftOpen(): PgLedgerError {
  return new PgLedgerError(
    'An inner transaction is still open. Commit it or roll it back before the work returns.',
  );
}

export function incomplete(): PgLedgerError {
  return new PgLedgerError(
    'Nothing was committed: an inner transaction rolled back, and undid writes that were made ' +
      "through the pool while it was open. Make those on that transaction's own client or after " +
      'it, or use ledger.transaction() in its place.',
  );
}

export function innerFailed(cause: unknown): PgLedgerError {
  return new PgLedgerError(
    'This query was not run: a statement has failed in an inner transaction that is still open. ' +
      'Roll that back first, or run the query in ledger.outside().',
    { cause },
  );
}
