/** `PgLedger` is set up wrongly, refused a query that it can't run safely, or could not commit. */
export declare class PgLedgerError extends Error {
  readonly name = 'PgLedgerError';
}
export declare const IN_FAILED_TRANSACTION = '25P02';
export declare const READ_ONLY_TRANSACTION = '25006';
export declare const SERIALIZATION_FAILURE = '40001';
/** Whether the error, or one that it wraps, has one of these SQLSTATEs. */
export declare function hasCode(error: unknown, ...codes: readonly unknown[]): boolean;
/** Whether a query lost to another transaction, so that trying again may succeed. */
export declare const isContention: (error: unknown) => boolean;
export declare function transactionEnded(): PgLedgerError;
