import { finished } from 'node:stream';
import { BadRequestException, RequestTimeoutException } from '@nestjs/common';
import type { Request, Response } from 'express';
import type { SizeLimit } from './size-limit.js';

export interface Terms {
  readonly limit: SizeLimit;
  readonly stallMs: number;
  /** Counts a chunk against a budget, or gives the refusal. */
  readonly charge: (bytes: number) => Error | undefined;
}

export const cutShort = (): Error =>
  new BadRequestException('the request ended before its body was complete');

/** The body as it was sent. A refusal comes at once, and what is sent after it is thrown away. */
export function receive(request: Request, response: Response, terms: Terms): Promise<Buffer> {
  const { limit, stallMs, charge } = terms;
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;

    const end = (refusal?: Error): void => {
      stopWatching();
      request.off('data', collect);
      if (refusal) reject(refusal);
      else resolve(Buffer.concat(chunks));
    };
    const collect = (chunk: Buffer): void => {
      size += chunk.length;
      const refusal = size > limit.bytes ? limit.refusal() : charge(chunk.length);
      if (refusal) end(refusal);
      else chunks.push(chunk);
    };

    const stopWatching = watchArrival(request, response, stallMs, end);
    request.on('data', collect);
  });
}

/** Asks for the body, and tells when it has ended, been cut off or stalled. Gives a way to stop. */
export function watchArrival(
  request: Request,
  response: Response,
  stallMs: number,
  onEnd: (refusal?: Error) => void,
): () => void {
  const stall = (): void => {
    response.shouldKeepAlive = false;
    const reason = `nothing more of the request body came for ${stallMs} ms (STALL_TIMEOUT)`;
    onEnd(new RequestTimeoutException(reason));
  };
  const stopWaiting = finished(request, (error) => onEnd(error ? cutShort() : undefined));
  if (!request.complete) request.setTimeout(stallMs, stall);
  // Node has already refused every other expectation.
  if (request.headers.expect && request.httpVersion === '1.1') response.writeContinue();
  return () => {
    stopWaiting();
    request.off('timeout', stall);
  };
}
