import { ContextVariable, currentTask } from '../ledger/async-context.js';
import type { Attempt } from './attempt.js';
import { NOBODY, ownerOf, type Owner } from './owner.js';
import { becomesTrue } from './timeout.js';

/** A request, a `run` or a step, as the code inside it finds it. */
export interface WorkContext {
  /** The innermost keyed work. */
  readonly attempt?: Attempt;
  /** Says whose request it is, where it has no key. */
  readonly caller?: () => Owner | undefined;
  /** In an outbox handler, the tenant of its message. */
  readonly messageTenantId?: string;
}

const UNTRACKED_WAIT_MS = 2000;

export function ownerIn(context: WorkContext | undefined): Owner {
  return context?.attempt ? ownerOf(context.attempt.id) : (context?.caller?.() ?? NOBODY);
}

/**
 * Carries the work's context to whatever runs inside it. Before Node 24 that slows every promise of
 * the process, and a keyed request by about a tenth, so it stays off until somebody may ask for it.
 */
export class WorkContexts {
  tracking = false;
  private readonly variable = new ContextVariable<WorkContext>();
  private untracked = 0;
  private readonly endUntracked = (): void => {
    this.untracked--;
  };

  get current(): WorkContext | undefined {
    return this.variable.get();
  }

  /** Counts a request that runs while tracking is off, until what it gives is called. */
  beginUntracked(): () => void {
    this.untracked++;
    return this.endUntracked;
  }

  /**
   * The context in force, never guessed. Code that finds none may be inside a request that began
   * while tracking was off, unless all of those end without it.
   */
  async known(): Promise<WorkContext | undefined> {
    this.tracking = true;
    const { current } = this;
    if (current || (await becomesTrue(() => this.untracked === 0, UNTRACKED_WAIT_MS)))
      return current;
    throw new Error(
      "IdempotencyService can't tell whose request this is, because it was first used inside one. " +
        'Inject it into a class, in place of get(), so that requests are followed from the start.',
    );
  }

  /** The outermost context of a request, a message or a job also names its task. */
  enter<T>(context: WorkContext, work: () => T): T {
    if (!this.tracking) return work();
    if (currentTask.get()) return this.variable.run(context, work);
    return currentTask.run(context, () => this.variable.run(context, work));
  }
}
