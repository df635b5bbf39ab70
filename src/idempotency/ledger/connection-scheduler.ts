import { LedgerError } from './transaction.js';

/** What the scheduler needs to know of a unit of work. */
export interface Scheduled {
  /** The open unit that this one's queries belong to. */
  readonly current: Scheduled | undefined;
  /** The tick from which other units' queries may run while it is open. */
  readonly sharedSince: number;
}

/**
 * What a turn must wait for, besides the turn before it: the units opened after its own that are
 * not shared, all of the units opened after its own, or nothing.
 */
export type WaitsFor = 'exclusive units' | 'all units' | 'nothing';

interface Turn {
  readonly unit: Scheduled;
  readonly waitsFor: WaitsFor;
  readonly askedAt: number;
}

interface WaitingTurn extends Turn {
  start(): void;
  reject(error: Error): void;
}

interface WaitLimit {
  readonly ms: number;
  readonly message: string;
}

const BLOCKED_BY_UNIT =
  'A transaction has one connection, and an inner transaction has kept it without using it. ' +
  'End each inner transaction before the work returns, and do not let it await a query from ' +
  'outside itself: start that query inside it, or in ledger.outside().';

/**
 * Gives a transaction's one connection to its concurrent parts in turn. Savepoints form a stack, so
 * the unit that was opened last has the connection until it ends, and the others wait.
 *
 * A library's own transaction is the exception. Its callback has no async context of its own, so
 * whatever is asked once its `BEGIN` has been answered may be awaited by it, and can't wait for it.
 * Only the order of calls decides this. The one timer refuses a wait that would never end.
 */
export class ConnectionScheduler<Unit extends Scheduled> {
  /** The open units, in the order in which they were opened. */
  readonly open: Unit[] = [];
  private readonly waiting = new Set<WaitingTurn>();
  private clock = 0;
  private busy = false;
  private limitWhileBusy?: WaitLimit;
  private timer?: NodeJS.Timeout;

  constructor(private readonly maxWaitMs: number) {}

  tick(): number {
    return ++this.clock;
  }

  /** Takes the connection until {@link release}. Gives a promise only if the caller must wait. */
  acquire(unit: Unit, waitsFor: WaitsFor): Promise<void> | undefined {
    const turn = { unit, waitsFor, askedAt: this.tick() };
    if (!this.busy && this.mayStart(turn)) {
      this.occupy();
      return undefined;
    }
    return new Promise((start, reject) => {
      this.waiting.add({ ...turn, start, reject });
      this.startTimer();
    });
  }

  release(): void {
    this.busy = false;
    this.limitWhileBusy = undefined;
    this.stopTimer();
    for (const turn of this.waiting) {
      if (!this.mayStart(turn)) continue;
      this.waiting.delete(turn);
      this.occupy();
      turn.start();
      return;
    }
    this.startTimer();
  }

  /** For a turn that lasts as long as its caller likes, who may be awaiting one that waits. */
  limitWaits(ms: number, message: string): void {
    this.limitWhileBusy = { ms, message };
    this.startTimer();
  }

  private mayStart({ unit, waitsFor, askedAt }: Turn): boolean {
    const index = this.open.indexOf(unit.current as Unit);
    if (waitsFor === 'nothing' || index === -1 || index === this.open.length - 1) return true;
    if (waitsFor === 'all units') return false;
    return this.open.slice(index + 1).every(({ sharedSince }) => sharedSince < askedAt);
  }

  private occupy(): void {
    this.busy = true;
    this.stopTimer();
  }

  private startTimer(): void {
    if (this.waiting.size === 0) return;
    const limit = this.busy
      ? this.limitWhileBusy
      : { ms: this.maxWaitMs, message: BLOCKED_BY_UNIT };
    if (!limit) return;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const turn of this.waiting) turn.reject(new LedgerError(limit.message));
      this.waiting.clear();
    }, limit.ms);
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
