import pg from 'pg';
import { hasCode } from '../driver-errors.js';
import type { InnerErrors } from '../pooled/inner-transaction.js';
import { BLOCKED_BY_CURSOR, IN_OUTSIDE, LentClient } from '../pooled/lent-client.js';
import { plain, type SqlTransaction } from '../sql/sql-transaction.js';
import { LedgerError } from '../transaction.js';
import { ClientSettings } from './client-settings.js';
import { IN_FAILED_TRANSACTION, NO_SUCH_SAVEPOINT } from './errors.js';
import { NOT_IN_A_TRANSACTION, READ_ONLY_TRANSACTION } from './errors.js';
import type { PgConnection, PgUnit } from './pg-connection.js';
import { answer, parseQuery, valuesOf } from './query-call.js';
import type { JoiningClient, QueryArguments, QueryCall } from './query-call.js';
import { controlIn, mayOnlyRead, outlivesTransaction, type Statement } from './statements.js';

type PgTransaction = SqlTransaction<PgConnection>;

const SESSION_LOCK =
  "A session's advisory lock would be released before the ledger's transaction commits, and so " +
  'protect nothing. Use pg_advisory_xact_lock, which lasts until the commit.';

/** PostgreSQL ends this mode with its savepoint. */
const READ_ONLY = 'savepoint onceward_read; set transaction read only';

/** Thrown to undo a statement whose effect has been noted. */
const UNDO = new Error('undone');

const tagged = (command: string): pg.QueryResult => ({
  command,
  rowCount: null,
  oid: 0,
  rows: [],
  fields: [],
});

const ERRORS: InnerErrors = {
  noSavepoint: (name) => databaseError(`savepoint "${name}" does not exist`, NO_SUCH_SAVEPOINT),
};

/** A lent client with the methods of `pg`'s. It behaves as PostgreSQL does, after a failure too. */
export class PgLentClient extends LentClient<QueryCall, PgConnection, JoiningClient> {
  readonly escapeIdentifier = pg.escapeIdentifier;
  readonly escapeLiteral = pg.escapeLiteral;
  protected readonly errors = ERRORS;
  private settings?: ClientSettings;

  query(...args: QueryArguments): unknown {
    const call = parseQuery(args);
    return answer(call, this.run(call));
  }

  protected async join(call: QueryCall, unit: PgUnit): Promise<unknown> {
    const statements = call.text === undefined ? undefined : controlIn(call.text);
    if (!statements) return this.data(call, unit);
    if ('submittable' in call)
      throw new LedgerError(`A query object can't control the transaction. ${IN_OUTSIDE}`);
    const results = [];
    for (const statement of statements) {
      const own = statements.length === 1 ? call : { text: statement.text, query: statement.text };
      results.push(await (this.real ? this.passOn(own) : this.control(statement, own, unit)));
    }
    return results.length === 1 ? results[0] : results;
  }

  protected async restoreSession(client: JoiningClient): Promise<void> {
    for (const { sql, parameters } of this.settings?.forSession() ?? []) {
      await client.queryDirectly(sql, [...parameters]);
    }
  }

  protected override endInner(how: 'commit' | 'rollback'): Promise<string> {
    this.settings?.endTransaction();
    return super.endInner(how);
  }

  private async control(statement: Statement, call: QueryCall, unit: PgUnit): Promise<unknown> {
    switch (statement.kind) {
      case 'set':
        return this.set(statement, call, unit);
      case 'reset_all':
        this.settings?.reset();
        return tagged('RESET');
      case 'session_lock':
        throw new LedgerError(SESSION_LOCK);
      case 'two_phase':
      case 'listen':
        throw new LedgerError(
          `${statement.text.trim()} can't join the ledger's transaction. ${IN_OUTSIDE}`,
        );
      case 'other':
        return this.data(call, unit);
      default: {
        if (statement.kind === 'savepoint' || statement.kind === 'release') this.assertNotFailed();
        const command = await this.controlInner(statement, unit);
        return command ? tagged(command) : this.passOn(call);
      }
    }
  }

