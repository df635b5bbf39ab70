import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { WEBHOOK_EVENTS } from '../../src/shared/webhook-events.js';
import { ok, type ApiClient } from '../support/api-client.js';
import { eventually } from '../support/waiting.js';

export const WEBHOOKS = '/api/admin/webhooks';
export const TO_LOOPBACK = { WEBHOOK_ALLOWED_PRIVATE_NETWORKS: '127.0.0.1' };

/** A burst that meets a second of silence is postponed by 11 to 22 s. */
export const DELIVERED_WITHIN_MS = 30_000;

export interface Received {
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  readonly body: any;
}

/** A server on loopback that keeps what it is sent. */
export class Subscriber {
  readonly requests: Received[] = [];
  connections = 0;
  answer: (response: ServerResponse, request: Received) => unknown = (response) =>
    response.writeHead(204).end();
  /** Its webhook, once it has subscribed. */
  webhook: any;

  private readonly server = createServer(async (request, response) => {
    const sent = await text(request).catch(() => undefined);
    if (sent === undefined) return;
    const received = { headers: request.headers, text: sent, body: JSON.parse(sent) };
    this.requests.push(received);
    await this.answer(response, received);
  }).on('connection', () => this.connections++);

  static async start() {
    const subscriber = new Subscriber();
    await once(subscriber.server.listen(0, '127.0.0.1'), 'listening');
    return subscriber;
  }

  get port() {
    return (this.server.address() as AddressInfo).port;
  }

  get url() {
    return `http://127.0.0.1:${this.port}/hook`;
  }

  /** Of its webhook, in the Admin API. */
  get path() {
    return `${WEBHOOKS}/${this.webhook.id}`;
  }

  async subscribe(admin: ApiClient, settings = {}) {
    const wanted = { name: 'Subscriber', url: this.url, events: WEBHOOK_EVENTS, ...settings };
    return (this.webhook = await ok(admin.post(WEBHOOKS, wanted)));
  }

  /** Waits for that many requests, and gives the bodies of all. */
  received(count: number) {
    return eventually(() => {
      if (this.requests.length >= count) return this.requests.map(({ body }) => body);
      throw new Error(`${this.requests.length} of ${count} requests have come`);
    }, DELIVERED_WITHIN_MS);
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
