import {
  Catch,
  HttpException,
  Logger,
  type ArgumentsHost,
  type ExceptionFilter,
} from '@nestjs/common';
import type { Response } from 'express';
import { DatabaseError, QueueTimeout, type DatabaseFault } from '../database/database.error.js';

interface ErrorResponse {
  readonly status: number;
  readonly body: object;
}

const errorResponse = (status: number, error: string): ErrorResponse => ({
  status,
  body: { error },
});

const INTERNAL = errorResponse(500, 'internal server error');

const DATABASE_RESPONSES: Record<DatabaseFault, ErrorResponse> = {
  unique: errorResponse(409, 'a value that must be unique is already taken'),
  foreign_key: errorResponse(409, 'something that this request refers to no longer exists'),
  lock_timeout: errorResponse(503, 'the database is busy; try again'),
  unavailable: errorResponse(503, 'the database is unavailable'),
  unstorable_text: errorResponse(400, 'text must not contain a NUL character'),
  unencodable_text: errorResponse(400, "text holds a character that the database's encoding lacks"),
  other: INTERNAL,
};

/** Gives every error the shape `{"error": "<sentence>"}`, and keeps internals out of it. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  private readonly logger = new Logger('Errors');

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const { status, body } = responseTo(error);
    if (body === INTERNAL.body) this.logger.error(error);
    else if (status === 503 && error instanceof DatabaseError) this.logger.warn(error.message);

    if (response.headersSent) {
      response.end();
      return;
    }
    if (status === 401) response.setHeader('WWW-Authenticate', 'Bearer');
    if (status === 503 && !response.hasHeader('Retry-After')) response.setHeader('Retry-After', 1);
    response.status(status).json(body);
  }
}

function responseTo(error: unknown): ErrorResponse {
  if (error instanceof QueueTimeout) {
    const { status, body } = DATABASE_RESPONSES[error.fault];
    return { status, body: { ...body, limit: error.limit } };
  }
  if (error instanceof DatabaseError) return DATABASE_RESPONSES[error.fault];
  if (!(error instanceof HttpException)) return INTERNAL;

  const body = error.getResponse();
  // Nest's own bodies carry `statusCode`. Any other was written for the wire, and goes as it is.
  if (typeof body === 'object' && !('statusCode' in body))
    return { status: error.getStatus(), body };
  return errorResponse(error.getStatus(), error.message);
}

/** The sentence that a refusal's response has as its `error`. */
export function reasonOf(refusal: HttpException): string {
  const body = refusal.getResponse() as string | { error?: string; statusCode?: number };
  const isOwnBody = typeof body === 'object' && body.statusCode === undefined;
  return (isOwnBody ? body.error : undefined) ?? refusal.message;
}
