import type { IncomingMessage } from 'node:http';
import {
  canonicalValue,
  comparableBody,
  isJsonType,
  NO_BODY,
  StreamedBody,
  TOO_LARGE,
  type ComparableBody,
  type ComparedBody,
} from '../../core/parameters.js';
import type { Exchange } from './exchange.js';
import { readAhead, type BodyLimits } from './read-ahead.js';

/** What the host's parsers have put on the platform's request. */
interface Parsed {
  readonly rawBody?: unknown;
  readonly body?: unknown;
  readonly file?: unknown;
  readonly files?: unknown;
}

export const SMALL_BODY_BYTES = 65_536;

/** How much longer than its source a parsed body's canonical text may be. It ends a cycle. */
const MAX_CANONICAL_GROWTH = 16;

/** In canonical text, a number that `JSON.parse` may have rounded from another integer. */
const LARGE_NUMBER = /=-?(?:\d{16}|[\d.]+e\+|Infinity)/;

const WATCHED = Symbol('watched body');
const COMPARED = Symbol('compared body');

type Incoming = IncomingMessage & {
  [WATCHED]?: StreamedBody;
  /** Kept because an outer `retry()` asks again, when the route has consumed the stream. */
  [COMPARED]?: ComparableBody | Promise<ComparableBody>;
};

/**
 * Sees a body's bytes as the host's parsers, middleware and guards read them. What they leave on
 * the request may have lost something: the last digits of an integer, or a file that went to disk.
 */
export function watchBody(request: Incoming): void {
  const { 'content-type': type = '', 'content-encoding': encoding } = request.headers;
  if (encoding !== undefined || !hasBody(request)) return;
  request[WATCHED] = new StreamedBody(type);
  const emit = request.emit.bind(request) as (...args: unknown[]) => boolean;
  request.emit = (...args: unknown[]): boolean => {
    const [event, chunk] = args as [unknown, Buffer | string];
    if (event === 'data') {
      request[WATCHED]?.add(typeof chunk === 'string' ? Buffer.from(chunk) : chunk);
    }
    return emit(...args);
  };
}

/** The body as it arrived, in comparable form. It stays there for the route to read. */
export function bodyOf(
  exchange: Exchange,
  limits: BodyLimits,
): ComparableBody | Promise<ComparableBody> {
  const request: Incoming = exchange.incoming;
  const { rawBody, body: parsed } = exchange.request as Parsed;
  const type = request.headers['content-type'] ?? '';
  const watched = request.readableEnded ? request[WATCHED] : undefined;
  request[WATCHED] = undefined;
  const fromBytes = (bytes: Buffer): ComparableBody =>
    bytes.length > limits.compared ? TOO_LARGE : comparableBody(bytes, type);

  if (request[COMPARED]) return request[COMPARED];
  if (Buffer.isBuffer(rawBody)) return fromBytes(rawBody);
  if (!hasBody(request)) return fromBytes(Buffer.alloc(0));
  if (Number(request.headers['content-length']) > limits.compared) return TOO_LARGE;
  if (!request.readableDidRead && !request.readableEnded) {
    return (request[COMPARED] = readAhead(request, exchange.outgoing, limits));
  }
  if (Buffer.isBuffer(parsed)) return fromBytes(parsed);
  if (typeof parsed === 'string') return fromBytes(Buffer.from(parsed));
  const body = fromParsed(exchange, limits, watched);
  if (body.kind !== 'too_large' && body.exact) request[COMPARED] = body;
  return body;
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

/** For a body that the host has consumed without keeping its bytes. */
function fromParsed(
  { request, incoming }: Exchange,
  limits: BodyLimits,
  watched: StreamedBody | undefined,
): ComparableBody {
  const { body, file, files } = request as Parsed;
  const { 'content-length': length, 'content-encoding': encoding } = request.headers;
  const type = request.headers['content-type'] ?? '';
  const json = isJsonType(type);
  const declaredSize = encoding === undefined ? Number(length) : NaN;
  const size = declaredSize || sizeAsJson(body);
  if (size > limits.compared) return TOO_LARGE;
  const isMultipart = !json && /^multipart\//i.test(type);
  if (watched && isMultipart && size > limits.inMemory) return watched.end();

  const uploads = json ? [] : uploadsIn([file, files]);
  const uploaded = uploads.reduce((sum, [, , bytes]) => sum + (Number(bytes) || 0), 0);
  const maxLength = Math.max(size + uploaded, SMALL_BODY_BYTES) * MAX_CANONICAL_GROWTH;
  const content = canonicalValue(json ? [body] : [body, uploads], maxLength);
  if (content === undefined) {
    return watched?.end() ?? (limits.compared < Infinity ? TOO_LARGE : cannotCompare());
  }

  const parsed: ComparedBody =
    body === undefined ? NO_BODY : { kind: json ? 'json' : 'parsed', content };
  const isUnseen = body === undefined || uploads.some(([, , , bytes]) => bytes === false);
  const mayHaveLost = isUnseen || isMultipart || (json && LARGE_NUMBER.test(content));
  if (watched && mayHaveLost) return { ...parsed, exact: watched.end().content };
  return isUnseen && incoming.readableDidRead ? cannotCompare() : parsed;
}

function cannotCompare(): never {
  throw new TypeError(
    "A keyed request's body can't be compared, because middleware or a guard has consumed it. " +
      "Read it in an interceptor such as FileInterceptor, or give the route's @Idempotent() a " +
      'compare function.',
  );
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
