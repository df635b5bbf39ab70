import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { isTemporary, type RefusalCode } from '../../core/refusal.js';
import type { HostRequest } from '../callers.js';

const RETRY_AFTER_SECONDS = '1';
const OWN_HEADERS = ['Idempotency-Replayed', 'Idempotency-Error', 'Idempotency-Key', 'Retry-After'];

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

  /** Readies a keyed write. It comes before anything else is done to it. */
  abstract prepare(): void;

  /** An answer is about to be held back. Gives what to call once the route has made it. */
  abstract hold(): (() => void) | undefined;

  /** Readies Node's response for an answer that the module writes by itself. */
  abstract takeOver(): void;

  /** Nest goes on to answer for the route, and must find a response that takes it quietly. */
  abstract mute(): void;
}

/** Methods that do nothing, to lay over those of a response that has been answered. */
export function muted(...names: string[]): object {
  return Object.fromEntries(names.map((name) => [name, ignore]));
}

export const MUTED_OUTGOING = muted('setHeader', 'appendHeader', 'removeHeader', 'write', 'end');

function ignore<Response>(this: Response): Response {
  return this;
}
