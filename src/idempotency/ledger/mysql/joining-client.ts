import type { PoolConnection } from 'mysql2';
import { currentTask } from '../async-context.js';
import type { PlainClient } from '../pooled/joinable.js';
import type { RealClient } from '../pooled/lent-client.js';
import { plain } from '../sql/sql-transaction.js';
import type { EndHook } from '../unit-of-work.js';
import { endsTransaction, isReadOnly } from './errors.js';
import { MySqlLentClient, type Lender } from './lent-client.js';
import type { MySqlUnit } from './mysql-connection.js';
import { placeInGroups } from './outbox-table.js';
import { discard, sendOwn, type OwnStatement } from './pools.js';
import { joiningStatement, QueryCall, textOf } from './query-call.js';
import type { Callback, Direct, Method } from './query-call.js';
import { isPlainlyData, statementsIn, type Statement } from './statements.js';

const MAY_COMMIT = ['commit', 'begin', 'call', 'outside'];
const SURELY_COMMITS = /^(?:create|alter|drop|rename|truncate|lock)\b/;

/**
 * Takes over the methods of a connection in the application's pool. It follows the application's own
 * transactions on it, and if it is taken before one of the ledger's and used there, its queries join.
 */
export class JoiningClient implements PlainClient, RealClient<QueryCall> {
  hasSessionState = false;
  task: object | undefined;
  readonly endHooks: EndHook[] = [];
  private readonly direct: Direct;
  private readonly giveBack: () => void;
  private readonly standIns = new WeakMap<MySqlUnit, MySqlLentClient>();
  /** The messages of the application's own transaction that have yet to get their places. */
  private grouped: OwnStatement[] = [];
  private isSpent = false;
  /** Set while a query that the next must wait for has not been answered. */
  private last?: Promise<unknown>;

  constructor(
    private readonly connection: PoolConnection,
    private readonly lender: Lender,
    private readonly tablePrefix: string,
  ) {
    const methods = connection as unknown as Direct;
    const prepare = connection.prepare.bind(connection) as (
      query: unknown,
      callback: Callback,
    ) => unknown;
    this.direct = {
      query: methods.query.bind(connection),
      execute: methods.execute.bind(connection),
    };
    this.giveBack = connection.release.bind(connection);
    const reset = connection.reset.bind(connection);
    Object.assign(connection, {
      query: (...args: unknown[]) => this.call('query', args),
      execute: (...args: unknown[]) => this.call('execute', args),
      prepare: (query: unknown, callback?: Callback) =>
        prepare(query, (error, prepared) =>
          callback?.(error, prepared && joiningStatement(methods, query, prepared)),
        ),
      release: () => this.release(),
      // With `resetOnRelease`, this rolls back what the last holder has left open.
      reset: (callback: Callback) => {
        this.endTransaction(false);
        reset(callback);
      },
    });
    for (const event of ['error', 'end'])
      connection.on(event, () => {
        // The driver tells a stream nothing of this, so its turn would never end.
        this.last = undefined;
        this.endTransaction(false);
      });
  }

  run(call: QueryCall): Promise<unknown> {
    const { ledger } = this.lender;
    const { unit } = ledger;
    if (!unit) return this.inTurn(() => this.send(call));
    return Promise.resolve().then(() => {
      ledger.assertCanJoin(this);
      const standIn =
        this.standIns.get(unit.root) ??
        new MySqlLentClient(this.lender, unit.root, () => Promise.resolve(this));
      this.standIns.set(unit.root, standIn);
      return standIn.run(call);
    });
  }

  interpose(statement: OwnStatement): Promise<unknown> {
    return this.inTurn(async () => {
      if (this.lender.ledger.plainTransactions.has(this)) {
        await sendOwn(this.direct, statement);
        if (statement.joins) this.grouped.push(statement);
        return;
      }
      // A call that was made earlier has ended the transaction.
      const placing = placeInGroups([statement], this.tablePrefix);
      await this.sendOrEnd([plain('start transaction'), statement, ...placing, plain('commit')]);
    });
  }

  release(isBroken?: boolean | Error): void {
    const release = (): void => {
      this.hasSessionState = false;
      if (isBroken || this.isSpent) discard(this.connection);
      else this.giveBack();
    };
    if (this.last) this.last.then(release, release);
    else release();
  }

  /** Most calls go straight to the driver. */
  private call(method: Method, args: unknown[]): unknown {
    const { ledger, connectionConfig } = this.lender;
    const { unit } = ledger;
    if (!unit) this.task = currentTask.get();
    const callback = args.at(-1);
    const hasCallback = typeof callback === 'function';
    const isWatched =
      this.last !== undefined ||
      ledger.plainTransactions.has(this) ||
      !isPlainlyData(textOf(args[0]));
    if (unit || (isWatched && (hasCallback || method === 'query'))) {
      const call = new QueryCall(method, args, connectionConfig);
      return call.answer(this.run(call));
    }
    if (hasCallback) {
      args[args.length - 1] = (error: unknown, result: unknown, fields: unknown): void => {
        this.isSpent ||= isReadOnly(error);
        (callback as Callback)(error, result, fields);
      };
    }
    return this.direct[method](...args);
  }

  private async send(call: QueryCall): Promise<unknown> {
    const statements = statementsIn(call.text);
    const mayCommit = statements.some(({ kind }) => MAY_COMMIT.includes(kind));
    try {
      if (mayCommit) await this.sendOrEnd(placeInGroups(this.grouped.splice(0), this.tablePrefix));
      const reply = await call.send(this.direct);
      this.follow(statements);
      return reply;
    } catch (error) {
      this.isSpent ||= isReadOnly(error);
      if (endsTransaction(error)) this.endTransaction(false);
      throw error;
    }
  }

  /** A message must not commit without its place, so a failure ends the transaction. */
  private async sendOrEnd(statements: readonly OwnStatement[]): Promise<void> {
    try {
      for (const statement of statements) await sendOwn(this.direct, statement);
    } catch (error) {
      await sendOwn(this.direct, plain('rollback')).catch(() => (this.isSpent = true));
      this.endTransaction(false);
      throw error;
    }
  }

  private follow(statements: readonly Statement[]): void {
    for (const statement of statements) {
      const { kind, text } = statement;
      // What follows may be the body of a routine.
      if (kind === 'outside' && SURELY_COMMITS.test(text)) return this.endTransaction(true);
      if (kind === 'begin' || 'chain' in statement) this.endTransaction(kind !== 'rollback');
      if (kind === 'begin' || ('chain' in statement && statement.chain))
        this.lender.ledger.plainTransactions.add(this);
      this.hasSessionState ||= kind === 'set' || kind === 'temporary' || kind === 'session_lock';
    }
  }

  private endTransaction(committed: boolean): void {
    this.grouped = [];
    this.lender.ledger.endPlainTransaction(this, committed);
  }

  private inTurn(query: () => Promise<unknown>): Promise<unknown> {
    const turn = (this.last?.then(query, query) ?? query()).finally(() => {
      if (this.last === turn) this.last = undefined;
    });
    return (this.last = turn);
  }
}
