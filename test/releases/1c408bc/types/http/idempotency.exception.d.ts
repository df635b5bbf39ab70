import { HttpException } from '@nestjs/common';
import type { Response } from 'express';
import type { Refusal, RefusalCode } from '../core/refusal.js';
interface RefusalAnswer {
  readonly status: number;
  readonly error: string;
  readonly message?: string;
  /** Whether the same request may succeed later. */
  readonly retry?: true;
}
export declare const REFUSALS: Readonly<Record<RefusalCode, RefusalAnswer>>;
/**
 * A request that the module refused. Its headers are already on the response, and `getResponse()`
 * is the documented body, which an exception filter may send as it is.
 */
export declare class IdempotencyException extends HttpException {
  /** The value of the `Idempotency-Error` header. */
  readonly code: RefusalCode;
}
/** Sets a refusal's headers, and gives the exception that carries the rest. */
export declare function prepareRefusal(response: Response, refusal: Refusal): IdempotencyException;
export {};
