import type { Transaction } from './transaction.js';

/** `work` is known by its async context. `client` is a lent client's `BEGIN`, and has none. */
export type ScopeKind = 'work' | 'client';

/** What commits or rolls back as one: a transaction, or a savepoint in it. */
export class Scope {
  state: 'open' | 'committed' | 'rolled_back' = 'open';
  readonly openedAt = performance.now();
  /** When its last statement of its own was answered. */
  idleSince = this.openedAt;
  /** Outer scopes that wrote while this one was open. Its rollback takes their writes with it. */
  readonly outerWriters = new Set<Scope>();
  /** Some of its writes were undone behind its back, so it must not commit. */
  incomplete = false;

  constructor(
    readonly transaction: Transaction,
    readonly kind: ScopeKind,
    /** Its place in the stack of savepoints. The transaction itself has 0. */
    readonly depth: number,
    readonly parent?: Scope,
  ) {}

  /** Where its statements belong now: here, in the scope that it committed into, or nowhere. */
  get inForce(): Scope | undefined {
    if (this.state === 'committed') return this.parent?.inForce;
    if (this.state === 'rolled_back' || (this.parent && !this.parent.inForce)) return undefined;
    return this;
  }

  isWithin(other: Scope): boolean {
    return this === other || (this.parent?.isWithin(other) ?? false);
  }

  loseOuterWrites(): void {
    for (const writer of this.outerWriters) writer.incomplete = true;
  }
}
