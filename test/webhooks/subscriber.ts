import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { WEBHOOK_EVENTS } from '../../src/shared/webhook-events.js';
import { ok, type ApiClient } from '../support/api-client.js';
import type { Certificate } from '../support/certificate.js';
import { eventually } from '../support/waiting.js';

export const WEBHOOKS = '/api/admin/webhooks';
export const TO_LOOPBACK = { WEBHOOK_ALLOWED_PRIVATE_NETWORKS: '127.0.0.1' };

export const DELIVERED_WITHIN_MS = 30_000;

export interface Received {
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
  readonly body: any;
}

/** Checks with the standard's own library. Its `verify` would refuse a server whose clock is set. */
export function verifies(secret: string, { text, headers }: Received) {
  const sentAt = new Date(Number(headers['webhook-timestamp']) * 1000);
  const signature = new Webhook(secret).sign(String(headers['webhook-id']), sentAt, text);
  return String(headers['webhook-signature']).split(' ').includes(signature);
}

/** A server on loopback that keeps what it is sent. */
export class Subscriber {
  readonly requests: Received[] = [];
  connections = 0;
  answer: (response: ServerResponse, request: Received) => unknown = (response) =>
    response.writeHead(204).end();
  /** Its webhook, once it has subscribed. */
  webhook: any;

  private readonly server;

  private constructor(private readonly certificate?: Certificate) {
    const receive = async (request: IncomingMessage, response: ServerResponse) => {
      const sent = await text(request).catch(() => undefined);
      if (sent === undefined) return;
      const received = { headers: request.headers, text: sent, body: JSON.parse(sent) };
      this.requests.push(received);
      await this.answer(response, received);
    };
    this.server = certificate
      ? createTlsServer({ cert: certificate.pem, key: readFileSync(certificate.keyFile) }, receive)
      : createServer(receive);
    this.server.on('connection', () => this.connections++);
  }

  /** With a certificate, it speaks HTTPS. */
  static async start(certificate?: Certificate) {
    const subscriber = new Subscriber(certificate);
    await once(subscriber.server.listen(0, '127.0.0.1'), 'listening');
    return subscriber;
  }

  get port() {
    return (this.server.address() as AddressInfo).port;
  }

  get url() {
    return `${this.certificate ? 'https' : 'http'}://127.0.0.1:${this.port}/hook`;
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
    this.server.close();
    this.server.closeAllConnections();
  }
}
