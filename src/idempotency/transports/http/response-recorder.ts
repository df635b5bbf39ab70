import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Answer, HeaderLines } from '../../core/answer-codec.js';
import { restoreHeaders } from './exchange.js';
import { MethodPatch } from './hang-up-shield.js';

type Method = (this: ServerResponse, ...args: unknown[]) => unknown;
type Callback = () => void;

/** The methods through which a response's bytes reach the socket. */
interface OutputMethods {
  writeHead: Method;
  flushHeaders: Method;
  write: Method;
  end: Method;
  destroy: Method;
}

/**
 * More than any stream's own buffer. A writer is told to wait only once this much is buffered, so
 * that writing the buffer to the socket is sure to cause a real `drain` event.
 */
const MIN_BYTES_BEFORE_WAITING = 128 * 1024;
const SENT: PropertyDescriptor = { value: true, configurable: true };

/**
 * Buffers everything that is written to a response until it is released.
 * Middleware such as compression has wrapped the response earlier, so it sees a replay and a
 * first answer alike, and its work is not recorded.
 */
export class ResponseRecorder {
  private readonly patch: MethodPatch<OutputMethods>;
  private holding = true;
  private begun = false;
  private chunks: Buffer[] = [];
  private size = 0;
  private ended = false;
  private broken = false;
  private answeredTwice = false;
  private head?: { readonly status: number; readonly headers: OutgoingHttpHeaders };

  /** `onRecorded` is called once: with the answer, or with nothing if it broke off. */
  constructor(
    private readonly response: ServerResponse,
    private readonly headersBefore: OutgoingHttpHeaders,
    private readonly maxBytes: number,
    private readonly onRecorded: (answer: Answer | undefined) => void,
  ) {
    this.patch = new MethodPatch<OutputMethods>(response as unknown as OutputMethods, {
      writeHead: (...args) => (this.holding ? this.writeHead(args) : this.pass('writeHead', args)),
      flushHeaders: () => (this.holding ? this.begin() : this.pass('flushHeaders', [])),
      write: (...args) => (this.holding ? this.write(args) : this.pass('write', args)),
      end: (...args) => (this.holding ? this.end(args) : this.pass('end', args)),
      destroy: (...args) => (this.holding ? this.destroy() : this.pass('destroy', args)),
    });
  }

  /** Drops an unfinished response, so that an error response can replace it. */
  restart(): void {
    if (this.head || !this.begun) return;
    this.setBegun(false);
    this.chunks = [];
    this.size = 0;
    for (const name of ['content-type', 'content-length', 'content-encoding']) {
      this.response.removeHeader(name);
    }
  }

  /** Marks the response as broken, so that `release` closes the connection and sends nothing. */
  markBroken(): void {
    this.broken = true;
  }

  /** Sends the buffer, and lets later writes through. */
  release(): void {
    if (!this.holding) return;
    const { response, head, chunks, begun } = this;
    this.stopBuffering();
    if (this.broken) return void this.pass('destroy', []);
    if (head) response.statusCode = head.status;
    if (head && this.answeredTwice) restoreHeaders(response, head.headers);
    if (this.ended) this.pass('end', [join(chunks)]);
    else if (chunks.length > 0) this.pass('write', [join(chunks)]);
    else if (begun) this.pass('flushHeaders', []);
  }

  /** Drops the buffer, and restores the headers from before the route ran. */
  discard(): void {
    this.stopBuffering();
    this.response.statusMessage = '';
    restoreHeaders(this.response, this.headersBefore);
  }

  private pass(method: keyof OutputMethods, args: unknown[]): unknown {
    return this.patch.original[method].apply(this.response, args);
  }

  private stopBuffering(): void {
    this.holding = false;
    this.patch.restore();
    this.chunks = [];
    this.setBegun(false);
  }

  /** Shadows `headersSent` with a value: a getter of ours would keep the request from young GC. */
  private setBegun(begun: boolean): void {
    this.begun = begun;
    if (begun) Object.defineProperty(this.response, 'headersSent', SENT);
    else Reflect.deleteProperty(this.response, 'headersSent');
  }

  private writeHead([status, ...rest]: unknown[]): ServerResponse {
    if (!this.head) applyHead(this.response, status as number, rest);
    this.begin();
    return this.response;
  }

  private begin(): void {
    this.setBegun(true);
    // An event stream has no end to wait for.
    if (String(this.response.getHeader('content-type')).startsWith('text/event-stream')) {
      this.report(false);
    }
  }

