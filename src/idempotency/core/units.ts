import { AsyncLocalStorage } from 'node:async_hooks';
import type { Attempt } from './attempt.js';
import type { Journal } from './journal.js';
import type { Owner } from './owner.js';
import { becomesTrue } from './timeout.js';
import type { Transaction } from './transactions.js';

/** A request, a `run` or a step, as the code inside it finds it. */
export interface Unit {
  /** The innermost keyed work. */
  readonly attempt?: Attempt;
  /** Says whose request it is, where it has no key. */
  readonly caller?: () => Owner | undefined;
  readonly journal?: Journal;
  readonly transaction?: Transaction;
}

const UNTRACKED_WAIT_MS = 2000;

/**
 * Carries the unit in force to whatever runs inside it. Before Node 24 that slows every promise of
 * the process, so it stays off until there is somebody to ask for it.
 */
export class Units {
  private storage?: AsyncLocalStorage<Unit>;
  private untracked = 0;
  private readonly endUntracked = (): void => {
    this.untracked--;
  };

  get tracking(): boolean {
    return this.storage !== undefined;
  }

  get current(): Unit | undefined {
    return this.storage?.getStore();
  }

  track(): void {
    this.storage ??= new AsyncLocalStorage();
  }

  /** Counts a request that runs while this is off, until what it gives is called. */
  beginUntracked(): () => void {
    this.untracked++;
    return this.endUntracked;
  }

  /**
   * The unit in force, never guessed. Code that finds none may be inside a request that began
   * while this was off, unless all of those end without it.
   */
  async known(): Promise<Unit | undefined> {
    this.track();
    const unit = this.current;
    if (unit || (await becomesTrue(() => this.untracked === 0, UNTRACKED_WAIT_MS))) return unit;
    throw new Error(
      "IdempotencyService can't tell whose request this is, because it was first used inside one. " +
        'Inject it into a class, in place of get(), so that requests are followed from the start.',
    );
  }

  enter<T>(unit: Unit, work: () => T): T {
    return this.storage ? this.storage.run(unit, work) : work();
  }
}
