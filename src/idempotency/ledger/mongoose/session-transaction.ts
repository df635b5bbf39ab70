import type { mongo } from 'mongoose';
import { currentTask } from '../async-context.js';
import type { EndHook, UnitOfWork } from '../unit-of-work.js';
import { TRANSIENT } from './errors.js';

const LOST =
  'This transaction was undone: its documents have changed, or it was still open when the keyed ' +
  'work around it ended. Run it again, as withTransaction() and connection.transaction() do.';

const NO_TASK = {};
const bySession = new WeakMap<object, SessionTransaction>();
const openByTask = new WeakMap<object, Set<SessionTransaction>>();

/**
 * A transaction that the application has started on a session of its own. Inside the ledger's
 * transaction its operations run there, and its own session stays unused: its commit keeps them,
 * and its abort takes them out again.
 */
export class SessionTransaction {
  /** Whether any of its operations is in the ledger's transaction. */
  hasJoined = false;
  readonly endHooks: EndHook[] = [];
  private state: 'open' | 'lost' | 'committed' | 'aborted' = 'open';
  private readonly siblings: Set<SessionTransaction>;

  constructor(
    readonly session: mongo.ClientSession,
    /** The unit of work that it was started in. */
    private readonly origin: UnitOfWork | undefined,
    private readonly driver: typeof mongo,
  ) {
    const task = currentTask.get() ?? NO_TASK;
    const previous = bySession.get(session);
    // A session may end, or start again, after a commit that has failed.
    if (previous) void previous.end(false);
    else session.once('ended', () => void bySession.get(session)?.end(false));
    bySession.set(session, this);
    this.siblings = (openByTask.get(task) ?? new Set()).add(this);
    openByTask.set(task, this.siblings);
  }

  static on(session: mongo.ClientSession | null | undefined): SessionTransaction | undefined {
    return session ? bySession.get(session) : undefined;
  }

  /** Those that the running request, message or `withTransaction` callback has open. */
  static ofTask(): SessionTransaction[] {
    return [...(openByTask.get(currentTask.get() ?? NO_TASK) ?? [])];
  }

  /** The unit of work that it is a part of by now. */
  get unit(): UnitOfWork | undefined {
    return this.origin?.current;
  }

  get isOpen(): boolean {
    return this.state === 'open';
  }

  get isLost(): boolean {
    return this.state === 'lost';
  }

  get isUndone(): boolean {
    return this.state === 'lost' || this.state === 'aborted';
  }

  /** Undoes it, while the application still takes it to be open. */
  lose(): void {
    if (this.isOpen) this.state = 'lost';
  }

  /** With this label, `withTransaction` runs its callback again. */
  lostError(): Error {
    const error = new this.driver.MongoError(LOST);
    error.addErrorLabel(TRANSIENT);
    return error;
  }

  async end(isCommitted: boolean): Promise<void> {
    if (!this.siblings.delete(this)) return;
    this.state = isCommitted ? 'committed' : 'aborted';
    const unit = this.hasJoined ? this.origin : this.unit;
    for (const hook of this.endHooks.splice(0)) {
      await (isCommitted && unit ? unit.afterEnd(hook) : hook(isCommitted));
    }
  }
}
