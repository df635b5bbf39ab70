import type { PoolConfig } from 'pg';
/** From the weakest to the strongest. */
export declare const ISOLATION_LEVELS: readonly [
  'read committed',
  'repeatable read',
  'serializable',
];
/** The second argument of `PgLedger`. */
export interface PgLedgerOptions {
  /** The schema of the ledger's tables, which nothing else may use. Default `onceward_ledger`. */
  readonly schema?: string;
  /** With `false`, the boot only checks that `PgLedger.sql()` has been run. */
  readonly createTables?: boolean;
  /** The level of the ledger's transactions. By default, the database's own. */
  readonly isolation?: 'read committed' | 'repeatable read' | 'serializable';
  /** How long a query in a transaction waits for a lock. Default 4,000. */
  readonly lockTimeoutMs?: number;
  /** How long a transaction may go without a query before PostgreSQL ends it. Default 60,000. */
  readonly idleTimeoutMs?: number;
}
export type Settings = Required<Omit<PgLedgerOptions, 'isolation'>> &
  Pick<PgLedgerOptions, 'isolation'>;
/** For a connection, and for the answer to one of the ledger's own statements. */
export declare const WAIT_TIMEOUT_MS = 10000;
export declare function resolveSettings(config: PoolConfig, options: PgLedgerOptions): Settings;
