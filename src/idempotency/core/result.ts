import type { Answer, AnswerContent } from './answer-codec.js';
import type { Refusal } from './refusal.js';

/** Does the work behind a key, and says how that ended. It never rejects. */
export type Work = () => Promise<Outcome>;

/** How work ended, in terms that every transport shares. Nobody has been answered yet. */
export type Outcome =
  /** The work never started, since its client had gone. */
  | { readonly kind: 'skipped' }
  /** Repeats get this answer. */
  | (Ending & { readonly kind: 'answered'; readonly answer: Answer; readonly keepsWrites: boolean })
  /** The key is released. If the error is final, `undoneWith` is the answer once its steps are undone. */
  | (Ending & { readonly kind: 'failed'; readonly status: number; readonly undoneWith?: Answer })
  /** The work was done, with the status `doneWith`, and only its answer failed. */
  | (Ending & { readonly kind: 'unanswered'; readonly status: number; readonly doneWith: number });

interface Ending {
  /** What the work threw, if it did. */
  readonly error?: unknown;
  /**
   * `ended`: a route's handler is over, so code that it has left running is not part of the work.
   * `cut off`: the work was given up on, and may still be running.
   */
  readonly handler?: 'ended' | 'cut off';
}

export function statusOf(outcome: Outcome): number | undefined {
  if (outcome.kind === 'skipped') return undefined;
  return outcome.kind === 'answered' ? outcome.answer.status : outcome.status;
}

/** What came of an attempt. */
export type Result =
  /** The work's own outcome stands, and may now be sent. */
  | { readonly kind: 'ran'; readonly status?: number }
  | { readonly kind: 'replayed'; readonly status: number; readonly content: AnswerContent }
  | { readonly kind: 'refused'; readonly refusal: Refusal }
  /** The work's own code keeps it from committing, as it would a repeat. The message says why. */
  | { readonly kind: 'aborted'; readonly error: Error };

export function refused(refusal: Refusal): Result {
  return { kind: 'refused', refusal };
}

export const IN_PROGRESS = refused({ code: 'in_progress' });
export const STORE_UNAVAILABLE = refused({ code: 'store_unavailable' });
export const LEDGER_UNAVAILABLE = refused({ code: 'store_unavailable', cause: 'ledger' });
export const UNREADABLE = refused({ code: 'store_unavailable', cause: 'record' });
