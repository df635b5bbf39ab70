import type { Answer } from '../../core/answer-codec.js';
import type { Policy } from '../../core/policy.js';
import type { Outcome } from '../../core/result.js';
import { isTemporaryRefusal, mayStillBeRunning } from '../idempotency.exception.js';

/** What a status means to the engine: is the answer kept, and do the route's writes commit? */
export function outcomeOf(answer: Answer, error: unknown, policy: Policy): Outcome {
  const { status } = answer;
  if (releasesKey(status, policy) || isTemporaryRefusal(error)) return failure(status, error);
  return { status, answer, error, commit: status < 400 || policy.commitOn?.includes(status) };
}

function releasesKey(status: number, { retryOn, commitOn, releasesOn4xx }: Policy): boolean {
  if (status >= 500 || retryOn?.includes(status)) return true;
  return status >= 400 && releasesOn4xx === true && !commitOn?.includes(status);
}

/** `doneWith` is the status of a handler that did its work, if only its answer failed. */
export function failure(status: number, error: unknown, doneWith?: number): Outcome {
  return { status, error, doneWith, stillRunning: mayStillBeRunning(error) };
}