  private write(args: unknown[]): boolean {
    if (this.ended) return false;
    const [chunk, encoding] = args;
    // A copy, since the writer may use its buffer again once it is called back.
    this.hold(chunk instanceof Uint8Array ? Buffer.from(chunk) : toBuffer(chunk, encoding));
    if (!this.begun) this.begin();
    if (this.size > this.maxBytes) this.report(false);

    const callback = args.find(isCallback);
    const hasRoom = this.size <= Math.max(this.maxBytes, MIN_BYTES_BEFORE_WAITING);
    if (callback && hasRoom) process.nextTick(callback);
    else if (callback) this.response.once('drain', callback);
    return hasRoom;
  }

  private end(args: unknown[]): ServerResponse {
    const [chunk, encoding] = args;
    const callback = args.find(isCallback);
    if (callback) this.response.once('finish', callback);
    // Node would have sent the first response by now, so headers set since then must not count.
    this.answeredTwice = this.ended;
    if (this.ended) return this.response;
    if (chunk && chunk !== callback) this.hold(toBuffer(chunk, encoding));
    this.ended = true;
    this.setBegun(true);
    this.report(this.size <= this.maxBytes);
    return this.response;
  }

  private destroy(): ServerResponse {
    if (this.ended || this.broken) return this.response;
    this.broken = true;
    if (!this.head) this.onRecorded(undefined);
    return this.response;
  }

  private hold(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
  }

  private report(keep: boolean): void {
    if (this.head || this.broken) return;
    const status = this.response.statusCode;
    this.head = { status, headers: this.response.getHeaders() };
    if (!keep) return this.onRecorded({ status });
    const body = join(this.chunks);
    this.chunks = [body];
    const headers = headersToStore(this.headersBefore, this.head.headers);
    this.onRecorded({ status, content: { headers, body } });
  }
}

function isCallback(value: unknown): value is Callback {
  return typeof value === 'function';
}

function toBuffer(chunk: unknown, encoding: unknown): Buffer {
  if (Buffer.isBuffer(chunk)) return chunk;
  if (chunk instanceof Uint8Array) return Buffer.from(chunk);
  if (typeof chunk !== 'string') throw new TypeError('A response takes only text or bytes');
  return Buffer.from(chunk, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8');
}

function join(chunks: Buffer[]): Buffer {
  return chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks);
}

const CREDENTIALS = [
  'authorization',
  'proxy-authorization',
  'cookie',
  'set-cookie',
  'x-api-key',
  'x-csrf-token',
];
const OF_ONE_EXCHANGE = [
  'connection',
  'content-length',
  'date',
  'keep-alive',
  'request-id',
  'server-timing',
  'traceparent',
  'trailer',
  'transfer-encoding',
  'x-correlation-id',
  'x-request-id',
];
const NEVER_STORED = new Set([...CREDENTIALS, ...OF_ONE_EXCHANGE]);
const NEVER_STORED_FAMILY = /^(?:access-control-|idempotency-|(?:x-)?rate-?limit)/;

/** The headers that a route set. Those that were there before it are made afresh for a replay. */
function headersToStore(before: OutgoingHttpHeaders, after: OutgoingHttpHeaders): HeaderLines {
  const lines: [string, string][] = [];
  for (const name in after) {
    const value = after[name];
    if (value === undefined || NEVER_STORED.has(name) || NEVER_STORED_FAMILY.test(name)) continue;
    // A list can have grown in place, so it counts as changed.
    if (Array.isArray(value))
      for (const item of value as unknown[]) lines.push([name, String(item)]);
    else if (value !== before[name]) lines.push([name, String(value)]);
  }
  return lines;
}

/** Does what `writeHead(status, [message], [headers])` would, short of committing the response. */
function applyHead(response: ServerResponse, status: number, rest: unknown[]): void {
  response.statusCode = status;
  const [first, second] = rest;
  if (typeof first === 'string') response.statusMessage = first;
  const headers = (typeof first === 'string' ? second : (second ?? first)) ?? {};
  if (!Array.isArray(headers)) {
    for (const [name, value] of Object.entries(headers as OutgoingHttpHeaders)) {
      if (value !== undefined) response.setHeader(name, value);
    }
    return;
  }
  const flat = (Array.isArray(headers[0]) ? headers.flat() : headers) as string[];
  const names = flat.filter((_, index) => index % 2 === 0);
  for (const name of names) response.removeHeader(name);
  names.forEach((name, index) => response.appendHeader(name, flat[index * 2 + 1] ?? ''));
}
