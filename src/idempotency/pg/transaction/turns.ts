import { PgLedgerError, transactionEnded } from '../errors.js';
import type { Settings } from '../options.js';
import type { Scope } from './scope.js';

/** The first two can run inside another scope's savepoint if they must. The others never can. */
export type Need = 'read' | 'write' | 'commit' | 'rollback';

interface Turn {
  readonly need: Need;
  readonly askedAt: number;
  readonly scope: Scope;
  start(): void;
  reject(error: Error): void;
}

/** How long a library's transaction is quiet before it is taken to be awaiting another query. */
const QUIET_MS = 10;

/**
 * Shares one connection among the concurrent parts of a transaction. Savepoints form a stack, so
 * the innermost scope has the connection to itself and the others wait for it to end. But it may
 * be waiting for them, as when a library's transaction callback uses the pool: once it has been
 * quiet for long enough, their statements run inside it.
 */
export class Turns {
  /** The open scopes, outermost first. */
  readonly stack: Scope[] = [];
  private readonly waiting = new Map<Scope, Turn[]>();
  private busy = false;
  private cursorOpen = false;
  private timer?: NodeJS.Timeout;
  private readonly waitMs: number;
  /** A write that is let in falls with that savepoint, so it waits for as long as it safely can. */
  private readonly writeWaitMs: number;

  constructor({ lockTimeoutMs, idleTimeoutMs }: Settings) {
    this.waitMs = lockTimeoutMs;
    this.writeWaitMs = idleTimeoutMs / 2;
  }

  /** Runs `task` when the scope may use the connection. */
  async take<T>(scope: Scope, need: Need, task: () => Promise<T>): Promise<T> {
    await new Promise<void>((start, reject) => {
      this.enqueue({ need, askedAt: performance.now(), scope, start, reject });
      this.next();
    });
    try {
      return await task();
    } finally {
      (scope.inForce ?? scope.parent ?? scope).idleSince = performance.now();
      this.busy = this.cursorOpen = false;
      this.stopTimer();
      this.next();
    }
  }

  /** The running task lasts as long as its reader likes, who may be awaiting another query. */
  holdForCursor(): void {
    this.cursorOpen = true;
    this.next();
  }

  get heldByCursor(): boolean {
    return this.cursorOpen;
  }

  /** After a scope has ended: passes its turns on to the scope now in force, or refuses them. */
  reassign(): void {
    for (const [scope, turns] of [...this.waiting]) {
      if (scope.inForce === scope && this.stack.includes(scope)) continue;
      this.waiting.delete(scope);
      for (const turn of turns) this.enqueue(turn);
    }
  }

  refuseAll(error: Error): void {
    for (const turns of this.waiting.values()) for (const turn of turns) turn.reject(error);
    this.waiting.clear();
    this.stopTimer();
  }

  private enqueue(turn: Turn): void {
    const scope = turn.need === 'rollback' ? turn.scope : turn.scope.inForce;
    if (!scope || !this.stack.includes(scope)) return turn.reject(transactionEnded());
    const turns = this.waiting.get(scope);
    if (turns) turns.push(turn);
    else this.waiting.set(scope, [turn]);
  }

  private next(): void {
    if (this.cursorOpen && this.waiting.size > 0) {
      this.timer ??= setTimeout(() => this.refuseAll(blockedByCursor()), this.waitMs);
    }
    const innermost = this.stack.at(-1);
    if (this.busy || !innermost) return;
    this.stopTimer();
    if (this.waiting.has(innermost)) return this.start(innermost, 0);
    if (this.waiting.size === 0) return;

    const quietMs = performance.now() - innermost.idleSince;
    const dueMs = quietMs < QUIET_MS ? QUIET_MS : this.admitOuter(innermost, quietMs);
    if (dueMs < Infinity) this.timer = setTimeout(() => this.next(), dueMs - quietMs);
  }

  /** Starts an outer scope's turn if one is due. Otherwise says after how much quiet one will be. */
  private admitOuter(innermost: Scope, quietMs: number): number {
    let soonestMs = Infinity;
    for (const [scope, turns] of this.waiting) {
      for (const [index, turn] of turns.entries()) {
        const dueMs = this.quietNeeded(turn, scope, innermost);
        soonestMs = Math.min(soonestMs, dueMs);
        if (dueMs > quietMs) continue;
        this.start(scope, index);
        return Infinity;
      }
    }
    return soonestMs;
  }

  private quietNeeded({ need, askedAt }: Turn, scope: Scope, innermost: Scope): number {
    if (need === 'read' || need === 'write') {
      // A library's callback starts after its BEGIN, and runs in the scope that sent that.
      const { kind, openedAt, parent = innermost } = innermost;
      if (kind === 'client' && askedAt >= openedAt && scope.isWithin(parent)) return QUIET_MS;
      return need === 'read' ? this.waitMs : this.writeWaitMs;
    }
    // Ending a scope ends all above it, which is right only for those that it opened itself.
    if (!this.stack.slice(scope.depth).every((above) => above.isWithin(scope))) return Infinity;
    return need === 'rollback' ? 0 : this.waitMs;
  }

  private start(scope: Scope, index: number): void {
    const turns = this.waiting.get(scope) ?? [];
    const turn = index === 0 ? turns.shift() : turns.splice(index, 1)[0];
    if (turns.length === 0) this.waiting.delete(scope);
    this.busy = true;
    turn?.start();
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}

function blockedByCursor(): PgLedgerError {
  return new PgLedgerError(
    'A transaction has one connection, and an open cursor or stream holds it. ' +
      'Read that to its end, or close it, before the next query.',
  );
}
