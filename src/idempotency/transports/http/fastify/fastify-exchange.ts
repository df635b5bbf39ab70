import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HostRequest } from '../../callers.js';
import { Exchange, muted, MUTED_OUTGOING } from '../exchange.js';
import { restoreHeaders } from '../response-headers.js';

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

const MUTED = muted('code', 'status', 'header', 'removeHeader', 'send', 'redirect', 'view');
const SENT: PropertyDescriptor = { value: true, configurable: true };

/** Fastify wraps Node's request and response, and keeps its headers apart until it sends. */
export class FastifyExchange extends Exchange {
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

  /** To a route that awaits its reply, or asks `reply.sent`, an answer that is held is sent. */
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
    Object.assign(this.reply, MUTED);
    Object.assign(this.outgoing, MUTED_OUTGOING);
  }
}
