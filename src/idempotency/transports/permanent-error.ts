import { HttpException, HttpStatus } from '@nestjs/common';
import { IdempotencyException } from './idempotency.exception.js';

const PERMANENT = 'Permanent Error';

/**
 * Says that trying again can't help. A workflow that throws it is undone, and an outbox message is
 * dead at once. A client gets it as a 422 with this message.
 */
export class PermanentError extends HttpException {
  constructor(message: string, options: ErrorOptions = {}) {
    const statusCode = HttpStatus.UNPROCESSABLE_ENTITY;
    super({ statusCode, error: PERMANENT, message }, statusCode, options);
  }
}

/** Whether the error is the work's final result. The module's own "try again" is not. */
export function isPermanent(error: unknown): error is HttpException {
  if (error instanceof IdempotencyException && error.releasesKey) return false;
  return error instanceof HttpException && error.getStatus() >= 400 && error.getStatus() < 500;
}

/** What is kept of an error: its status, and the body that Nest would send for it, as JSON. */
export function keepError(error: unknown): { status: number; json: string } {
  if (error instanceof HttpException) {
    return { status: error.getStatus(), json: JSON.stringify(error.getResponse()) };
  }
  const message = error instanceof Error ? error.message : String(error);
  return { status: 0, json: JSON.stringify(message) };
}

/** Undoes {@link keepError}, except that the error loses its own class. */
export function restoreError(status: number, json: string): Error {
  const response = JSON.parse(json) as string | Partial<Record<string, string>>;
  if (typeof response === 'string' && status === 0) return new Error(response);
  const isPermanentError = typeof response === 'object' && response.error === PERMANENT;
  return isPermanentError
    ? new PermanentError(response.message ?? '')
    : new HttpException(response, status);
}