  private async data(call: QueryCall, ambient: PgUnit): Promise<unknown> {
    const { inner } = this;
    this.assertNotFailed();
    const unit = this.ownerIn(ambient);
    const send = (readOnly: boolean): Promise<unknown> =>
      unit.query(
        (transaction) => this.send(call, unit, transaction, readOnly),
        () => this.passOn(call),
        { failsAlone: readOnly || unit !== inner?.unit, readOnly },
      );
    try {
      if (inner?.isReadOnly) return await send(true);
      if (!('submittable' in call) && unit.others.length > 0 && mayOnlyRead(call.text ?? '')) {
        // A read loses nothing to another unit's rollback. Only PostgreSQL knows what a function does.
        try {
          return await send(true);
        } catch (error) {
          if (!hasCode(error, READ_ONLY_TRANSACTION)) throw error;
        }
      }
      return await send(false);
    } catch (error) {
      if (inner?.unit === unit) inner.hasFailed = true;
      if (hasCode(error, NOT_IN_A_TRANSACTION)) (error as Error).message += `. ${IN_OUTSIDE}`;
      throw error;
    }
  }

  private send(
    call: QueryCall,
    unit: PgUnit,
    transaction: PgTransaction,
    readOnly: boolean,
  ): Promise<unknown> {
    const settings = this.settings?.isEmpty ? undefined : this.settings;
    if (settings) transaction.defer(settings.apply());
    if (readOnly) transaction.defer(plain(READ_ONLY));
    if ('submittable' in call)
      unit.scheduler.limitWaits(this.ledger.lockTimeoutMs, BLOCKED_BY_CURSOR);
    return transaction.send(async (connection, ahead) => {
      const { text = '' } = call;
      this.connection = connection;
      connection.surelyWrote ||= !mayOnlyRead(text);
      connection.isSpent ||= outlivesTransaction(text);
      const relay = (notice: unknown): boolean => this.emit('notice', notice);
      connection.client.on('notice', relay);
      try {
        const result = await connection.run(call, ahead, this.inner?.isolation);
        if (readOnly) transaction.release('onceward_read');
        if (settings) transaction.defer(settings.restore());
        return result;
      } finally {
        connection.client.off('notice', relay);
      }
    });
  }

  /** Lets PostgreSQL work the values out, notes them as this client's, and undoes the statement. */
  private async set(
    statement: Statement & { kind: 'set' },
    call: QueryCall,
    ambient: PgUnit,
  ): Promise<unknown> {
    const values = valuesOf(call);
    const isLocal = statement.isLocal || values.includes(true);
    // Outside a transaction of the client's own, a local setting can only be meant for the ledger's.
    if (isLocal && !this.inner) return this.data(call, ambient);
    this.assertNotFailed();
    const names = statement.names.map((name) =>
      (name.startsWith('$') ? String(values[Number(name.slice(1)) - 1]) : name).toLowerCase(),
    );
    const unit = this.ownerIn(ambient);
    let result: unknown;
    const tryOut = async (transaction: PgTransaction): Promise<never> => {
      result = await transaction.send((connection, ahead) =>
        connection.run(call, ahead, this.inner?.isolation),
      );
      const { rows } = await transaction.query(ClientSettings.read(names));
      (this.settings ??= new ClientSettings()).keep(names, rows[0], isLocal);
      throw UNDO;
    };
    return unit
      .query(tryOut, () => this.passOn(call), { failsAlone: true })
      .catch((error: unknown) => {
        if (error !== UNDO) throw error;
        return result;
      });
  }

  private assertNotFailed(): void {
    if (!this.inner?.hasFailed) return;
    const message =
      'current transaction is aborted, commands ignored until end of transaction block';
    throw databaseError(message, IN_FAILED_TRANSACTION);
  }
}

function databaseError(message: string, code: string): pg.DatabaseError {
  return Object.assign(new pg.DatabaseError(message, 0, 'error'), { severity: 'ERROR', code });
}
