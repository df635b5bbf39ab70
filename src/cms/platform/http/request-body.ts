import { BadRequestException, HttpException, UnsupportedMediaTypeException } from '@nestjs/common';
import type { RawBodyRequest } from '@nestjs/common';
import type { ErrorRequestHandler, NextFunction, Request, RequestHandler, Response } from 'express';
import { messageOf } from '../errors/boot.error.js';
import { markOutOfRange } from '../../../shared/json-numbers.js';

const MAX_DEPTH = 100;
const JSON_TYPE = /^application\/([\w.-]+\+)?json\s*(;|$)/i;
const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Answers 413 as soon as the size is known. The body reader would first wait for the last byte. */
export function limitBody(maxBytes: number): RequestHandler {
  const error = `the request body is larger than ${maxBytes} bytes (MAX_BODY_BYTES)`;
  return (request, response, next) => {
    if (Number(request.headers['content-length']) > maxBytes) {
      response.status(413).json({ error });
      return;
    }
    if (request.headers['transfer-encoding']) {
      let received = 0;
      request.on('data', (chunk: Buffer) => {
        received += chunk.length;
        if (received > maxBytes && !response.headersSent) response.status(413).json({ error });
      });
    }
    next();
  };
}

/** Alone, the body reader's messages don't say what they are about: "incorrect header check". */
export const explainUnreadableBody: ErrorRequestHandler = (
  error: Error & { status?: number },
  _request,
  _response,
  next,
) => {
  const { status = 500, message } = error;
  if (error instanceof HttpException || status >= 500) next(error);
  else next(new HttpException(`the request body can't be read: ${message}`, status));
};

/** Leaves the bytes in `rawBody`, to be fingerprinted, and the JSON, if it is JSON, in `body`. */
export function parseJsonBody(
  request: RawBodyRequest<Request>,
  response: Response,
  next: NextFunction,
): void {
  if (response.headersSent) return;
  const bytes: unknown = request.body;
  request.body = undefined;
  if (Buffer.isBuffer(bytes)) {
    request.rawBody = bytes;
    const type = request.headers['content-type'] ?? '';
    if (bytes.length > 0 && JSON_TYPE.test(type)) request.body = parseJson(decode(bytes, type));
  }
  next();
}

function decode(bytes: Buffer, contentType: string): string {
  const charset = /;\s*charset="?([^";\s]*)/i.exec(contentType)?.[1] ?? 'utf-8';
  if (!/^utf-?8$/i.test(charset)) {
    throw new UnsupportedMediaTypeException(`JSON must be sent as UTF-8, not as ${charset}`);
  }
  try {
    return utf8.decode(bytes);
  } catch {
    throw new BadRequestException('the request body is not valid UTF-8');
  }
}

function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new BadRequestException(`the request body is not valid JSON: ${messageOf(error)}`);
  }
  if (isDeeperThan(MAX_DEPTH, value)) {
    throw new BadRequestException(`the request body is nested deeper than ${MAX_DEPTH} levels`);
  }
  const marked = markOutOfRange(text);
  return marked === text ? value : JSON.parse(marked);
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(levels - 1, member));
}
