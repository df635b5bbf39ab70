import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SqlConnection } from '../sql/sql-transaction.js';
import { LedgerError } from '../transaction.js';
import type { SqlUnit } from './joinable.js';

const MODE =
  /isolation level (read (?:un)?committed|repeatable read|serializable)|read only|read write|(?:not )?deferrable/g;

/** The errors that the database would give, as its driver makes them. */
export interface InnerErrors {
  noSavepoint(name: string): Error;
}

interface Savepoint<Connection extends SqlConnection> {
  readonly name: string;
  readonly unit: SqlUnit<Connection>;
}

/**
 * A client's own `BEGIN` to `COMMIT`, inside the ledger's transaction. It and each of its savepoints
 * is a unit of work.
 */
export class InnerTransaction<Connection extends SqlConnection> {
  isolation?: string;
  isReadOnly = false;
  /** In PostgreSQL, a failed query leaves only a rollback. */
  hasFailed = false;
  private readonly savepoints: Savepoint<Connection>[] = [];

  private constructor(
    private readonly outermost: SqlUnit<Connection>,
    private readonly errors: InnerErrors,
  ) {}

  /** Undefined if the ledger's transaction has ended meanwhile. */
  static async begin<Connection extends SqlConnection>(
    around: SqlUnit<Connection>,
    errors: InnerErrors,
  ): Promise<InnerTransaction<Connection> | undefined> {
    const unit = await around.nest();
    if (!unit) return undefined;
    // What was started together with this BEGIN must have asked by its answer, and so waits.
    await nextTurn();
    return new InnerTransaction(shared(unit), errors);
  }

  get unit(): SqlUnit<Connection> {
    return this.savepoints.at(-1)?.unit ?? this.outermost;
  }

  setModes(modes: string): void {
    const unknown = modes.replace(MODE, '').trim();
    if (unknown) throw new LedgerError(`There is no transaction mode "${unknown}".`);
    for (const [mode, level] of modes.matchAll(MODE)) {
      if (level) this.isolation = level;
      else if (mode.startsWith('read')) this.isReadOnly = mode === 'read only';
    }
  }

  async savepoint(name: string): Promise<void> {
    const unit = (await this.unit.nest()) as SqlUnit<Connection>;
    this.savepoints.push({ name, unit: shared(unit) });
  }

  async release(name: string): Promise<void> {
    await this.commitFrom(this.indexOf(name));
  }

  async rollbackTo(name: string): Promise<void> {
    const [first] = this.savepoints.splice(this.indexOf(name));
    await first?.unit.rollback();
    this.hasFailed = false;
    await this.savepoint(name);
  }

  /** Gives the command that took effect. */
  async end(how: 'commit' | 'rollback'): Promise<'COMMIT' | 'ROLLBACK'> {
    try {
      if (how === 'rollback' || this.hasFailed) return 'ROLLBACK';
      await this.commitFrom(0);
      await this.outermost.commit();
      return 'COMMIT';
    } finally {
      await this.outermost.rollback();
    }
  }

  private async commitFrom(index: number): Promise<void> {
    for (const { unit } of this.savepoints.splice(index).reverse()) await unit.commit();
  }

  private indexOf(name: string): number {
    const index = this.savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (index === -1) throw this.errors.noSavepoint(name);
    return index;
  }
}

function shared<Connection extends SqlConnection>(unit: SqlUnit<Connection>): SqlUnit<Connection> {
  unit.sharedSince = unit.scheduler.tick();
  return unit;
}
