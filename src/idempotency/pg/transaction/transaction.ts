import { hasCode, IN_FAILED_TRANSACTION, READ_ONLY_TRANSACTION } from '../errors.js';
import { PgLedgerError, transactionEnded } from '../errors.js';
import type { Settings } from '../options.js';
import { mayOnlyRead } from '../pool/statements.js';
import { incomplete, innerFailed, leftOpen } from './refusals.js';
import { Scope, type ScopeKind } from './scope.js';
import { Session, type Connection } from './session.js';
import { Turns, type Need } from './turns.js';

type Run<T> = (session: Session) => Promise<T>;

const savepointOf = ({ depth }: Pick<Scope, 'depth'>): string => `savepoint onceward_${depth}`;

const needOf = (text: string | undefined): Need =>
  text !== undefined && mayOnlyRead(text) ? 'read' : 'write';

/** One transaction in PostgreSQL, and the savepoints in it. */
export class Transaction {
  /** Resolves once it has committed or rolled back. */
  readonly ended: Promise<void>;
  private announceEnd!: () => void;
  private readonly session: Session;
  private readonly turns: Turns;

  private constructor(connection: Connection, settings: Settings) {
    const { lockTimeoutMs, idleTimeoutMs } = settings;
    this.ended = new Promise((resolve) => (this.announceEnd = resolve));
    this.turns = new Turns(settings);
    this.session = new Session(connection, Math.max(idleTimeoutMs, lockTimeoutMs), (loss) =>
      this.turns.refuseAll(loss),
    );
  }

  /** The time-outs are local ones: PgBouncer refuses them at start-up, and mixes up sessions. */
  static async begin(connection: Connection, settings: Settings): Promise<Scope> {
    const transaction = new Transaction(connection, settings);
    try {
      await transaction.session.control(
        settings.isolation ? `begin isolation level ${settings.isolation}` : 'begin',
        `set local lock_timeout = ${settings.lockTimeoutMs}`,
        `set local idle_in_transaction_session_timeout = ${settings.idleTimeoutMs}`,
      );
    } catch (error) {
      transaction.session.lose(error);
      transaction.session.release();
      throw error;
    }
    return transaction.push('work');
  }

  /** Opens a savepoint within `parent`. */
  open(parent: Scope, kind: ScopeKind): Promise<Scope> {
    return this.inTurn(parent, 'write', async (owner) => {
      await this.session.control(savepointOf({ depth: this.turns.stack.length }));
      return this.push(kind, owner);
    });
  }

  /** Runs a statement that would commit by itself on a plain pool, and so fails by itself. */
  statement<T>(scope: Scope, text: string | undefined, run: Run<T>): Promise<T> {
    return this.inTurn(scope, needOf(text), (owner) => this.guarded(owner, text, run));
  }

  /** Runs a statement between a client's `BEGIN` and `COMMIT`, all of which its failure aborts. */
  innerStatement<T>(scope: Scope, text: string | undefined, run: Run<T>): Promise<T> {
    return this.inTurn(scope, needOf(text), async (owner) => {
      if (this.above(owner).length === 0) return this.unguarded(run);
      return this.guarded(owner, text, run).catch((error: unknown) => {
        owner.incomplete = true;
        throw error;
      });
    });
  }

  /** Runs a statement that acts on the innermost savepoint, which must be the scope's own. */
  innerControl<T>(scope: Scope, run: Run<T>): Promise<T> {
    return this.inTurn(scope, 'commit', (owner) => {
      if (this.above(owner).length > 0) throw leftOpen();
      return this.unguarded(run);
    });
  }

  holdForCursor(): void {
    this.turns.holdForCursor();
  }

  /** Rolls the scope back, and rejects, if it can't be committed whole. */
  async commit(scope: Scope): Promise<void> {
    try {
      await this.inTurn(scope, 'commit', async () => {
        if (this.above(scope).length > 0) throw leftOpen();
        if (scope.incomplete) throw incomplete();
        const tag = await this.session.control(
          scope.parent ? `release ${savepointOf(scope)}` : 'commit',
        );
        if (tag === 'ROLLBACK')
          throw new PgLedgerError('PostgreSQL answered COMMIT with ROLLBACK.');
        scope.state = 'committed';
        this.pop(scope);
        const heir = scope.inForce;
        if (heir) this.recordWrite(heir);
      });
    } catch (error) {
      await this.rollback(scope);
      throw error;
    }
  }

  /** Never rejects: if it fails, the connection is closed, which rolls everything back. */
  async rollback(scope: Scope): Promise<void> {
    if (scope.state !== 'open' || !this.turns.stack.includes(scope)) return;
    scope.state = 'rolled_back';
    this.turns.reassign();
    const savepoint = savepointOf(scope);
    const commands = scope.parent
      ? [`rollback to ${savepoint}`, `release ${savepoint}`]
      : ['rollback'];
    try {
      if (!scope.parent && this.turns.heldByCursor) throw new Error('a cursor was left open');
      await this.turns.take(scope, 'rollback', async () => {
        await this.session.control(...commands);
        this.pop(scope);
      });
    } catch (error) {
      // An outer scope's rollback may have come first, and done the job.
      if (!this.turns.stack.includes(scope)) return;
      this.session.lose(error);
      this.pop(scope);
    }
  }

  private async inTurn<T>(
    scope: Scope,
    need: Need,
    task: (owner: Scope) => Promise<T>,
  ): Promise<T> {
    if (this.session.loss && scope.inForce) throw this.session.loss;
    return this.turns.take(scope, need, async () => {
      const owner = scope.inForce;
      if (!owner) throw transactionEnded();
      if (this.above(owner).length === 0) return task(owner);
      return task(owner).catch((error: unknown) => {
        throw hasCode(error, IN_FAILED_TRANSACTION) ? innerFailed(error) : error;
      });
    });
  }

  private async guarded<T>(owner: Scope, text: string | undefined, run: Run<T>): Promise<T> {
    const { session } = this;
    if (this.above(owner).length > 0 && needOf(text) === 'read') {
      // A read has nothing to lose to a rollback. Only PostgreSQL knows what a function does.
      try {
        return await session.guarded(() => run(session), 'set transaction read only');
      } catch (error) {
        if (!hasCode(error, READ_ONLY_TRANSACTION)) throw error;
      }
    }
    const result = await session.guarded(() => run(session));
    this.recordWrite(owner);
    return result;
  }

  private async unguarded<T>(run: Run<T>): Promise<T> {
    await this.session.control();
    return run(this.session);
  }

  private recordWrite(owner: Scope): void {
    for (const inner of this.above(owner)) inner.outerWriters.add(owner);
  }

  private above(scope: Scope): Scope[] {
    return this.turns.stack.slice(scope.depth + 1);
  }

  private push(kind: ScopeKind, parent?: Scope): Scope {
    const scope = new Scope(this, kind, this.turns.stack.length, parent);
    this.turns.stack.push(scope);
    return scope;
  }

  private pop(scope: Scope): void {
    if (!this.turns.stack.includes(scope)) return;
    for (const ended of this.turns.stack.splice(scope.depth)) {
      if (ended.state === 'committed') continue;
      ended.state = 'rolled_back';
      ended.loseOuterWrites();
    }
    this.turns.reassign();
    if (scope.parent) return;
    this.session.release();
    this.announceEnd();
  }
}
