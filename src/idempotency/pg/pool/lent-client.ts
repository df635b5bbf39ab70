import { EventEmitter } from 'node:events';
import pg from 'pg';
import { hasCode, IN_FAILED_TRANSACTION, PgLedgerError, transactionEnded } from '../errors.js';
import type { Ambient } from '../transaction/ambient.js';
import type { Scope } from '../transaction/scope.js';
import type { Session } from '../transaction/session.js';
import type { Transaction } from '../transaction/transaction.js';
import { applyModes } from './modes.js';
import { answer, parseQuery, send, type QueryArguments, type QueryCall } from './query-call.js';
import { controlIn, type Statement } from './statements.js';

const resultOf = (command: string): pg.QueryResult => ({
  command,
  rowCount: null,
  oid: 0,
  rows: [],
  fields: [],
});

/** What the pool gives out in a transaction: a client whose `BEGIN` opens a savepoint. */
export class LentClient extends EventEmitter {
  readonly escapeIdentifier = pg.escapeIdentifier;
  readonly escapeLiteral = pg.escapeLiteral;
  /** The savepoint that stands for its own transaction. */
  private inner?: Scope;
  /** As on a real client, queries run in the order of their calls. */
  private last: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly transaction: Transaction,
    private readonly ambient: Ambient,
  ) {
    super();
  }

  get inTransaction(): boolean {
    return this.inner !== undefined;
  }

  query(...args: QueryArguments): unknown {
    const call = parseQuery(args);
    return answer(call, this.run(call));
  }

  run(call: QueryCall): Promise<unknown> {
    const { scope } = this.ambient;
    if (scope?.transaction !== this.transaction) return Promise.reject(usedElsewhere());
    const result = this.last.then(() => this.execute(call, scope));
    this.last = result.catch(() => undefined);
    return result;
  }

  /** The connection stays with the transaction. What the client left uncommitted is undone. */
  release(): void {
    this.last = this.last.then(() => this.end('rollback'));
  }

  private async execute(call: QueryCall, scope: Scope): Promise<unknown> {
    const statements = call.text === undefined ? undefined : controlIn(call.text);
    if (!statements) return this.data(call, scope);
    if ('submittable' in call) throw refused('Transaction control in a query object');
    const results = [];
    for (const statement of statements) results.push(await this.control(statement, scope));
    return results.length === 1 ? results[0] : results;
  }

  private data(call: QueryCall, scope: Scope): Promise<unknown> {
    const { transaction } = this;
    const run = async (session: Session): Promise<unknown> => {
      const relay = (notice: unknown): boolean => this.emit('notice', notice);
      if ('submittable' in call) transaction.holdForCursor();
      session.client.on('notice', relay);
      return send(call, session).finally(() => session.client.off('notice', relay));
    };
    // Without its text, a statement is never tried a second time.
    const text = 'submittable' in call ? undefined : call.text;
    if (!this.inner) return transaction.statement(scope, text, run);
    return transaction.innerStatement(this.ownerIn(scope), text, run);
  }

  private async control(statement: Statement, scope: Scope): Promise<unknown> {
    const { text } = statement;
    if (!scope.inForce && statement.kind !== 'rollback') throw transactionEnded();
    switch (statement.kind) {
      case 'begin':
        return this.begin(statement.modes, scope);
      case 'commit':
      case 'rollback': {
        const result = await this.end(statement.kind);
        if (statement.chain) await this.begin('', scope);
        return result;
      }
      case 'set_transaction':
        await this.innerControl(text, scope, (session) => applyModes(statement.modes, session));
        return resultOf('SET');
      case 'rollback_to':
        this.ownerIn(scope).loseOuterWrites();
        return this.innerControl(text, scope, (session) => session.send(text));
      case 'savepoint':
        return this.innerControl(text, scope, (session) => session.send(text));
      case 'two_phase':
      case 'listen':
        throw refused(text.trim());
      case 'other':
        return this.data({ text, query: text }, scope);
    }
  }

  private async begin(modes: string, scope: Scope): Promise<pg.QueryResult> {
    if (this.inner) return resultOf('BEGIN');
    const inner = await this.transaction.open(scope, 'client');
    try {
      if (modes)
        await this.transaction.innerControl(inner, (session) => applyModes(modes, session));
    } catch (error) {
      await this.transaction.rollback(inner);
      throw error;
    }
    this.inner = inner;
    return resultOf('BEGIN');
  }

  private async end(how: 'commit' | 'rollback'): Promise<pg.QueryResult> {
    const { inner } = this;
    this.inner = undefined;
    try {
      if (inner) await this.transaction[how](inner);
    } catch (error) {
      // As PostgreSQL answers the COMMIT of a transaction in which a statement failed.
      if (hasCode(error, IN_FAILED_TRANSACTION)) return resultOf('ROLLBACK');
      throw error;
    }
    return resultOf(how.toUpperCase());
  }

  private innerControl<T>(
    text: string,
    scope: Scope,
    run: (session: Session) => Promise<T>,
  ): Promise<T> {
    if (!this.inner) throw new PgLedgerError(`${text.trim()} needs a BEGIN on the same client.`);
    return this.transaction.innerControl(this.ownerIn(scope), run);
  }

  /** Its own savepoint, unless the caller has opened another since. */
  private ownerIn(scope: Scope): Scope {
    const { inner } = this;
    const current = scope.inForce;
    if (!inner || !current) return scope;
    return inner.inForce && current.depth > inner.depth ? current : inner;
  }
}

function refused(what: string): PgLedgerError {
  return new PgLedgerError(
    `${what} can't join the ledger's transaction. Run it in ledger.outside().`,
  );
}

function usedElsewhere(): PgLedgerError {
  return new PgLedgerError(
    'This client was taken from the pool in a transaction, and works only there. ' +
      'Connect a client that you mean to keep at boot, or in ledger.outside().',
  );
}
