import type { PoolConnection } from 'mysql2';
import type { SqlUnit } from '../pooled/joinable.js';
import { isStricter, tooLateFor } from '../pooled/options.js';
import { plain, type SqlConnection } from '../sql/sql-transaction.js';
import type { SqlResult, SqlStatement } from '../sql/sql.js';
import { endsTransaction, isFatal, isReadOnly } from './errors.js';
import { inSeconds, type Settings } from './options.js';
import { placeInGroups } from './outbox-table.js';
import { discard, sendOwn, type OwnStatement } from './pools.js';
import type { QueryCall } from './query-call.js';

export type MySqlUnit = SqlUnit<MySqlConnection>;

/** What is known of a connection of the transactions' pool. */
export interface Session {
  /** The level of a transaction that asks for no stricter. */
  readonly isolation: string;
  /** Whether that is weaker than what a library's transaction has on a plain connection. */
  readonly isWeakened: boolean;
  readonly rollsBackOnTimeout: boolean;
  releasedAt: number;
}

/** How a query ended that has left the transaction standing. */
export type Outcome = { readonly reply: unknown[] } | { readonly error: unknown };

const VARIABLES = `show session variables
  where variable_name in ('transaction_isolation', 'tx_isolation', 'innodb_rollback_on_timeout')`;

/**
 * Readies a connection for the ledger's transactions, which then need no `BEGIN` and no settings.
 * At MySQL's default level, `repeatable read`, all of a request would read the snapshot of its first
 * query, even under a lock that it takes later. Without a key it doesn't, so the default is `read committed`.
 */
export async function prepareSession(client: PoolConnection, settings: Settings): Promise<Session> {
  const rows = (await sendOwn(client, plain(VARIABLES))).rows as {
    Variable_name: string;
    Value: string;
  }[];
  const valueOf = (end: string): string | undefined =>
    rows.find((row) => row.Variable_name.endsWith(end))?.Value;
  const usual = valueOf('_isolation');
  const isolation =
    settings.isolation ?? (usual === 'SERIALIZABLE' ? 'serializable' : 'read committed');
  const lockTimeout = inSeconds(settings.lockTimeoutMs);
  await sendOwn(client, plain(`set session transaction isolation level ${isolation}`));
  await sendOwn(
    client,
    plain(`set autocommit = 0, completion_type = 0, wait_timeout = ${inSeconds(settings.idleTimeoutMs)},
      innodb_lock_wait_timeout = ${lockTimeout}, lock_wait_timeout = ${lockTimeout}`),
  );
  return {
    isolation,
    isWeakened: !settings.isolation && usual === 'REPEATABLE-READ',
    rollsBackOnTimeout: valueOf('_timeout') === 'ON',
    releasedAt: performance.now(),
  };
}

/** A transaction's connection. `mysql2` pipelines nothing in a transaction, so each statement is a round trip. */
export class MySqlConnection implements SqlConnection {
  /** Set when the connection must not serve another request. */
  isSpent = false;
  /** Set once it has written or locked. */
  mayHaveWritten = false;
  /** What each lent client that is still out has `SET` here. */
  readonly settingsOfClients = new Set<readonly string[]>();
  private isolation: string;
  private hasBegun = false;
  private readonly grouped: OwnStatement[] = [];
  private loss?: Error;
  /** Fails the statement under way. The driver tells a stream nothing of a lost connection. */
  private abort?: (error: Error) => void;

  constructor(
    readonly client: PoolConnection,
    private readonly session: Session,
    private readonly settings: Settings,
  ) {
    this.isolation = session.isolation;
    client.on('error', this.onError);
  }

  /** Whether a library's transaction that names no level would lock gaps on a plain connection, and doesn't here. */
  get lacksGapLocks(): boolean {
    return this.session.isWeakened && this.isolation === 'read committed';
  }

  async query(statement: SqlStatement, ahead: readonly SqlStatement[]): Promise<SqlResult> {
    await this.sendAll(ahead);
    return this.sendOwn(statement);
  }

  /**
   * Runs the application's query. The first one decides the isolation level, and a later one fails if
   * it needs a stricter. Rejects only if the transaction is lost: MySQL undoes a failed statement alone.
   */
  async run(call: QueryCall, ahead: readonly SqlStatement[], isolation?: string): Promise<Outcome> {
    if (isolation && !this.hasBegun && isStricter(isolation, this.isolation)) {
      await this.sendAll([plain(`set transaction isolation level ${isolation}`)]);
      this.isolation = isolation;
    }
    await this.sendAll(ahead);
    if (isolation && isStricter(isolation, this.isolation)) {
      return { error: tooLateFor(isolation, this.isolation, 'MySqlLedger') };
    }
    try {
      return { reply: await this.watch(() => call.send(this.client)) };
    } catch (error) {
      if (this.loss) throw error;
      return { error };
    }
  }

  hasWritten(): Promise<boolean> {
    return Promise.resolve(this.mayHaveWritten);
  }

  async commit(ahead: readonly SqlStatement[]): Promise<void> {
    try {
      await this.sendAll(ahead);
      await this.sendAll([
        ...placeInGroups(this.grouped, this.settings.tablePrefix),
        plain('commit'),
      ]);
    } catch (error) {
      await this.rollback();
      throw error;
    }
    this.release();
  }

  /** Closing the connection rolls back too, but frees its locks only a moment later. */
  async rollback(): Promise<void> {
    if (this.abort) this.onError(new Error('a stream was left open'));
    else if (!this.isSpent || !this.loss)
      await sendOwn(this.client, plain('rollback')).catch(this.onError);
    this.release();
  }

  /** Refuses every later statement, which would silently begin a new transaction. */
  lose(cause: unknown): Error {
    return (this.loss ??= new Error(`The transaction was lost: ${(cause as Error).message}`, {
      cause,
    }));
  }

  private readonly onError = (error: unknown): void => {
    this.isSpent = true;
    const loss = this.lose(error);
    this.abort?.(loss);
  };

  /** Nobody awaits these statements, so the transaction can't go on without one. */
  private async sendAll(statements: readonly SqlStatement[]): Promise<void> {
    try {
      for (const statement of statements) await this.sendOwn(statement);
    } catch (error) {
      this.lose(error);
      throw error;
    }
  }

  /** A server that is silent for too long counts as gone. */
  private sendOwn(statement: OwnStatement): Promise<SqlResult> {
    const { idleTimeoutMs, lockTimeoutMs } = this.settings;
    this.mayHaveWritten ||= /^(?:insert|update|delete)\b/i.test(statement.sql);
    if (statement.joins) this.grouped.push({ ...plain(''), joins: statement.joins });
    return this.watch(() =>
      sendOwn(this.client, statement, Math.max(idleTimeoutMs, 2000 + lockTimeoutMs)),
    );
  }

  private async watch<R>(send: () => Promise<R>): Promise<R> {
    if (this.abort) this.onError(new Error('a stream was left open'));
    if (this.loss) throw this.loss;
    this.hasBegun = true;
    try {
      return await new Promise<R>((resolve, reject) => {
        this.abort = reject;
        send().then(resolve, reject);
      });
    } catch (error) {
      this.isSpent ||= isFatal(error) || isReadOnly(error);
      if (endsTransaction(error, this.session.rollsBackOnTimeout)) this.lose(error);
      throw error;
    } finally {
      this.abort = undefined;
    }
  }

  private release(): void {
    this.client.off('error', this.onError);
    this.session.releasedAt = performance.now();
    if (this.isSpent) discard(this.client);
    else this.client.release();
  }
}
