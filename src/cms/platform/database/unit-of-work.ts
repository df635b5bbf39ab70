import { Logger } from '@nestjs/common';
import { DatabaseError } from './database.error.js';
import { inOrder, plain } from './engines/engine.js';
import type { Engine, Rows, Session, Statement, Usage } from './engines/engine.js';

const logger = new Logger('Database');
const ENDED = Promise.resolve();

export type CommitCallback = () => void | Promise<void>;

/**
 * A transaction, or a part of one that can be undone alone. It costs nothing until its first
 * write. A part needs a savepoint only if something was written before it: otherwise it opens the
 * session itself, and undoing it is a plain rollback.
 */
export class UnitOfWork {
  /** A part stays `kept`. The outermost unit is so only while it commits. */
  private state: 'open' | 'kept' | 'committed' | 'undone' = 'open';
  private session?: Promise<Session>;
  private savepoint?: string;
  private failure?: Error;
  /** Writes that have not been sent yet. */
  private readonly deferred: Statement[] = [];
  private hasDeferred = false;
  private lastStep: Promise<unknown> = Promise.resolve();
  private readonly afterCommit: CommitCallback[] = [];
  private readonly depth: number;
  private end?: Promise<void>;
  private announceEnd?: () => void;

  constructor(
    private readonly engine: Engine,
    private readonly usage: Usage,
    private readonly parent?: UnitOfWork,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** The unit that work begun under this one now belongs to. */
  get current(): UnitOfWork {
    return this.state === 'kept' && this.parent ? this.parent.current : this;
  }

  /** Whether reads would see rows that are not committed. */
  get hasWritten(): boolean {
    if (this.state !== 'open' || this.undone) return false;
    return this.session !== undefined || this.hasDeferred || this.parent?.hasWritten === true;
  }

  get isPart(): boolean {
    return this.parent !== undefined;
  }

  private get undone(): boolean {
    return this.state === 'undone' || this.parent?.undone === true;
  }

  /** Keeps what `work` wrote if it resolves, and undoes it if it, or any query in it, fails. */
  async run<T>(work: (unit: UnitOfWork) => Promise<T>): Promise<T> {
    try {
      let result: T;
      try {
        result = await work(this);
        await this.settled();
        this.assertUsable();
      } catch (error) {
        await this.undo();
        throw error;
      }
      await this.keep();
      return result;
    } finally {
      this.end ??= ENDED;
      this.announceEnd?.();
    }
  }

  nest<T>(work: (unit: UnitOfWork) => Promise<T>, usage: Usage): Promise<T> {
    const part = new UnitOfWork(this.engine, usage, this);
    return this.inTurn(() => part.run(work));
  }

  query(statement: Statement): Promise<Rows> {
    return this.inTurn(() => this.execute(statement));
  }

  defer({ sql, parameters }: Statement): void {
    this.assertUsable();
    this.hasDeferred = true;
    this.lastStep = this.lastStep.then(() =>
      this.deferred.push({ sql, parameters, slow: this.usage.slow }),
    );
  }

  onCommit(callback: CommitCallback): void {
    if (this.state === 'committed') void callSafely(callback);
    else this.afterCommit.push(callback);
  }

  /** Resolves once the outermost transaction has committed or rolled back. */
  whenEnded(): Promise<void> {
    if (this.parent) return this.parent.whenEnded();
    return (this.end ??= new Promise((resolve) => (this.announceEnd = resolve)));
  }

  /** Savepoints form a stack, so parts and queries that are started together take turns. */
  private inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = this.lastStep.then(step);
    this.lastStep = result.catch(() => undefined);
    return result;
  }

  /** Waits for steps that the work started and didn't wait for itself. */
  private async settled(): Promise<void> {
    for (let last; last !== this.lastStep;) await (last = this.lastStep);
  }

  private async execute({ sql, parameters }: Statement): Promise<Rows> {
    try {
      this.assertUsable();
      const session = await this.open();
      this.assertUsable();
      return await session.query(
        { sql, parameters, slow: this.usage.slow },
        this.deferred.splice(0),
      );
    } catch (error) {
      // PostgreSQL refuses to go on after an error. Doing the same on SQLite keeps them alike.
      this.failure ??= error as Error;
      throw error;
    }
  }

  private assertUsable(): void {
    if (this.undone) throw new DatabaseError('other', 'the transaction has been rolled back');
    if (this.state !== 'open') throw new DatabaseError('other', 'the transaction has ended');
    if (this.failure) throw this.failure;
    this.parent?.assertUsable();
  }

  private open(): Promise<Session> {
    return (this.session ??= this.parent?.hasWritten
      ? this.openSavepoint(this.parent)
      : this.engine.begin(this.usage).then(inOrder));
  }

  private async openSavepoint(parent: UnitOfWork): Promise<Session> {
    this.savepoint = `part_${this.depth}`;
    await parent.execute(plain(`savepoint ${this.savepoint}`));
    return parent.open();
  }

  private async keep(): Promise<void> {
    if (this.parent) {
      this.joinTo(this.parent);
      return;
    }
    this.state = 'kept';
    try {
      const session = this.deferred.length > 0 ? this.open() : this.session;
      await (await session)?.commit(this.deferred);
    } catch (error) {
      this.state = 'undone';
      throw error;
    }
    this.state = 'committed';
    if (this.afterCommit.length > 0) await Promise.all(this.afterCommit.map(callSafely));
  }

  /** A part ends in its parent's turn, so what it hands over is in order. */
  private joinTo(parent: UnitOfWork): void {
    this.state = 'kept';
    parent.afterCommit.push(...this.afterCommit);
    if (this.savepoint) this.deferred.push(plain(`release savepoint ${this.savepoint}`));
    else parent.session ??= this.session;
    for (const statement of this.deferred) parent.deferred.push(statement);
    parent.hasDeferred ||= this.deferred.length > 0;
  }

  private async undo(): Promise<void> {
    this.state = 'undone';
    const session = await this.session?.catch(() => undefined);
    if (!this.savepoint) return session?.rollback();
    try {
      await this.parent?.execute(plain(`rollback to savepoint ${this.savepoint}`));
      await this.parent?.execute(plain(`release savepoint ${this.savepoint}`));
    } catch {
      // The parent has noted the failure, and will roll back in its turn.
    }
  }
}

/** The commit stands whatever a callback does, so its caller must not be told of a failure. */
export async function callSafely(callback: CommitCallback): Promise<void> {
  try {
    await callback();
  } catch (error) {
    logger.error(error);
  }
}
