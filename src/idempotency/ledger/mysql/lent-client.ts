import mysql, { type PoolConnection } from 'mysql2';
import { hasCode } from '../driver-errors.js';
import type { InnerErrors } from '../pooled/inner-transaction.js';
import type { Joinable } from '../pooled/joinable.js';
import { BLOCKED_BY_CURSOR, IN_OUTSIDE, LentClient } from '../pooled/lent-client.js';
import type { RealClient, TransactionControl } from '../pooled/lent-client.js';
import { plain } from '../sql/sql-transaction.js';
import type { SqlStatement } from '../sql/sql.js';
import { LedgerError } from '../transaction.js';
import { NO_SUCH_SAVEPOINT, READ_ONLY_TRANSACTION, serverError } from './errors.js';
import type { MySqlConnection, MySqlUnit, Outcome } from './mysql-connection.js';
import { joiningStatement, QueryCall, type Callback, type Direct } from './query-call.js';
import { statementsIn, tableInsertedBy, tablesLockedBy, type Statement } from './statements.js';

/** What the clients of one pool share. */
export interface Lender {
  readonly ledger: Joinable<MySqlConnection>;
  /** That of `mysql2`'s connections. */
  readonly connectionConfig: object;
  /** The flags of the latest connection, which say how its server wants text escaped. */
  serverStatus?: number;
  /** In lower case. */
  storedFunctions: readonly string[];
}

const ERRORS: InnerErrors = {
  noSavepoint: (name) =>
    serverError(
      `SAVEPOINT ${name} does not exist`,
      NO_SUCH_SAVEPOINT,
      'ER_SP_DOES_NOT_EXIST',
      '42000',
    ),
};

const SESSION_LOCK =
  "GET_LOCK's lock would be released before the ledger's transaction commits, and so protect " +
  'nothing. Lock a row with SELECT … FOR UPDATE, which lasts until the commit.';
const SETTINGS_DIFFER =
  'A transaction has one connection, so what one client has SET would reach another. ' +
  'Release that client first, or use it in ledger.outside().';
const PROCEDURE_COMMITTED =
  "A procedure has ended the ledger's transaction, so earlier writes may have committed without " +
  `their receipt. Take transaction control and DDL out of the procedure. Or: ${IN_OUTSIDE}`;
const gapLockNeeded = (table: string): string =>
  `This transaction has locked rows of ${table}, and inserts into it. The ledger's transaction is read ` +
  "committed, so it has no gap lock to keep others from inserting too. Ask for 'repeatable read' in the " +
  "request's first transaction, or for 'read committed' if a unique index guards the insert. MySqlLedger's option isolation says either for all.";

const JOINS = ['read', 'write', 'call', 'set', 'temporary'];
const done = (): unknown[] => [
  {
    fieldCount: 0,
    affectedRows: 0,
    insertId: 0,
    info: '',
    serverStatus: 0,
    warningStatus: 0,
    changedRows: 0,
  },
];

/** A lent client that behaves as a connection to MySQL does. */
export class MySqlLentClient extends LentClient<QueryCall, MySqlConnection, RealClient<QueryCall>> {
  protected readonly errors = ERRORS;
  /** Its `SET` statements. */
  private readonly settings: string[] = [];
  /** `SET TRANSACTION` comes before its transaction, and with `SESSION` holds for all later ones. */
  private nextModes = '';
  private sessionModes = '';
  private readonly lockedTables = new Set<string>();
  /** Set while its query has the transaction's connection. */
  private active?: PoolConnection;

  constructor(
    private readonly lender: Lender,
    lentIn: MySqlUnit,
    takeRealClient: () => Promise<RealClient<QueryCall>>,
  ) {
    super(lender.ledger, lentIn, takeRealClient);
  }

