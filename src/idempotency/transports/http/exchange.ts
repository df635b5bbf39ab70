import type { IncomingMessage, OutgoingHttpHeaders, Server, ServerResponse } from 'node:http';
import { Stream } from 'node:stream';
import type { ExecutionContext } from '@nestjs/common';
import { KEY_HEADER } from '../../core/key.js';
import { isTemporary, type RefusalCode } from '../../core/refusal.js';
import type { HostRequest } from '../callers.js';

export const HTTP_ADAPTERS = ['express', 'fastify'];

export function exchangeOf(context: ExecutionContext): Exchange {
  const [request, response] = context.getArgs<[HostRequest, ServerResponse | Reply]>();
  return response instanceof Stream
    ? new ExpressExchange(request, response)
    : new FastifyExchange(request, response);
}

const RETRY_AFTER_SECONDS = '1';
export const REPLAYED_HEADER = 'Idempotency-Replayed';
const OWN_HEADERS = [REPLAYED_HEADER, 'Idempotency-Error', 'Idempotency-Key', 'Retry-After'];

/** One request and its response. It hides all that differs between Express and Fastify. */
export abstract class Exchange {
  /** The path and the query, as the client sent them. */
  readonly target: { readonly path: string; readonly query: string };

  /** `request` is the platform's own, which the host's functions get. The others are Node's. */
  protected constructor(
    readonly request: HostRequest,
    readonly incoming: IncomingMessage,
    readonly outgoing: ServerResponse,
  ) {
    const { originalUrl: url } = request;
    const mark = url.indexOf('?');
    this.target =
      mark === -1
        ? { path: url, query: '' }
        : { path: url.slice(0, mark), query: url.slice(mark + 1) };
  }

  /** Sets a refusal's headers. Its exception carries the rest. */
  markRefused(code: RefusalCode): void {
    if (this.outgoing.headersSent) return;
    this.outgoing.setHeader('Idempotency-Error', code);
    if (isTemporary(code)) this.outgoing.setHeader('Retry-After', RETRY_AFTER_SECONDS);
    this.exposeHeaders();
  }

  /** Lets a page on another origin read the module's headers, if the response allows that origin. */
  exposeHeaders(): void {
    if (this.request.headers.origin === undefined || this.outgoing.headersSent) return;
    const headers = this.headers();
    if (headers['access-control-allow-origin'] === undefined) return;
    const exposed = [headers['access-control-expose-headers']].join().match(/[^\s,]+/g) ?? [];
    const known = new Set(Array.from(exposed, (name) => name.toLowerCase()));
    const missing = OWN_HEADERS.filter((name) => !known.has(name.toLowerCase()));
    this.setHeader('Access-Control-Expose-Headers', [...exposed, ...missing].join(', '));
  }

  protected abstract setHeader(name: string, value: string): void;

  /** The headers that have been set so far, wherever the platform keeps them. */
  abstract headers(): OutgoingHttpHeaders;

  /** Called first for a keyed write, before the module adds anything to Node's objects. */
  abstract prepare(): void;

  /** Called before the response is buffered. Returns what to call once the route has finished it. */
  abstract hold(): (() => void) | undefined;

  /** Prepares Node's response for a replay, which the module writes past the platform. */
  abstract takeOver(): void;

  /** After a replay Nest still writes the route's response. This makes those writes do nothing. */
  abstract mute(): void;
}

/** Methods that do nothing, to replace those of a response that has been sent. */
function muted(...names: string[]): object {
  return Object.fromEntries(names.map((name) => [name, ignore]));
}

const MUTED_OUTGOING = muted('setHeader', 'appendHeader', 'removeHeader', 'write', 'end');

function ignore<Response>(this: Response): Response {
  return this;
}

/** Makes a response's headers what they were when `snapshot` was taken. */
export function restoreHeaders(response: ServerResponse, snapshot: OutgoingHttpHeaders): void {
  const current = response.getHeaders();
  for (const name in current) if (!(name in snapshot)) response.removeHeader(name);
  for (const name in snapshot) {
    const value = snapshot[name];
    if (value !== undefined && value !== current[name]) response.setHeader(name, value);
  }
}

const MUTED_EXPRESS = {
  ...MUTED_OUTGOING,
  ...muted('status', 'send', 'json', 'redirect', 'render'),
};

