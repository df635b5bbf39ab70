import { setImmediate as nextTurn } from 'node:timers/promises';
import pg from 'pg';
import { LedgerError } from '../transaction.js';
import { IN_FAILED_TRANSACTION } from './errors.js';
import type { PgUnit } from './pg-connection.js';

const MODE =
  /isolation level (read (?:un)?committed|repeatable read|serializable)|read only|read write|(?:not )?deferrable/g;

interface Savepoint {
  readonly name: string;
  readonly unit: PgUnit;
}

/**
 * A client's own `BEGIN` to `COMMIT`, inside the ledger's transaction. It and each of its savepoints
 * is a unit of work. To its client it behaves as PostgreSQL does, after a failure too.
 */
export class InnerTransaction {
  isolation?: string;
  isReadOnly = false;
  hasFailed = false;
  private readonly savepoints: Savepoint[] = [];

  private constructor(private readonly outermost: PgUnit) {}

  /** Undefined if the ledger's transaction has ended meanwhile. */
  static async begin(around: PgUnit): Promise<InnerTransaction | undefined> {
    const unit = await around.nest();
    if (!unit) return undefined;
    // What was started together with this BEGIN must have asked by its answer, and so waits.
    await nextTurn();
    return new InnerTransaction(shared(unit));
  }

  get unit(): PgUnit {
    return this.savepoints.at(-1)?.unit ?? this.outermost;
  }

  setModes(modes: string): void {
    const unknown = modes.replace(MODE, '').trim();
    if (unknown) throw new LedgerError(`PostgreSQL has no transaction mode "${unknown}".`);
    for (const [mode, level] of modes.matchAll(MODE)) {
      if (level) this.isolation = level;
      else if (mode.startsWith('read')) this.isReadOnly = mode === 'read only';
    }
  }

  assertNotFailed(): void {
    if (!this.hasFailed) return;
    const message =
      'current transaction is aborted, commands ignored until end of transaction block';
    throw databaseError(message, IN_FAILED_TRANSACTION);
  }

  async savepoint(name: string): Promise<void> {
    this.assertNotFailed();
    const unit = (await this.unit.nest()) as PgUnit;
    this.savepoints.push({ name, unit: shared(unit) });
  }

  async release(name: string): Promise<void> {
    this.assertNotFailed();
    await this.commitFrom(this.indexOf(name));
  }

  async rollbackTo(name: string): Promise<void> {
    const [first] = this.savepoints.splice(this.indexOf(name));
    await first?.unit.rollback();
    this.hasFailed = false;
    await this.savepoint(name);
  }

  /** Gives the tag that PostgreSQL would answer with. */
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
    if (index === -1) throw databaseError(`savepoint "${name}" does not exist`, '3B001');
    return index;
  }
}

function shared(unit: PgUnit): PgUnit {
  unit.sharedSince = unit.scheduler.tick();
  return unit;
}

function databaseError(message: string, code: string): pg.DatabaseError {
  return Object.assign(new pg.DatabaseError(message, 0, 'error'), { severity: 'ERROR', code });
}
