import { EventEmitter } from 'node:events';
import pg from 'pg';
import { plain, type SqlTransaction } from '../sql/sql-transaction.js';
import { LedgerError } from '../transaction.js';
import { ClientSettings } from './client-settings.js';
import { hasCode, NOT_IN_A_TRANSACTION, READ_ONLY_TRANSACTION } from './errors.js';
import { InnerTransaction } from './inner-transaction.js';
import type { JoiningClient, Joinable } from './joinable.js';
import type { PgConnection, PgUnit } from './pg-connection.js';
import { answer, parseQuery, valuesOf, type QueryArguments, type QueryCall } from './query-call.js';
import { controlIn, mayOnlyRead, outlivesTransaction, type Statement } from './statements.js';

type PgTransaction = SqlTransaction<PgConnection>;

const IN_OUTSIDE = 'Run it in ledger.outside().';
const BLOCKED_BY_CURSOR =
  'A transaction has one connection, and an open cursor or stream holds it. ' +
  'Read that to its end, or close it, before the next query.';
const SESSION_LOCK =
  "A session's advisory lock would be released before the ledger's transaction commits, and so " +
  'protect nothing. Use pg_advisory_xact_lock, which lasts until the commit.';
const USED_ELSEWHERE =
  'This client was taken from the pool in a transaction, and works only there until that ends. ' +
  'Connect a client that you mean to keep at boot, or in ledger.outside().';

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

/**
 * What the pool gives out in a transaction: a client whose queries join it, and whose `BEGIN` opens
 * a savepoint. Once the transaction has ended, it takes a real client and passes everything on.
 */
export class LentClient extends EventEmitter {
  readonly escapeIdentifier = pg.escapeIdentifier;
  readonly escapeLiteral = pg.escapeLiteral;
  private inner?: InnerTransaction;
  private settings?: ClientSettings;
  private connection?: PgConnection;
  private real?: Promise<JoiningClient>;
  /** As on a real client, queries run in the order of their calls. */
  private last?: Promise<unknown>;

  constructor(
    private readonly ledger: Joinable,
    private readonly lentIn: PgUnit,
    private readonly takeRealClient: () => Promise<JoiningClient>,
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
    const execute = (): Promise<unknown> => this.execute(call);
    return (this.last = this.last?.then(execute, execute) ?? execute());
  }

  /** The connection stays with the transaction. What the client left uncommitted is undone. */
  release(discard?: boolean | Error): void {
    if (discard && this.connection) this.connection.isSpent = true;
    const end = async (): Promise<void> => {
      if (this.inner) await this.end('rollback');
      await this.real?.then(
        (client) => client.release(discard),
        () => undefined,
      );
      this.real = undefined;
    };
    this.last = this.last?.then(end, end);
  }

  private async execute(call: QueryCall): Promise<unknown> {
    const ambient = this.ledger.unit;
    const unit = ambient?.root === this.lentIn.root ? ambient : this.inner?.unit;
    if (!unit && this.lentIn.current) throw new LedgerError(USED_ELSEWHERE);
    if (!unit) return this.passOn(call);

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

  private async control(statement: Statement, call: QueryCall, unit: PgUnit): Promise<unknown> {
    switch (statement.kind) {
      case 'begin':
        this.inner ??= await InnerTransaction.begin(unit);
        this.inner?.setModes(statement.modes);
        return this.inner ? tagged('BEGIN') : this.passOn(call);
      case 'commit':
      case 'rollback': {
        const result = tagged(await this.end(statement.kind));
        if (statement.chain) this.inner = await InnerTransaction.begin(unit);
        return result;
      }
      case 'set_transaction':
        this.innerFor(statement).setModes(statement.modes);
        return tagged('SET');
      case 'savepoint':
      case 'release':
        await this.innerFor(statement)[statement.kind](statement.name);
        return tagged(statement.kind.toUpperCase());
      case 'rollback_to':
        await this.innerFor(statement).rollbackTo(statement.name);
        return tagged('ROLLBACK');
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
    }
  }

  private async data(call: QueryCall, ambient: PgUnit): Promise<unknown> {
    const { inner } = this;
    inner?.assertNotFailed();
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
    this.inner?.assertNotFailed();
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

  private async end(how: 'commit' | 'rollback'): Promise<string> {
    const { inner } = this;
    this.inner = undefined;
    this.settings?.endTransaction();
    return inner ? inner.end(how) : how.toUpperCase();
  }

  private async passOn(call: QueryCall): Promise<unknown> {
    this.real ??= this.takeRealClient().then(async (client) => {
      for (const { sql, parameters } of this.settings?.forSession() ?? []) {
        await client.queryDirectly(sql, [...parameters]);
      }
      return client;
    });
    return (await this.real).run(call);
  }

  private innerFor({ text }: Statement): InnerTransaction {
    if (this.inner) return this.inner;
    throw new LedgerError(`${text.trim()} needs a BEGIN on the same client.`);
  }

  /** Its own transaction, unless the caller has opened a unit since. */
  private ownerIn(ambient: PgUnit): PgUnit {
    const own = this.inner?.unit;
    const { open } = ambient.scheduler;
    return own && (open.indexOf(own) >= open.indexOf(ambient) || !open.includes(own))
      ? own
      : ambient;
  }
}
