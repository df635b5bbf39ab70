import { Catch, HttpException, Logger } from '@nestjs/common';
import type { ArgumentsHost, ExceptionFilter } from '@nestjs/common';
import type { Response } from 'express';
import { DatabaseError, QueueTimeout, type DatabaseFault } from '../database/database.error.js';

interface ErrorAnswer {
  readonly status: number;
  readonly body: object;
}

const answer = (status: number, error: string): ErrorAnswer => ({ status, body: { error } });

const INTERNAL = answer(500, 'internal server error');

const DATABASE_ANSWERS: Record<DatabaseFault, ErrorAnswer> = {
  unique: answer(409, 'a value that must be unique is already taken'),
  foreign_key: answer(409, 'something that this request refers to no longer exists'),
  lock_timeout: answer(503, 'the database is busy; try again'),
  unavailable: answer(503, 'the database is unavailable'),
  unstorable_text: answer(400, 'text must not contain a NUL character'),
  unencodable_text: answer(400, "text holds a character that the database's encoding lacks"),
  other: INTERNAL,
};

/** Gives every error the shape `{"error": "<sentence>"}`, and keeps internals out of it. */
@Catch()
export class ErrorFilter implements ExceptionFilter {
  private readonly logger = new Logger('Errors');

  catch(error: unknown, host: ArgumentsHost): void {
    const response = host.switchToHttp().getResponse<Response>();
    const { status, body } = answerTo(error);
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

function answerTo(error: unknown): ErrorAnswer {
  if (error instanceof QueueTimeout) {
    const { status, body } = DATABASE_ANSWERS[error.fault];
    return { status, body: { ...body, limit: error.limit } };
  }
  if (error instanceof DatabaseError) return DATABASE_ANSWERS[error.fault];
  if (!(error instanceof HttpException)) return INTERNAL;

  const body = error.getResponse();
  // Nest's own bodies carry `statusCode`. Any other was written for the wire, and goes as it is.
  if (typeof body === 'object' && !('statusCode' in body))
    return { status: error.getStatus(), body };
  return answer(error.getStatus(), error.message);
}
