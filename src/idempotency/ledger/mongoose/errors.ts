import { hasCode } from '../driver-errors.js';

const LOCK_TIMEOUT = 24;
const WRITE_CONFLICT = 112;
const NOT_SUPPORTED_IN_TRANSACTION = 263;
const TRANSACTION_TOO_OLD = 290;
const TRANSACTION_TOO_LARGE = 388;
const DUPLICATE_KEY = 11000;
const INTERRUPTED = 11601;

/** The label of an error after which the whole transaction may be tried again. */
export const TRANSIENT = 'TransientTransactionError';

/** What a transaction had read or written was changed by another, so it can't go on. */
export class TransactionConflict extends Error {
  override readonly name = 'TransactionConflict';
  readonly code = WRITE_CONFLICT;
}

interface DriverError {
  readonly name?: string;
  readonly code?: unknown;
  hasErrorLabel?(label: string): boolean;
}

/** Causes don't count: one may be why a commit's result is unknown, and that must not be repeated. */
function hasOwnCode(error: unknown, ...codes: unknown[]): boolean {
  return codes.includes((error as DriverError | undefined)?.code);
}

function isLabelledTransient(error: unknown): boolean {
  return (error as DriverError | undefined)?.hasErrorLabel?.(TRANSIENT) === true;
}

export const isDuplicateKey = (error: unknown): boolean => hasOwnCode(error, DUPLICATE_KEY);

export const isBeyondTransactions = (error: unknown): boolean =>
  hasOwnCode(error, NOT_SUPPORTED_IN_TRANSACTION, TRANSACTION_TOO_LARGE);

/** Whether an operation has lost its transaction to a conflict, a failover or the server's time limit. */
export function isTransient(error: unknown): boolean {
  return isLabelledTransient(error) || hasOwnCode(error, INTERRUPTED, TRANSACTION_TOO_OLD);
}

/** Whether a commit has failed for certain. Only the server can say so. */
export function isAborted(error: unknown): boolean {
  return isLabelledTransient(error) && (error as DriverError).name === 'MongoServerError';
}

/** Whether the error, or one that it wraps, means that another transaction came first. */
export function isContention(error: unknown): boolean {
  return hasCode(error, WRITE_CONFLICT, LOCK_TIMEOUT);
}
