import pg from 'pg';
import { PgLedgerError } from '../errors.js';
import { WAIT_TIMEOUT_MS } from '../options.js';
import type { Ambient } from '../transaction/ambient.js';
import type { Transaction } from '../transaction/transaction.js';
import { LentClient } from './lent-client.js';
import { answer, parseQuery, textOf, type QueryArguments } from './query-call.js';
import { controlIn, setsSessionState } from './statements.js';

/** A real connection. If it is taken before a transaction and used in it, its queries join too. */
export interface JoiningClient extends pg.PoolClient {
  readonly connection: pg.Connection;
  readonly readyForQuery: boolean;
  /** Whether its present holder has set something that another connection would lack. */
  hasSessionState: boolean;
  /** On this very connection, whatever transaction is in force. */
  queryDirectly(submittable: pg.Submittable): unknown;
  queryDirectly<Row extends pg.QueryResultRow>(
    query: string | pg.QueryConfig,
    values?: unknown[],
  ): Promise<pg.QueryResult<Row>>;
}

/** The class of every connection that a ledger opens. */
export function joiningClient(ambient: Ambient, Base = pg.Client): typeof pg.Client {
  return class extends Base {
    hasSessionState = false;
    private inOwnTransaction = false;
    private readonly standIns = new WeakMap<Transaction, LentClient>();

    constructor(config?: string | pg.ClientConfig) {
      const given = config as pg.ClientConfig;
      const connectionTimeoutMillis = given.connectionTimeoutMillis || WAIT_TIMEOUT_MS;
      // The pool hides the password from a spread.
      super({ ...given, password: given.password, connectionTimeoutMillis });
      // Its queries fail with the same error. Unheard, the event would end the process.
      this.on('error', () => undefined);
      this.connection.on('readyForQuery', ({ status }: { status: string }) => {
        this.inOwnTransaction = status !== 'I';
      });
    }

    /** A socket's events run in the context that opened it, for as long as it lives. */
    override connect(...args: unknown[]): never {
      return ambient.detached(() => super.connect(...(args as []))) as never;
    }

    queryDirectly(...args: unknown[]): unknown {
      return super.query(...(args as [string]));
    }

    override query(...args: unknown[]): never {
      const { scope } = ambient;
      const text = textOf((args as QueryArguments)[0]) ?? '';
      if (!scope) this.hasSessionState ||= setsSessionState(text);
      if (!scope || controlIn(text)?.every(({ kind }) => kind === 'listen')) {
        return super.query(...(args as [string])) as never;
      }
      const call = parseQuery(args as QueryArguments);
      const result =
        this.inOwnTransaction || this.hasSessionState
          ? Promise.reject(cannotJoin(this.inOwnTransaction))
          : this.standInFor(scope.transaction).run(call);
      return answer(call, result) as never;
    }

    private standInFor(transaction: Transaction): LentClient {
      const standIn = this.standIns.get(transaction) ?? new LentClient(transaction, ambient);
      this.standIns.set(transaction, standIn);
      return standIn;
    }
  };
}

function cannotJoin(inOwnTransaction: boolean): PgLedgerError {
  const reason = inOwnTransaction
    ? 'is in a transaction of its own'
    : 'has settings or locks of its own';
  return new PgLedgerError(
    `This client was taken before the ledger's transaction began and ${reason}, so its queries ` +
      "can't join. Take the client inside the work, or run them in ledger.outside().",
  );
}
