import { EventEmitter } from 'node:events';
import type { SqlConnection } from '../sql/sql-transaction.js';
import { LedgerError } from '../transaction.js';
import { InnerTransaction, type InnerErrors } from './inner-transaction.js';
import type { Joinable, SqlUnit } from './joinable.js';

/** A statement that begins, divides or ends a client's own transaction. */
export type TransactionControl = { readonly text: string } & (
  | { readonly kind: 'begin' | 'set_transaction'; readonly modes: string }
  | { readonly kind: 'commit' | 'rollback'; readonly chain: boolean }
  | { readonly kind: 'savepoint' | 'release' | 'rollback_to'; readonly name: string }
);

/** A connection of the application's pool. */
export interface RealClient<Call> {
  /** Joins the transaction in force, if there is one. */
  run(call: Call): Promise<unknown>;
  release(discard?: boolean | Error): void;
}

export const IN_OUTSIDE = 'Run it in ledger.outside().';
export const BLOCKED_BY_CURSOR =
  'A transaction has one connection, and an open cursor or stream holds it. ' +
  'Read that to its end, or close it, before the next query.';
const USED_ELSEWHERE =
  'This client was taken from the pool in a transaction, and works only there until that ends. ' +
  'Connect a client that you mean to keep at boot, or in ledger.outside().';

/**
 * What a pool gives out in a transaction: a client whose queries join it, and whose `BEGIN` opens
 * a savepoint. Once the transaction has ended, it takes a real client and passes everything on.
 * A subclass adds its driver's methods, and reads its database's statements.
 */
export abstract class LentClient<
  Call,
  Connection extends SqlConnection,
  Real extends RealClient<Call>,
> extends EventEmitter {
  protected inner?: InnerTransaction<Connection>;
  /** The transaction's connection, once this client has used it. */
  protected connection?: Connection & { isSpent: boolean };
  protected real?: Promise<Real>;
  protected abstract readonly errors: InnerErrors;
  /** As on a real client, queries run in the order of their calls. */
  private last?: Promise<unknown>;

  constructor(
    protected readonly ledger: Joinable<Connection>,
    private readonly lentIn: SqlUnit<Connection>,
    private readonly takeRealClient: () => Promise<Real>,
  ) {
    super();
  }

  run(call: Call): Promise<unknown> {
    const route = (): Promise<unknown> => this.route(call);
    return (this.last = this.last?.then(route, route) ?? route());
  }

  /** Serves `pool.query()`, whose caller has no client for a second query. */
  async runOnce(call: Call): Promise<unknown> {
    try {
      const result = await this.run(call);
      if (!this.inner) return result;
      throw new LedgerError(
        'A transaction begun with pool.query() has no client to go on with. ' +
          'Take one from the pool, or use ledger.transaction().',
      );
    } finally {
      this.release();
    }
  }

  /** The connection stays with the transaction. What the client left uncommitted is undone. */
  release(discard?: boolean | Error): void {
    if (discard && this.connection) this.connection.isSpent = true;
    const end = async (): Promise<void> => {
      if (this.inner) await this.endInner('rollback');
      await this.real?.then(
        (client) => client.release(discard),
        () => undefined,
      );
      this.real = undefined;
    };
    this.last = this.last?.then(end, end);
  }

  /** Runs a call in the transaction. `ambient` is the caller's unit of work. */
  protected abstract join(call: Call, ambient: SqlUnit<Connection>): Promise<unknown>;

  /** Gives a real client what this one has `SET`. */
  protected abstract restoreSession(client: Real): Promise<void>;

  /** Gives the command that took effect, or nothing if the ledger's transaction has ended meanwhile. */
  protected async controlInner(
    statement: TransactionControl,
    ambient: SqlUnit<Connection>,
  ): Promise<string | undefined> {
    switch (statement.kind) {
      case 'begin':
        this.inner ??= await InnerTransaction.begin(ambient, this.errors);
        this.inner?.setModes(statement.modes);
        return this.inner && 'BEGIN';
      case 'commit':
      case 'rollback': {
        const command = await this.endInner(statement.kind);
        if (statement.chain) this.inner = await InnerTransaction.begin(ambient, this.errors);
        return command;
      }
      case 'set_transaction':
        this.innerFor(statement).setModes(statement.modes);
        return 'SET';
      case 'savepoint':
      case 'release':
        await this.innerFor(statement)[statement.kind](statement.name);
        return statement.kind.toUpperCase();
      case 'rollback_to':
        await this.innerFor(statement).rollbackTo(statement.name);
        return 'ROLLBACK';
    }
  }

  protected async endInner(how: 'commit' | 'rollback'): Promise<string> {
    const { inner } = this;
    this.inner = undefined;
    return inner ? inner.end(how) : how.toUpperCase();
  }

  protected async passOn(call: Call): Promise<unknown> {
    this.real ??= this.takeRealClient().then(async (client) => {
      await this.restoreSession(client);
      return client;
    });
    return (await this.real).run(call);
  }

  /** The unit that a query belongs to: the client's own transaction, unless the caller has opened a unit since. */
  protected ownerIn(ambient: SqlUnit<Connection>): SqlUnit<Connection> {
    const own = this.inner?.unit;
    const { open } = ambient.scheduler;
    return own && (open.indexOf(own) >= open.indexOf(ambient) || !open.includes(own))
      ? own
      : ambient;
  }

  private async route(call: Call): Promise<unknown> {
    const ambient = this.ledger.unit;
    const unit = ambient?.root === this.lentIn.root ? ambient : this.inner?.unit;
    if (!unit && this.lentIn.current) throw new LedgerError(USED_ELSEWHERE);
    return unit ? this.join(call, unit) : this.passOn(call);
  }

  private innerFor({ text }: TransactionControl): InnerTransaction<Connection> {
    if (this.inner) return this.inner;
    throw new LedgerError(`${text.trim()} needs a BEGIN on the same client.`);
  }
}
