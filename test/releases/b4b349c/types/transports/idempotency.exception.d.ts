import { HttpException } from '@nestjs/common';
import { type RefusalCode } from '../core/refusal.js';
import type { Result } from '../core/result.js';
interface RefusalAnswer {
  readonly status: number;
  readonly error: string;
  readonly message?: string;
}
export declare const REFUSALS: Readonly<Record<RefusalCode, RefusalAnswer>>;
/**
 * Keyed work that the module refused, at any entry point. `getResponse()` is the documented body,
 * which an exception filter may send as it is; over HTTP its headers are already on the response.
 */
export declare class IdempotencyException extends HttpException {
  /** Why. Over HTTP, the value of the `Idempotency-Error` header. */
  readonly code: RefusalCode;
}
/** The exception for a result that has no answer. */
export declare function exceptionFor(
  result: Extract<
    Result,
    {
      kind: 'refused' | 'aborted';
    }
  >,
  cause?: unknown,
): HttpException;
/** Whether work failed only because a key or a step inside it must be tried again later. */
export declare function isTemporaryRefusal(error: unknown): boolean;
export {};
