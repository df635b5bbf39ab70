import { HttpException, HttpStatus } from '@nestjs/common';
import type { Response } from 'express';
import type { Usage } from './counter.js';

export function showUsage(response: Response, usage: Usage): void {
  response.setHeader('RateLimit-Limit', usage.limit);
  response.setHeader('RateLimit-Remaining', usage.remaining);
  response.setHeader('RateLimit-Reset', usage.resetSeconds);
}

/** Sets the headers of a 429, and gives the exception that carries the rest. */
export function tooMany(what: string, response: Response, usage: Usage): HttpException {
  showUsage(response, usage);
  response.setHeader('Retry-After', usage.resetSeconds);
  const error = `too many ${what}; try again in ${usage.resetSeconds} s`;
  return new HttpException({ error }, HttpStatus.TOO_MANY_REQUESTS);
}
