import pg from 'pg';
import type { SqlUnit } from '../pooled/joinable.js';
import { isStricter, tooLateFor } from '../pooled/options.js';
import { plain, type SqlConnection } from '../sql/sql-transaction.js';
import type { SqlResult, SqlStatement } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import { bothCalls, callOf } from './functions.js';
import type { Settings } from './options.js';
import { send, usesPortal, type JoiningClient, type QueryCall } from './query-call.js';
import type { Checkout } from './transaction-pool.js';

export type PgUnit = SqlUnit<PgConnection>;

/** The classes of SQLSTATE for a constraint or a trigger, which at a commit was a deferred one. */
const REFUSED_BY_SCHEMA = /^(?:23|27|P0)/;

export function resultOf({ rows, rowCount }: pg.QueryResult): SqlResult {
  return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
}

/**
 * A transaction's connection. Its `BEGIN` and whatever was deferred are pipelined with the next
 * query. Nothing is prepared or set for the session, so it works behind a pooler such as PgBouncer.
 */
export class PgConnection implements SqlConnection {
  readonly client: JoiningClient;
  /** Set when the connection must not serve another request. */
  isSpent = false;
  /** Set for what a transaction id doesn't show, such as an advisory lock or a notification. */
  surelyWrote = false;
  private isolation?: string;
  private hasBegun = false;
  private isCursorOpen = false;
  private loss?: Error;

  constructor(
    private readonly checkout: Checkout,
    private readonly settings: Settings,
  ) {
    this.client = checkout.client;
    this.client.on('error', this.lose);
    this.client.isLedgers = true;
    this.client.setPipeline(true);
    this.isolation = settings.isolation;
  }

  async query(statement: SqlStatement, ahead: readonly SqlStatement[]): Promise<SqlResult> {
    return resultOf(await this.sendOwn([...ahead, statement]));
  }

  /**
   * Runs the application's query. The first one decides the isolation level, and a later one fails
   * if it needs a stricter. A cursor keeps the connection until it is closed.
   */
  async run(call: QueryCall, ahead: readonly SqlStatement[], isolation?: string): Promise<unknown> {
    if (isolation && !this.hasBegun && this.isStricter(isolation)) this.isolation = isolation;
    if (isolation && this.isStricter(isolation)) await this.assertIsolation(isolation, ahead);
    else if (!usesPortal(call)) return this.pipeline(ahead, () => send(call, this.client));
    else await this.pipeline(ahead, () => Promise.resolve());
    if (!usesPortal(call)) return send(call, this.client);

    this.client.setPipeline(false);
    this.isCursorOpen = true;
    try {
      return await send(call, this.client);
    } finally {
      this.isCursorOpen = false;
      this.client.setPipeline(true);
    }
  }

  async hasWritten(): Promise<boolean> {
    if (this.surelyWrote) return true;
    const { rows } = await this.sendOwn([
      plain('select where pg_current_xact_id_if_assigned() is null'),
    ]);
    return rows.length === 0;
  }

  async commit(ahead: readonly SqlStatement[]): Promise<void> {
    try {
      if (!this.hasBegun && !this.isolation && ahead.every(({ calls }) => calls)) {
        await this.commitCalls(ahead);
        return;
      }
      const { command } = await this.sendOwn([...ahead, plain('commit')]);
      if (command !== 'COMMIT') throw new LedgerError('PostgreSQL answered COMMIT with ROLLBACK.');
    } catch (error) {
      if (!(error instanceof pg.DatabaseError && REFUSED_BY_SCHEMA.test(error.code ?? '')))
        throw error;
      const message =
        `PostgreSQL refused the commit: ${error.message}. A deferred constraint is checked only ` +
        'when the work has ended. To catch its error, run SET CONSTRAINTS ALL IMMEDIATE.';
      throw Object.assign(new LedgerError(message, { cause: error }), { code: error.code });
    } finally {
      this.release();
    }
  }

  async rollback(): Promise<void> {
    if (this.hasBegun) await this.sendOwn([plain('rollback')]).catch(this.lose);
    this.release();
  }

