import type pg from 'pg';
import type { EndHook } from '../unit-of-work.js';
import type { PgUnit } from './pg-connection.js';
import type { QueryCall } from './query-call.js';

/** The ledger, as its pool and clients see it. */
export interface Joinable {
  readonly unit: PgUnit | undefined;
  readonly lockTimeoutMs: number;
  /** The clients that are in a transaction of the application's own, outside any of the ledger's. */
  readonly plainTransactions: Set<JoiningClient>;
  /** Runs `work` with nothing of the current request in its context. */
  detached<T>(work: () => T): T;
}

/** A real connection. If it is taken before a transaction and used in it, its queries join too. */
export interface JoiningClient extends pg.PoolClient {
  readonly readyForQuery: boolean;
  /** Whether its present holder has set something that another connection would lack. */
  hasSessionState: boolean;
  /** Whether its server has refused a write, as a former primary does after a failover. */
  readonly isReadOnly: boolean;
  /** The task that sent its last query outside the ledger's transactions. */
  readonly task: object | undefined;
  /** Called when the application's own transaction on it ends. */
  readonly endHooks: EndHook[];
  /** Whether one of the ledger's transactions has it. */
  isLedgers: boolean;
  setPipeline(isOn: boolean): void;
  /** Joins the transaction in force, if there is one. */
  run(call: QueryCall): Promise<unknown>;
  /** Sends a statement of the ledger's in the application's own transaction, in the order of calls. */
  interpose(sql: string, values: unknown[]): Promise<unknown>;
  /** On this very connection, whatever transaction is in force. */
  queryDirectly(submittable: pg.Submittable): unknown;
  queryDirectly(query: string | pg.QueryConfig, values?: unknown[]): Promise<pg.QueryResult>;
}