  /** One of `mysql2`'s connections, without a socket. Its other methods, such as `commit`, call these. */
  asConnection(): PoolConnection {
    const { connectionConfig: config, serverStatus } = this.lender;
    const { prototype } = (mysql as unknown as { PoolConnection: { prototype: object } })
      .PoolConnection;
    const answer = (call: QueryCall): unknown => call.answer(this.run(call));
    const connection: Direct = Object.assign(Object.create(prototype) as object, {
      config,
      serverStatus,
      _sqlModeOverride: null,
      query: (...args: unknown[]) => answer(new QueryCall('query', args, config)),
      execute: (...args: unknown[]) => answer(new QueryCall('execute', args, config)),
      prepare: (query: unknown, callback: Callback) =>
        process.nextTick(
          callback,
          null,
          joiningStatement(connection, query, { _connection: connection, close: () => undefined }),
        ),
      unprepare: () => undefined,
      ping: (callback?: Callback) => callback && process.nextTick(callback, null),
      pause: () => this.active?.pause(),
      resume: () => this.active?.resume(),
      release: () => this.release(),
      end: (callback?: () => void) => (this.release(), callback?.()),
      destroy: () => this.release(true),
      addCommand(): never {
        throw new LedgerError(
          `This would change the connection of the ledger's transaction. ${IN_OUTSIDE}`,
        );
      },
    });
    return connection as unknown as PoolConnection;
  }

  override release(discard?: boolean | Error): void {
    this.connection?.settingsOfClients.delete(this.settings);
    super.release(discard);
  }

  protected async join(call: QueryCall, ambient: MySqlUnit): Promise<unknown> {
    const statements = statementsIn(call.text);
    const other = statements.find(({ kind }) => !JOINS.includes(kind));
    if (!other) return this.data(call, statements, ambient);
    if (other.kind === 'session_lock') throw new LedgerError(SESSION_LOCK);
    if (other.kind === 'outside' || statements.length > 1) {
      const verb = other.text.split(' ', 2).join(' ').toUpperCase();
      throw new LedgerError(
        other.kind === 'outside'
          ? `${verb} can't join the ledger's transaction: MySQL commits before DDL and most other such statements. ${IN_OUTSIDE}`
          : `In the ledger's transaction, ${verb} needs a query of its own.`,
      );
    }
    return (await this.control(other as TransactionControl, ambient)) ? done() : this.passOn(call);
  }

  protected async restoreSession(client: RealClient<QueryCall>): Promise<void> {
    const modes = (scope: string, given: string): string[] =>
      given
        ? [`set ${scope} ${given.trim().replace(/ +(?=read only|read write|isolation)/g, ', ')}`]
        : [];
    for (const sql of [
      ...this.settings,
      ...modes('session transaction', this.sessionModes),
      ...modes('transaction', this.nextModes),
    ]) {
      await client.run(
        new QueryCall('query', [sql, [], () => undefined], this.lender.connectionConfig),
      );
    }
  }

  protected override endInner(how: 'commit' | 'rollback'): Promise<string> {
    this.lockedTables.clear();
    return super.endInner(how);
  }

  /** False if the ledger's transaction has ended meanwhile. */
  private async control(statement: TransactionControl, ambient: MySqlUnit): Promise<boolean> {
    if (statement.kind === 'set_transaction') {
      this[statement.text.startsWith('set transaction') ? 'nextModes' : 'sessionModes'] =
        statement.modes;
      return true;
    }
    if (statement.kind !== 'begin')
      return (await this.controlInner(statement, ambient)) !== undefined;
    // MySQL commits a transaction that is still open.
    if (this.inner) await this.endInner('commit');
    const modes = [
      statement.modes,
      this.sessionModes,
      this.nextModes,
      statement.modes.replace(/isolation level \w+ \w+/, ''),
    ].join(' ');
    if (!(await this.controlInner({ ...statement, modes }, ambient))) return false;
    this.nextModes = '';
    return true;
  }

