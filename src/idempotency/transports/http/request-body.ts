import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { BadRequestException, PayloadTooLargeException } from '@nestjs/common';
import { canonicalValue } from '../../core/canonical-json.js';
import {
  comparableBody,
  isJsonType,
  NO_BODY,
  TOO_LARGE,
  type ComparableBody,
} from '../../core/parameters.js';
import type { Exchange } from './exchange.js';

/** What the host's parsers have put on the platform's request. */
interface Parsed {
  readonly rawBody?: unknown;
  readonly body?: unknown;
  readonly file?: unknown;
  readonly files?: unknown;
}

/** A body that nobody has read yet must be held in memory to be compared, so even this has an end. */
const MAX_WHOLE_BODY_BYTES = 128 * 1024 * 1024;

/** How much longer than its source a parsed body's canonical text is allowed to be. */
const MAX_CANONICAL_GROWTH = 16;
const SMALL_BODY_BYTES = 65_536;

/** The body as it arrived, as far as it can still be had. It stays there for the route to read. */
export function bodyOf(
  exchange: Exchange,
  maxBytes: number,
): ComparableBody | Promise<ComparableBody> {
  const { incoming: request } = exchange;
  const { rawBody, body: parsed } = exchange.request as Parsed;
  const { headers } = request;
  const type = headers['content-type'] ?? '';
  const fromBytes = (bytes: Buffer): ComparableBody =>
    bytes.length > maxBytes ? TOO_LARGE : comparableBody(bytes, type);

  if (Buffer.isBuffer(rawBody)) return fromBytes(rawBody);
  if (!hasBody(request)) return fromBytes(Buffer.alloc(0));
  if (Number(headers['content-length']) > maxBytes) return TOO_LARGE;
  if (!request.readableDidRead && !request.readableEnded) {
    return peek(request, maxBytes).then(fromBytes);
  }
  if (Buffer.isBuffer(parsed)) return fromBytes(parsed);
  if (typeof parsed === 'string') return fromBytes(Buffer.from(parsed));
  return fromParsed(exchange, type, maxBytes);
}

/** The same for `compare: 'whole'`, which refuses a body rather than leave it uncompared. */
export async function wholeBodyOf(exchange: Exchange): Promise<ComparableBody> {
  const { file, files } = exchange.request as Parsed;
  if (uploadsIn([file, files]).some(([, , , content]) => content === false)) {
    throw new TypeError(
      "compare: 'whole' can't see a file that middleware has stored already. " +
        'Take the upload with an interceptor, such as FileInterceptor, or give compare a function.',
    );
  }
  const body = await bodyOf(exchange, MAX_WHOLE_BODY_BYTES);
  if (body.kind !== 'too_large') return body;
  const error = `request body too large to compare (max ${MAX_WHOLE_BODY_BYTES} bytes)`;
  throw new PayloadTooLargeException({ error });
}

/** Whether the connection broke before the route could have all of the body. */
export function isCutShort(request: IncomingMessage): boolean {
  return request.destroyed && !request.readableEnded && hasBody(request);
}

function hasBody({ headers, httpVersionMajor }: IncomingMessage): boolean {
  const length = headers['content-length'];
  if (headers['transfer-encoding'] !== undefined) return true;
  // HTTP/2 needs neither header.
  return length === undefined ? httpVersionMajor === 2 : Number(length) > 0;
}

/** HTTP/2's `complete` is only true once the body has been read, which is too late to put it back. */
function hasArrived(request: IncomingMessage & { stream?: Readable }, size: number): boolean {
  if (request.complete || request.stream?.readableEnded) return true;
  return size >= Number(request.headers['content-length']);
}

/** Where the host has parsed the body and kept no bytes, what it parsed is all that there is. */
function fromParsed({ request }: Exchange, type: string, maxBytes: number): ComparableBody {
  const { body, file, files } = request as Parsed;
  if (body === undefined) return NO_BODY;
  const { 'content-length': length, 'content-encoding': encoding } = request.headers;
  if ((length === undefined || encoding !== undefined) && sizeAsJson(body) > maxBytes) {
    return TOO_LARGE;
  }
  const json = isJsonType(type);
  const values = json ? [body] : [body, uploadsIn([file, files])];
  const source = (encoding === undefined && Number(length)) || maxBytes;
  const content = canonicalValue(values, Math.max(source, SMALL_BODY_BYTES) * MAX_CANONICAL_GROWTH);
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
function uploadsIn(value: unknown): unknown[][] {
  if (typeof value !== 'object' || value === null) return [];
  if (!('fieldname' in value)) return Object.values(value).flatMap(uploadsIn);
  const { fieldname, originalname, size, buffer } = value as Record<string, unknown>;
  return [[fieldname, originalname, size, Buffer.isBuffer(buffer) && buffer.toString('latin1')]];
}

/** Reads an unread body to its end, or to just past `maxBytes`, and puts it back. */
function peek(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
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
      if (size <= maxBytes && !hasArrived(request, size)) return false;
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
