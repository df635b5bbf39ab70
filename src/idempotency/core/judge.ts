import type { RequestDigest, StoredAnswer } from '../ports/model.js';
import type { AnswerCodec } from './answer-codec.js';
import { nameOf, type Attempt } from './attempt.js';
import type { Reporter } from './events.js';
import { compareParameters } from './fingerprint.js';
import type { Keyring } from './keyring.js';
import type { Refusal } from './refusal.js';
import { IN_PROGRESS, refused, UNREADABLE, type Result } from './result.js';

export function endpointMismatch({ method, path }: RequestDigest): Refusal {
  return { code: 'endpoint_mismatch', method, path };
}

/** Decides what an attempt gets when its key was used before. */
export class Judge {
  constructor(
    private readonly keyring: Keyring,
    private readonly codec: AnswerCodec,
    private readonly reporter: Reporter,
  ) {}

  /** `first` is the use that has the key, and `answer` its answer once it has finished. */
  repeat(attempt: Attempt, first: RequestDigest, answer: StoredAnswer | undefined): Result {
    return this.misuse(attempt, first) ?? (answer ? this.replay(attempt, answer) : IN_PROGRESS);
  }

  /** The refusal for an attempt that is not a repeat of `first`. */
  misuse(attempt: Attempt, first: RequestDigest): Result | undefined {
    const { method, path, fingerprint } = attempt.request;
    if (first.method !== method || first.path !== path) return refused(endpointMismatch(first));
    if (first.fingerprint === fingerprint) return undefined;
    switch (compareParameters(attempt.parameters, first.fingerprint, this.keyring)) {
      case 'same':
        return undefined;
      case 'different':
        return refused({ code: 'parameters_mismatch' });
      case 'unreadable':
        return this.unreadable(attempt);
    }
  }

  private replay(attempt: Attempt, answer: StoredAnswer): Result {
    const { status } = answer;
    const decoded = this.codec.decode(attempt.id, answer);
    switch (decoded.kind) {
      case 'kept':
        return { kind: 'replayed', status, content: decoded.content };
      case 'not_kept':
        return refused({ code: 'answer_not_kept', status });
      case 'unreadable':
        return this.unreadable(attempt);
    }
  }

  private unreadable(attempt: Attempt): Result {
    this.reporter.warn(
      `The record for the key of ${nameOf(attempt)} can't be read. ` +
        'Put the secret that made it back in IDEMPOTENCY_SECRETS, or delete the key.',
    );
    return UNREADABLE;
  }
}
