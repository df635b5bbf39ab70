import { HttpException } from '@nestjs/common';
import type { Response } from 'express';
import { MAX_KEY_LENGTH } from '../../core/key.js';
import type { Refusal, RefusalCode } from '../../core/refusal.js';

interface RefusalAnswer {
  readonly status: number;
  readonly error: string;
  readonly message?: string;
  /** Whether the same request may succeed later. */
  readonly retry?: true;
}

export const REFUSALS: Readonly<Record<RefusalCode, RefusalAnswer>> = {
  key_too_long: { status: 400, error: `idempotency key too long (max ${MAX_KEY_LENGTH} chars)` },
  key_invalid: { status: 400, error: 'idempotency key is not valid' },
  key_required: { status: 400, error: 'idempotency key required' },
  in_progress: {
    status: 409,
    error: 'conflict',
    message: 'a request with this idempotency key is already in progress',
    retry: true,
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
  store_unavailable: { status: 503, error: 'idempotency store unavailable', retry: true },
};

const RETRY_AFTER_SECONDS = '1';

/**
 * A request that the module refused. Its headers are already on the response, and `getResponse()`
 * is the documented body, which an exception filter may send as it is.
 */
export class IdempotencyException extends HttpException {
  /** The value of the `Idempotency-Error` header. */
  readonly code: RefusalCode;

  /** @internal */
  constructor(refusal: Refusal) {
    const { status, error, message } = REFUSALS[refusal.code];
    super({ error, ...(message && { message }), ...detailsOf(refusal) }, status);
    this.code = refusal.code;
    this.message = message ?? error;
  }
}

/** Sets a refusal's headers, and gives the exception that carries the rest. */
export function prepareRefusal(response: Response, refusal: Refusal): IdempotencyException {
  if (!response.headersSent) {
    response.setHeader('Idempotency-Error', refusal.code);
    if (REFUSALS[refusal.code].retry) response.setHeader('Retry-After', RETRY_AFTER_SECONDS);
  }
  return new IdempotencyException(refusal);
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
