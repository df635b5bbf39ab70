import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Agent } from 'undici';
import { messageOf } from '../../platform/errors/boot.error.js';
import { VERSION } from '../../platform/version.js';
import { signingSecrets, type Secrets } from '../secrets.js';
import { Destinations } from './destinations.js';

const ANSWER_WITHIN_MS = 10_000;
const SHUTDOWN_GRACE_MS = 2_000;
const READ_BYTES = 1024;

/** How one request to a subscriber ended. */
export interface Outcome {
  /** Null if no answer came. */
  readonly status: number | null;
  /** Null if it was delivered. */
  readonly error: string | null;
  readonly timedOut?: boolean;
  readonly retryAfter?: string;
}

export type Target = Secrets & { readonly url: string };

interface Client {
  readonly agent: Agent;
  readonly sign: (secret: string, id: string, at: Date, body: Buffer) => string;
}

/** Makes one signed request. It follows no redirect, and reads only the start of an answer. */
@Injectable()
export class Sender implements OnModuleDestroy {
  private client?: Promise<Client>;

  constructor(private readonly destinations: Destinations) {}

  /** The outbox waits for running attempts, and one that hangs must not hold up the shutdown. */
  onModuleDestroy(): void {
    const cutOff = async (): Promise<void> => (await this.client)?.agent.destroy();
    setTimeout(() => void cutOff(), SHUTDOWN_GRACE_MS).unref();
  }

  async send(target: Target, id: string, json: string): Promise<Outcome> {
    const { agent, sign } = await (this.client ??= this.load());
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), ANSWER_WITHIN_MS);
    try {
      const url = new URL(target.url);
      this.destinations.assertAllowedAddress(url);
      const body = Buffer.from(json);
      const at = new Date();
      const signatures = signingSecrets(target).map((secret) => sign(secret, id, at, body));
      const answer = await agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': `Onceward/${VERSION}`,
          'idempotency-key': id,
          'webhook-id': id,
          'webhook-timestamp': String(Math.floor(at.getTime() / 1000)),
          'webhook-signature': signatures.join(' '),
        },
        body,
        signal: deadline.signal,
      });
      const { statusCode: status, headers } = answer;
      const start = await startOf(answer.body);
      if (status >= 200 && status < 300) return { status, error: null };
      const retryAfter = [headers['retry-after']].flat()[0];
      return { status, error: refusalOf(status, start), retryAfter };
    } catch (error) {
      if (!deadline.signal.aborted) return { status: null, error: storable(causeOf(error)) };
      return {
        status: null,
        error: `no answer within ${ANSWER_WITHIN_MS / 1000} s`,
        timedOut: true,
      };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Most installs send no webhook, and their boot shouldn't pay for these. */
  private async load(): Promise<Client> {
    const [undici, { Webhook }] = await Promise.all([import('undici'), import('standardwebhooks')]);
    const connect = { lookup: this.destinations.lookup, timeout: ANSWER_WITHIN_MS };
    return {
      agent: new undici.Agent({ connect }),
      sign: (secret, id, at, body) => new Webhook(secret).sign(id, at, body),
    };
  }
}

/** Leaving the loop early drops the connection, and the rest of the answer with it. */
async function startOf(body: AsyncIterable<Buffer>): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      start = Buffer.concat([start, chunk.subarray(0, READ_BYTES - start.length)]);
      if (start.length === READ_BYTES) break;
    }
  } catch {
    // The status has already said how it went.
  }
  return storable(start.toString().trim());
}

/** A host with several addresses fails with one error for each, and no message of its own. */
function causeOf(error: unknown): string {
  return error instanceof AggregateError
    ? error.errors.map(messageOf).join('; ')
    : messageOf(error);
}

function refusalOf(status: number, start: string): string {
  const note = status >= 300 && status < 400 ? ', and redirects are not followed' : '';
  return `the subscriber answered ${status}${note}${start && `: ${start}`}`;
}

const storable = (text: string): string => text.replaceAll('\0', '\uFFFD').toWellFormed();
