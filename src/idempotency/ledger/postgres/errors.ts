export const IN_FAILED_TRANSACTION = '25P02';
export const NOT_IN_A_TRANSACTION = '25001';
export const READ_ONLY_TRANSACTION = '25006';
export const SERIALIZATION_FAILURE = '40001';
const DEADLOCK_DETECTED = '40P01';
const LOCK_NOT_AVAILABLE = '55P03';

const CONTENTION = [LOCK_NOT_AVAILABLE, DEADLOCK_DETECTED, SERIALIZATION_FAILURE];
const MAX_WRAPPERS = 8;

/** The members under which pg, TypeORM, Drizzle and Prisma keep an SQLSTATE or its error. */
interface Wrapper {
  readonly code?: unknown;
  readonly originalCode?: unknown;
  readonly cause?: unknown;
  readonly driverError?: unknown;
  readonly meta?: { readonly driverAdapterError?: unknown } | null;
}

/** Whether the error, or one that it wraps, has one of these SQLSTATEs. */
export function hasCode(error: unknown, ...codes: readonly unknown[]): boolean {
  for (let depth = 0; depth < MAX_WRAPPERS && typeof error === 'object' && error; depth++) {
    const { code, originalCode, cause, driverError, meta } = error as Wrapper;
    if (codes.includes(code) || codes.includes(originalCode)) return true;
    error = driverError ?? meta?.driverAdapterError ?? cause;
  }
  return false;
}

/** Whether a query lost to another transaction, so that trying again may succeed. */
export const isContention = (error: unknown): boolean => hasCode(error, ...CONTENTION);
