import { ConnectionScheduler } from './connection-scheduler.js';
import { LedgerError, type Transaction } from './transaction.js';

/** Told whether a unit's writes have committed for good. It must not reject. */
export type EndHook = (committed: boolean) => unknown;

export interface QueryOptions {
  /** The query fails alone, as it would outside a transaction. Otherwise its unit fails with it. */
  readonly failsAlone?: boolean;
  /** The query changes nothing, so it loses nothing to another unit's rollback. */
  readonly readOnly?: boolean;
}

/** What the units of one transaction have in common. */
interface Shared<T extends Transaction> {
  readonly scheduler: ConnectionScheduler<UnitOfWork<T>>;
  readonly begin: () => T | Promise<T>;
  transaction?: T;
  savepoints: number;
  queriesUnderWay: number;
}

/** The savepoint of a unit that began with the transaction itself, and so needs none. */
const START = 0;

const ROLLED_BACK =
  'This query was not run: its transaction has been rolled back. Await it before the work ' +
  'returns, or start work that should outlive the transaction with ledger.outside().';
const QUERY_FAILED = 'a query in this transaction failed, and its error was caught';
const WRITES_LOST =
  'an inner transaction rolled back, and undid writes that were made beside it on the same ' +
  'connection. Make a write that should outlive it in ledger.outside(), or after it has ended.';

/**
 * What commits or rolls back as one: a transaction, or a part of one. It costs nothing until its
 * first query, which begins the transaction or sets the part's savepoint.
 */
export class UnitOfWork<T extends Transaction = Transaction> {
  /** Set for a library's own transaction: see {@link ConnectionScheduler}. */
  sharedSince = Infinity;
  private state: 'open' | 'committed' | 'rolled back' = 'open';
  private refusesLateWork = true;
  /** Why it can't commit any more. */
  private failure?: Error;
  private savepoint?: number;
  /** Units outside this one that wrote after its savepoint. Its rollback undoes their writes too. */
  private outsideWriters?: Set<UnitOfWork<T>>;
  private hooks: EndHook[] = [];

  private constructor(
    private readonly shared: Shared<T>,
    readonly parent?: UnitOfWork<T>,
  ) {
    shared.scheduler.open.push(this);
  }

  static outermost<T extends Transaction>(
    begin: Shared<T>['begin'],
    maxWaitMs: number,
  ): UnitOfWork<T> {
    const scheduler = new ConnectionScheduler<UnitOfWork<T>>(maxWaitMs);
    return new UnitOfWork({ scheduler, begin, savepoints: START, queriesUnderWay: 0 });
  }

  /** The unit that code begun under this one now belongs to. None once the outermost has ended. */
  get current(): UnitOfWork<T> | undefined {
    const isInForce =
      this.state === 'open' || (this.state === 'rolled back' && this.refusesLateWork);
    return isInForce ? this : this.parent?.current;
  }

  get root(): UnitOfWork<T> {
    return this.parent?.root ?? this;
  }

  get scheduler(): ConnectionScheduler<UnitOfWork<T>> {
    return this.shared.scheduler;
  }

  /** Whether a read must go through this unit to see what it has written. */
  get hasBegun(): boolean {
    const { transaction, queriesUnderWay } = this.shared;
    return this.state === 'open' && (transaction !== undefined || queriesUnderWay > 0);
  }

  /** The open units that are not around this one. */
  get others(): UnitOfWork<T>[] {
    return this.scheduler.open.filter((unit) => !this.isWithin(unit));
  }

  isWithin(other: UnitOfWork<T>): boolean {
    return this === other || (this.parent?.isWithin(other) ?? false);
  }

  /** Opens a part of this unit. Undefined if the transaction has ended by then. */
  nest(): Promise<UnitOfWork<T> | undefined> {
    const open = (parent: UnitOfWork<T>): UnitOfWork<T> => new UnitOfWork(this.shared, parent);
    return this.inTurn<UnitOfWork<T> | undefined>(open, () => undefined);
  }

  /** Runs a query in this unit, or calls `afterEnd` if the transaction has ended by its turn. */
  async query<R>(
    run: (transaction: T) => R | Promise<R>,
    afterEnd: () => R | Promise<R>,
    options: QueryOptions = {},
  ): Promise<R> {
    this.shared.queriesUnderWay++;
    try {
      return await this.inTurn((unit) => unit.execute(run, options), afterEnd);
    } finally {
      this.shared.queriesUnderWay--;
    }
  }

  /** Gives the connection back if the transaction has only read. False if it has written. */
  releaseUnlessWritten(): Promise<boolean> {
    const release = async (): Promise<boolean> => {
      const { transaction } = this.shared;
      if (transaction && (await (transaction.hasWritten?.() ?? true))) return false;
      await this.root.undoWrites();
      return true;
    };
    return this.inTurn(release, () => true);
  }

  /** Calls the hook once the outermost unit has committed, or this one's writes are undone. */
  afterEnd(hook: EndHook): unknown {
    const { heir } = this;
    if (heir?.state === 'open') return heir.hooks.push(hook);
    return hook(heir !== undefined);
  }

  /** Keeps the unit from committing, since a write that nobody awaits has failed. */
  fail(error: Error): void {
    this.failure ??= error;
  }

  /** After a rollback, lets the queries of code that is still running commit by themselves. */
  allowLateWork(): void {
    this.refusesLateWork = false;
  }

  /** Waits for the inner units that the work has opened and not awaited. */
  async innerUnitsEnded(): Promise<void> {
    await this.scheduler.acquire(this, 'all units');
    this.scheduler.release();
  }

