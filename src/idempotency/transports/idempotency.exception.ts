import { HttpException, InternalServerErrorException } from '@nestjs/common';
import { MAX_KEY_LENGTH } from '../core/key.js';
import { isTemporary, type Refusal, type RefusalCode } from '../core/refusal.js';
import type { Result } from '../core/result.js';

interface RefusalAnswer {
  readonly status: number;
  readonly error: string;
  readonly message?: string;
}

export const REFUSALS: Readonly<Record<RefusalCode, RefusalAnswer>> = {
  key_too_long: { status: 400, error: `idempotency key too long (max ${MAX_KEY_LENGTH} chars)` },
  key_invalid: { status: 400, error: 'idempotency key is not valid' },
  key_required: { status: 400, error: 'idempotency key required' },
  in_progress: {
    status: 409,
    error: 'conflict',
    message: 'a request with this idempotency key is already in progress',
  },
  answer_not_kept: { status: 410, error: 'the answer for this idempotency key was not kept' },
  body_too_large: { status: 413, error: 'request body too large to generate an idempotency key' },
  endpoint_mismatch: {
    status: 422,
    error: 'idempotency key already used for a different endpoint',
  },
  parameters_mismatch: {
    status: 422,
    error: 'idempotency key reused with different request parameters',
  },
  store_unavailable: { status: 503, error: 'idempotency store unavailable' },
};

const CAUSES = {
  ledger: 'the database that keeps the receipts did not answer, or did not commit',
  record: "this key's record can't be read with the secrets in force",
};

/**
 * Keyed work that the module refused, at any entry point. `getResponse()` is the documented body,
 * which an exception filter may send as it is; over HTTP its headers are already on the response.
 */
export class IdempotencyException extends HttpException {
  /** Why. Over HTTP, the value of the `Idempotency-Error` header. */
  readonly code: RefusalCode;
  /** @internal Whether work that fails with it must leave its own key free for a retry. */
  releasesKey: boolean;

  /** @internal */
  constructor(refusal: Refusal, cause?: unknown) {
    const { status, error, message = causeOf(refusal) } = REFUSALS[refusal.code];
    super({ error, ...(message && { message }), ...detailsOf(refusal) }, status, { cause });
    this.code = refusal.code;
    this.releasesKey = isTemporary(refusal.code);
    this.message = message ?? error;
  }
}

/** The exception for a result that has no answer. */
export function exceptionFor(
  result: Extract<Result, { kind: 'refused' | 'aborted' }>,
  cause?: unknown,
): HttpException {
  if (result.kind === 'refused') return new IdempotencyException(result.refusal, cause);
  const { message } = result.error;
  const exception = new InternalServerErrorException({ error: message }, { cause: result.error });
  return Object.assign(exception, { message });
}

/** Whether work failed only because a key or a step inside it must be tried again later. */
export function isTemporaryRefusal(error: unknown): boolean {
  return error instanceof IdempotencyException && isTemporary(error.code);
}

function causeOf(refusal: Refusal): string | undefined {
  return refusal.code === 'store_unavailable' && refusal.cause ? CAUSES[refusal.cause] : undefined;
}

function detailsOf(refusal: Refusal): object {
  switch (refusal.code) {
    case 'endpoint_mismatch':
      return { original_method: refusal.method, original_path: refusal.path };
    case 'answer_not_kept':
      return { original_status: refusal.status };
    default:
      return {};
  }
}

/** An rxjs `timeout()` nearer to the handler stops waiting for it, but can't stop it. */
export function mayStillBeRunning(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError' && 'info' in error;
}
