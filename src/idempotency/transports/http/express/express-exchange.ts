import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HostRequest } from '../../callers.js';
import { Exchange, muted, MUTED_OUTGOING } from '../exchange.js';
import { useDictionaryMode } from './dictionary-mode.js';

const MUTED = { ...MUTED_OUTGOING, ...muted('status', 'send', 'json', 'redirect', 'render') };

/** Express's request and response are Node's own, with more methods. */
export class ExpressExchange extends Exchange {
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
    Object.assign(this.outgoing, MUTED);
  }
}