/** Express's request and response are Node's own, with more methods. */
class ExpressExchange extends Exchange {
  constructor(request: HostRequest, response: ServerResponse) {
    super(request, request as HostRequest & IncomingMessage, response);
  }

  headers(): OutgoingHttpHeaders {
    return this.outgoing.getHeaders();
  }

  protected setHeader(name: string, value: string): void {
    this.outgoing.setHeader(name, value);
  }

  prepare(): void {
    useDictionaryMode(this.incoming, this.outgoing);
  }

  hold(): undefined {
    return undefined;
  }

  takeOver(): void {
    // Express keeps nothing apart from Node's response.
  }

  mute(): void {
    Object.assign(this.outgoing, MUTED_EXPRESS);
  }
}

/*
 * Express gives each request and response a new prototype, after which V8 makes a new hidden class
 * for every property that is added, and no inline cache hits. Deleting an older property turns the
 * object into a hash table, which has neither cost, and changes nothing else. In the benchmark a
 * first use takes about a tenth less CPU for that, and another tenth if Express's own properties
 * come after it.
 */

/** Converts the requests that have a key before Express sees them. */
export function useDictionaryModeOnArrival(server: Server): void {
  server.prependListener('request', (request, response) => {
    if (request.headers[KEY_HEADER] !== undefined) convert(request, response);
  });
}

/** Skips a request that its server created with Express's prototype, which is fast already. */
function useDictionaryMode(request: IncomingMessage, response: ServerResponse): void {
  const wasSwapped = Object.getPrototypeOf(request) !== request.constructor.prototype;
  if (wasSwapped) convert(request, response);
}

function convert(request: IncomingMessage, response: ServerResponse): void {
  addAgain(request, 'httpVersion');
  addAgain(response, 'sendDate');
}

function addAgain<T extends object>(target: T, name: keyof T): void {
  const value = target[name];
  Reflect.deleteProperty(target, name);
  target[name] = value;
}

/** As much of Fastify's reply as is needed here, so that it need not be installed. */
export interface Reply {
  readonly raw: ServerResponse;
  getHeaders(): OutgoingHttpHeaders;
  header(name: string, value: string): unknown;
  hijack(): unknown;
  then: (fulfilled: () => void, rejected: (error: Error) => void) => void;
}

export interface FastifyHooks {
  addHook(
    name: 'onRequest' | 'preHandler',
    hook: (
      request: HostRequest & { raw: IncomingMessage },
      reply: unknown,
      done: () => void,
    ) => void,
  ): void;
}

const MUTED_REPLY = muted('code', 'status', 'header', 'removeHeader', 'send', 'redirect', 'view');
const SENT: PropertyDescriptor = { value: true, configurable: true };

/** Fastify wraps Node's request and response, and keeps its headers apart until it sends. */
class FastifyExchange extends Exchange {
  constructor(
    request: HostRequest,
    private readonly reply: Reply,
  ) {
    super(request, (request as unknown as { raw: IncomingMessage }).raw, reply.raw);
  }

  headers(): OutgoingHttpHeaders {
    return this.reply.getHeaders();
  }

  protected setHeader(name: string, value: string): void {
    this.reply.header(name, value);
  }

  prepare(): void {
    // Fastify leaves Node's objects as they are.
  }

  /** A route that awaits its reply, or reads `reply.sent`, must see a buffered response as sent. */
  hold(): () => void {
    const { reply } = this;
    const then = reply.then.bind(reply);
    const waiters: (() => void)[] = [];
    reply.then = (fulfilled, rejected) => {
      waiters.push(fulfilled);
      then(fulfilled, rejected);
    };
    return () => {
      Reflect.deleteProperty(reply, 'then');
      Object.defineProperty(reply, 'sent', SENT);
      for (const fulfil of waiters) fulfil();
    };
  }

  /** The stored answer has been through the `onSend` hooks, and must not go through them again. */
  takeOver(): void {
    restoreHeaders(this.outgoing, this.headers());
    this.reply.hijack();
  }

  mute(): void {
    Object.assign(this.reply, MUTED_REPLY);
    Object.assign(this.outgoing, MUTED_OUTGOING);
  }
}