  private async data(
    call: QueryCall,
    statements: Statement[],
    ambient: MySqlUnit,
  ): Promise<unknown> {
    const { inner, lender } = this;
    const has = (kind: string): boolean => statements.some((statement) => statement.kind === kind);
    if (inner?.isReadOnly && has('write')) {
      const message = 'Cannot execute statement in a READ ONLY transaction.';
      throw serverError(
        message,
        READ_ONLY_TRANSACTION,
        'ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION',
        '25006',
      );
    }
    const readOnly = statements.every(
      ({ kind, text }) =>
        (kind === 'read' || kind === 'set') &&
        !lender.storedFunctions.some((name) => text.includes(name)),
    );
    const unit = this.ownerIn(ambient);
    const outcome = await unit.query<Outcome>(
      (transaction) =>
        transaction.send(async (connection, ahead) => {
          this.connection = connection;
          const setting = has('set') ? connection.client.format(call.text, call.values) : undefined;
          const refusal = this.refusalOf(statements, setting, connection);
          if (refusal) {
            for (const statement of ahead) transaction.defer(statement);
            return { error: refusal };
          }
          connection.mayHaveWritten ||= !readOnly;
          connection.isSpent ||= has('set') || has('temporary');
          if (call.isStream)
            unit.scheduler.limitWaits(this.ledger.lockTimeoutMs, BLOCKED_BY_CURSOR);
          const outcome = await (has('call')
            ? this.callProcedure(call, connection, ahead)
            : this.send(call, connection, ahead));
          if (setting && 'reply' in outcome) {
            this.settings.push(setting);
            connection.settingsOfClients.add(this.settings);
          }
          return outcome;
        }),
      async () => ({ reply: (await this.passOn(call)) as unknown[] }),
      { readOnly },
    );
    if ('error' in outcome) throw outcome.error;
    return outcome.reply;
  }

  private send(
    call: QueryCall,
    connection: MySqlConnection,
    ahead: readonly SqlStatement[],
  ): Promise<Outcome> {
    this.active = connection.client;
    return connection
      .run(call, ahead, this.inner?.isolation)
      .finally(() => (this.active = undefined));
  }

  /** A savepoint around a procedure shows whether that has ended the transaction. */
  private async callProcedure(
    call: QueryCall,
    connection: MySqlConnection,
    ahead: readonly SqlStatement[],
  ): Promise<Outcome> {
    try {
      const outcome = await this.send(call, connection, [
        ...ahead,
        plain('savepoint onceward_call'),
      ]);
      await connection.query(plain('release savepoint onceward_call'), []);
      return outcome;
    } catch (error) {
      // The procedure may have turned `autocommit` on, and no later transaction here would be one.
      connection.isSpent = true;
      if (!hasCode(error, NO_SUCH_SAVEPOINT)) throw error;
      const failure = new LedgerError(PROCEDURE_COMMITTED);
      connection.lose(failure);
      this.ledger.unit?.root.fail(failure);
      throw failure;
    }
  }

  /** Why these statements would not do on the shared connection what they do on one of their own. */
  private refusalOf(
    statements: Statement[],
    setting: string | undefined,
    connection: MySqlConnection,
  ): LedgerError | undefined {
    const own = setting ? [...this.settings, setting] : this.settings;
    for (const theirs of connection.settingsOfClients) {
      // Clients may be prepared alike, and one of them may be further on with that.
      const differs = setting
        ? own.some((one, index) => one !== theirs[index])
        : theirs.some((one, index) => one !== own[index]);
      if (theirs !== this.settings && differs) return new LedgerError(SETTINGS_DIFFER);
    }
    if (!this.inner || this.inner.isolation || !connection.lacksGapLocks) return undefined;
    for (const statement of statements) {
      const table = tableInsertedBy(statement);
      if (table && this.lockedTables.has(table)) return new LedgerError(gapLockNeeded(table));
      for (const locked of tablesLockedBy(statement)) this.lockedTables.add(locked);
    }
    return undefined;
  }
}
