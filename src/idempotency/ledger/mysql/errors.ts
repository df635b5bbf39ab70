import { hasCode } from '../driver-errors.js';

export const DUPLICATE_ENTRY = 1062;
export const NO_SUCH_TABLE = 1146;
export const TABLE_ACCESS_DENIED = 1142;
export const DEADLOCK = 1213;
export const NO_SUCH_SAVEPOINT = 1305;
export const READ_ONLY_TRANSACTION = 1792;
const RECORD_CHANGED = 1020;
const LOCK_WAIT_TIMEOUT = 1205;
const LOCK_TABLE_FULL = 1206;
const OPTION_PREVENTS_STATEMENT = 1290;
const READ_ONLY_MODE = 1836;
const LOCK_NOWAIT = 3572;

/** Whether a query lost to another transaction, so that trying again may succeed. */
export function isContention(error: unknown): boolean {
  return hasCode(error, LOCK_WAIT_TIMEOUT, LOCK_NOWAIT, DEADLOCK, RECORD_CHANGED);
}

/** Most errors undo only their statement. After these, InnoDB has rolled back the whole transaction. */
export function endsTransaction(error: unknown, rollsBackOnTimeout = false): boolean {
  if (rollsBackOnTimeout && isContention(error)) return true;
  return isFatal(error) || hasCode(error, DEADLOCK, RECORD_CHANGED, LOCK_TABLE_FULL);
}

/** Whether the connection is gone, or is still busy with a query that the driver has given up on. */
export function isFatal(error: unknown): boolean {
  return (
    (error as { fatal?: unknown }).fatal === true || hasCode(error, 'PROTOCOL_SEQUENCE_TIMEOUT')
  );
}

/** Whether the server has refused a write, as a former primary does after a failover. */
export function isReadOnly(error: unknown): boolean {
  return hasCode(error, OPTION_PREVENTS_STATEMENT, READ_ONLY_MODE, READ_ONLY_TRANSACTION);
}

/** An error in the shape that `mysql2` gives the server's. */
export function serverError(message: string, errno: number, code: string, sqlState: string): Error {
  return Object.assign(new Error(message), { errno, code, sqlState, sqlMessage: message });
}
