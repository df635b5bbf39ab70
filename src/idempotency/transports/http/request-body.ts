import { BadRequestException, type RawBodyRequest } from '@nestjs/common';
import type { Request } from 'express';
import { canonicalValue } from '../../core/canonical-json.js';
import {
  comparableBody,
  isJsonType,
  NO_BODY,
  TOO_LARGE,
  type ComparableBody,
} from '../../core/parameters.js';

/** How much longer than its source a parsed body's canonical text is allowed to be. */
const MAX_CANONICAL_GROWTH = 16;

/** The body as it arrived, as far as it can still be had. It stays there for the route to read. */
export function bodyOf(
  request: RawBodyRequest<Request>,
  maxBytes: number,
): ComparableBody | Promise<ComparableBody> {
  const { rawBody, headers } = request;
  const type = headers['content-type'] ?? '';
  const fromBytes = (bytes: Buffer): ComparableBody =>
    bytes.length > maxBytes ? TOO_LARGE : comparableBody(bytes, type);

  if (Buffer.isBuffer(rawBody)) return fromBytes(rawBody);
  if (!hasBody(request)) return fromBytes(Buffer.alloc(0));
  if (Number(headers['content-length']) > maxBytes) return TOO_LARGE;
  if (!request.readableDidRead && !request.readableEnded) {
    return peek(request, maxBytes).then(fromBytes);
  }
  const parsed: unknown = request.body;
  if (Buffer.isBuffer(parsed)) return fromBytes(parsed);
  if (typeof parsed === 'string') return fromBytes(Buffer.from(parsed));
  return fromParsed(request, type, maxBytes);
}

/** Whether the connection broke before the route could have all of the body. */
export function isCutShort(request: Request): boolean {
  return request.destroyed && !request.readableEnded && hasBody(request);
}

function hasBody({ headers }: Request): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

/** Where the host has parsed the body and kept no bytes, what it parsed is all that there is. */
function fromParsed(request: Request, type: string, maxBytes: number): ComparableBody {
  const { body, file, files } = request as { body?: unknown; file?: unknown; files?: unknown };
  if (body === undefined) return NO_BODY;
  const { 'content-length': length, 'content-encoding': encoding } = request.headers;
  if ((length === undefined || encoding !== undefined) && sizeAsJson(body) > maxBytes) {
    return TOO_LARGE;
  }
  const json = isJsonType(type);
  const values = json ? [body] : [body, uploadsIn([file, files])];
  const content = canonicalValue(values, maxBytes * MAX_CANONICAL_GROWTH);
  return content === undefined ? TOO_LARGE : { kind: json ? 'json' : 'parsed', content };
}

function sizeAsJson(body: unknown): number {
  try {
    return Buffer.byteLength(JSON.stringify(body));
  } catch {
    // Too deep to print, which the canonical form has no trouble with.
    return 0;
  }
}

/** What multer, mounted as middleware, has taken out of the body; not the random names it gave. */
function uploadsIn(value: unknown): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  if (!('fieldname' in value)) return Object.values(value).flatMap(uploadsIn);
  const { fieldname, originalname, size, buffer } = value as Record<string, unknown>;
  return [[fieldname, originalname, size, Buffer.isBuffer(buffer) && buffer.toString('latin1')]];
}

/** Reads an unread body to its end, or to just past `maxBytes`, and puts it back. */
function peek(request: Request, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const stop = (): void => void request.off('readable', collect).off('close', abort);
    const abort = (): void => {
      stop();
      reject(new BadRequestException('the request ended before its body was complete'));
    };
    // Never reads an empty buffer: that would end the stream before the route has seen it.
    const collect = (): boolean => {
      while (request.readableLength > 0) {
        const chunk = request.read() as Buffer;
        chunks.push(chunk);
        size += chunk.length;
      }
      if (size <= maxBytes && !request.complete) return false;
      stop();
      const bytes = Buffer.concat(chunks);
      if (size > 0) request.unshift(bytes);
      resolve(bytes);
      return true;
    };
    // The HTTP parser may be part way through a packet that holds the body's end.
    setImmediate(() => {
      if (request.destroyed) abort();
      else if (!collect()) request.on('readable', collect).on('close', abort);
    });
  });
}