  /** Rolls back, and rejects, if the unit can't be committed whole. */
  async commit(): Promise<void> {
    const { scheduler } = this;
    try {
      const turn = scheduler.acquire(this, this.sharedSince < Infinity ? 'nothing' : 'all units');
      if (turn) await turn;
      try {
        this.assertUsable();
        await this.keepWrites();
      } catch (error) {
        // In this turn, so that no waiting query begins a new transaction for the unit.
        this.failure ??= error as Error;
        throw error;
      } finally {
        scheduler.release();
      }
    } catch (error) {
      await this.rollback();
      throw error;
    }
    if (this.parent) for (const hook of this.hooks) await this.afterEnd(hook);
    else if (this.hooks.length > 0) await Promise.all(this.hooks.map((hook) => hook(true)));
  }

  /** Ends this unit and those inside it. Never rejects. */
  async rollback(): Promise<void> {
    if (this.state !== 'open') return;
    const { scheduler } = this;
    const units = scheduler.open.filter((unit) => unit.isWithin(this));
    for (const unit of units) unit.state = 'rolled back';
    const hasTurn = await Promise.resolve(scheduler.acquire(this, 'nothing')).then(
      () => true,
      () => false,
    );
    await this.undoWrites();
    for (const unit of units) unit.leave();
    if (hasTurn) scheduler.release();
    const hooks = units.flatMap((unit) => unit.hooks.splice(0));
    await Promise.all(hooks.map((hook) => hook(false)));
  }

  /** The unit that now holds this one's writes: none if they were undone. */
  private get heir(): UnitOfWork<T> | undefined {
    if (this.state === 'rolled back') return undefined;
    return this.state === 'committed' && this.parent ? this.parent.heir : this;
  }

  private async inTurn<R>(
    task: (unit: UnitOfWork<T>) => R | Promise<R>,
    afterEnd: () => R | Promise<R>,
  ): Promise<R> {
    const turn = this.scheduler.acquire(this, 'exclusive units');
    if (turn) await turn;
    try {
      const unit = this.current;
      unit?.assertUsable();
      if (unit) return await task(unit);
    } finally {
      this.scheduler.release();
    }
    return afterEnd();
  }

  private async execute<R>(
    run: (transaction: T) => R | Promise<R>,
    { failsAlone, readOnly }: QueryOptions,
  ): Promise<R> {
    const unit = failsAlone ? new UnitOfWork(this.shared, this) : this;
    try {
      const { transaction } = this.shared;
      const isReady = transaction !== undefined && unit.savepoint !== undefined;
      const result = await run(isReady ? transaction : await unit.prepare());
      if (!readOnly) this.noteWrite();
      if (failsAlone) await unit.keepWrites();
      return result;
    } catch (error) {
      // PostgreSQL takes nothing after an error until the rollback, so that can't wait.
      unit.failure ??= new LedgerError(QUERY_FAILED, { cause: error });
      await unit.undoWrites();
      throw error;
    } finally {
      if (failsAlone) unit.leave();
    }
  }

  /** Begins the transaction, and sets the savepoints of this unit and those around it. */
  private async prepare(): Promise<T> {
    const { shared } = this;
    const isFirst = shared.transaction === undefined;
    const transaction = await (this.parent?.prepare() ?? shared.transaction ?? shared.begin());
    shared.transaction = transaction;
    if (this.savepoint !== undefined) return transaction;
    this.savepoint = isFirst ? START : ++shared.savepoints;
    if (!isFirst) await transaction.savepoint(nameOf(this.savepoint));
    return transaction;
  }

  private noteWrite(): void {
    if (this.scheduler.open.length === 1) return;
    for (const unit of this.others) {
      if (unit.savepoint !== undefined) (unit.outsideWriters ??= new Set()).add(this);
    }
  }

  private assertUsable(): void {
    if (this.state !== 'open') throw new LedgerError(ROLLED_BACK);
    if (this.failure) throw this.failure;
    this.parent?.assertUsable();
  }

  private async keepWrites(): Promise<void> {
    const { shared, savepoint = START } = this;
    const { transaction } = shared;
    if (!this.parent) {
      shared.transaction = this.savepoint = undefined;
      await transaction?.commit();
    } else if (savepoint !== START) {
      // Releasing a savepoint also releases the later ones, which other units may still need.
      const isLast = this.scheduler.open.every((unit) => (unit.savepoint ?? START) <= savepoint);
      if (isLast) await transaction?.release(nameOf(savepoint));
    }
    this.state = 'committed';
    this.leave();
  }

  private async undoWrites(): Promise<void> {
    const { shared, savepoint } = this;
    const { transaction } = shared;
    if (!transaction || savepoint === undefined) return;
    for (const { heir } of this.outsideWriters ?? []) {
      if (heir) heir.failure ??= new LedgerError(WRITES_LOST);
    }
    for (const unit of this.scheduler.open) {
      if (savepoint !== START && (unit.savepoint ?? START) < savepoint) continue;
      unit.savepoint = unit.outsideWriters = undefined;
    }
    try {
      if (savepoint !== START) {
        await transaction.rollbackTo(nameOf(savepoint));
        return;
      }
    } catch (error) {
      this.root.failure ??= error as Error;
    }
    shared.transaction = undefined;
    await transaction.rollback();
  }

  private leave(): void {
    const index = this.scheduler.open.indexOf(this);
    if (index !== -1) this.scheduler.open.splice(index, 1);
  }
}

function nameOf(savepoint: number): string {
  return `onceward_${savepoint}`;
}