  /** Calls alone make one statement, which needs no `BEGIN` to commit whole. */
  private async commitCalls(calls: readonly SqlStatement[]): Promise<void> {
    const limitWaits = callOf('set_config', ['lock_timeout', this.settings.lockTimeoutMs, true]);
    this.hasBegun = true;
    await this.sendOwn([calls.reduce(bothCalls, limitWaits)]);
  }

  private readonly lose = (cause: unknown): void => {
    const reason = cause instanceof Error ? cause.message : String(cause);
    this.loss ??= new Error(`The transaction was lost: ${reason}`, { cause });
  };

  private isStricter(level: string): boolean {
    return isStricter(level, this.isolation);
  }

  private async assertIsolation(level: string, ahead: readonly SqlStatement[]): Promise<void> {
    const { rows } = await this.sendOwn([...ahead, plain('show transaction_isolation')]);
    const [{ transaction_isolation: actual }] = rows as [{ transaction_isolation: string }];
    this.isolation = actual;
    if (this.isStricter(level)) throw tooLateFor(level, actual, 'PgLedger');
  }

  private release(): void {
    this.client.off('error', this.lose);
    this.client.isLedgers = false;
    this.client.setPipeline(false);
    this.checkout.release(this.isSpent || this.loss !== undefined);
  }

  /** Gives the last statement's result. */
  private async sendOwn(statements: readonly SqlStatement[]): Promise<pg.QueryResult> {
    // A server that is silent for this long counts as gone.
    const query_timeout = Math.max(this.settings.idleTimeoutMs, this.settings.lockTimeoutMs);
    const { sql: text, parameters } = statements.at(-1) as SqlStatement;
    const last = { text, values: [...parameters], query_timeout };
    try {
      return await this.pipeline(statements.slice(0, -1), () => this.client.queryDirectly(last));
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || error.severity === 'FATAL') this.lose(error);
      throw error;
    }
  }

  /** Sends everything in one write, waits for all of it, and rejects with the first failure. */
  private async pipeline<R>(
    ahead: readonly SqlStatement[],
    sendLast: () => Promise<R>,
  ): Promise<R> {
    if (this.isCursorOpen) this.lose('a cursor was left open');
    if (this.loss) throw this.loss;
    const statements = this.hasBegun ? ahead : [this.opening(), ...ahead];
    this.hasBegun = true;
    if (statements.length === 0) return sendLast();

    const { stream } = this.client.connection;
    const replies: Promise<unknown>[] = [];
    stream.cork();
    try {
      for (const { sql, parameters } of merged(statements))
        replies.push(this.client.queryDirectly(sql, [...parameters]));
      replies.push(sendLast());
    } finally {
      stream.uncork();
    }
    const outcomes = await Promise.allSettled(replies);
    const failure = outcomes.find((outcome) => outcome.status === 'rejected');
    if (failure) throw failure.reason;
    return (outcomes.at(-1) as PromiseFulfilledResult<R>).value;
  }

  /** The time-outs are local ones: PgBouncer refuses them at start-up, and mixes up sessions. */
  private opening(): SqlStatement {
    const { lockTimeoutMs, idleTimeoutMs } = this.settings;
    return plain(
      `begin${this.isolation ? ` isolation level ${this.isolation}` : ''}; ` +
        `set local lock_timeout = ${lockTimeoutMs}; ` +
        `set local idle_in_transaction_session_timeout = ${idleTimeoutMs}`,
    );
  }
}

/** Statements without parameters can share one message, and so can calls of functions. */
function merged(statements: readonly SqlStatement[]): SqlStatement[] {
  const messages: SqlStatement[] = [];
  for (const statement of statements) {
    const previous = messages.at(-1);
    if (previous?.parameters.length === 0 && statement.parameters.length === 0) {
      messages[messages.length - 1] = plain(`${previous.sql}; ${statement.sql}`);
    } else if (previous?.calls && statement.calls) {
      messages[messages.length - 1] = bothCalls(previous, statement);
    } else messages.push(statement);
  }
  return messages;
}
