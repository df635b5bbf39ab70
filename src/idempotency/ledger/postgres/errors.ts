import { hasCode } from '../driver-errors.js';

export const IN_FAILED_TRANSACTION = '25P02';
export const NO_SUCH_SAVEPOINT = '3B001';
export const NOT_IN_A_TRANSACTION = '25001';
export const READ_ONLY_TRANSACTION = '25006';
export const SERIALIZATION_FAILURE = '40001';
const DEADLOCK_DETECTED = '40P01';
const LOCK_NOT_AVAILABLE = '55P03';

const CONTENTION = [LOCK_NOT_AVAILABLE, DEADLOCK_DETECTED, SERIALIZATION_FAILURE];

/** Whether a query lost to another transaction, so that trying again may succeed. */
export const isContention = (error: unknown): boolean => hasCode(error, ...CONTENTION);
