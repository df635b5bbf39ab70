import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Agent } from 'undici';
import { messageOf } from '../../platform/errors/boot.error.js';
import { VERSION } from '../../platform/version.js';
import { signedHeaders } from '../secrets.js';
import { UNREADABLE, type Target } from '../webhooks.repository.js';
import { Destinations } from './destinations.js';

/** Standard Webhooks recommends 15 to 30 s, and fewer requests after these statuses. */
const RESPONSE_WITHIN_MS = 30_000;
const OVERLOADED = [429, 502, 504];
const SHUTDOWN_GRACE_MS = 2_000;
const READ_BYTES = 1024;

/** How one request to a subscriber ended. */
export interface Outcome {
  /** Null if no response came. */
  readonly status: number | null;
  /** Null if it was delivered. */
  readonly error: string | null;
  /** It timed out, or its status asks for fewer requests. */
  readonly isOverloaded?: boolean;
  readonly retryAfter?: string;
}

/** Makes one signed request. It follows no redirect, and reads only the start of a response. */
@Injectable()
export class Sender implements OnModuleDestroy {
  private agent?: Promise<Agent>;

  constructor(private readonly destinations: Destinations) {}

  /** The outbox waits for running attempts, and one that hangs must not hold up the shutdown. */
  onModuleDestroy(): void {
    const cutOff = async (): Promise<void> => (await this.agent)?.destroy();
    setTimeout(() => void cutOff(), SHUTDOWN_GRACE_MS).unref();
  }

  async send({ url: address, secrets }: Target, id: string, body: Buffer): Promise<Outcome> {
    if (!address || !secrets) return { status: null, error: UNREADABLE };
    const agent = await (this.agent ??= this.createAgent());
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), RESPONSE_WITHIN_MS);
    try {
      const url = new URL(address);
      this.destinations.assertAllowedAddress(url);
      const response = await agent.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': `Onceward/${VERSION}`,
          'idempotency-key': id,
          ...signedHeaders(secrets, id, body),
        },
        body,
        signal: deadline.signal,
      });
      const { statusCode: status, headers } = response;
      const start = await startOf(response.body);
      if (status >= 200 && status < 300) return { status, error: null };
      const retryAfter = [headers['retry-after']].flat()[0];
      const isOverloaded = OVERLOADED.includes(status);
      return { status, error: refusalOf(status, start), retryAfter, isOverloaded };
    } catch (error) {
      if (!deadline.signal.aborted) return { status: null, error: storable(causeOf(error)) };
      return {
        status: null,
        error: `no answer within ${RESPONSE_WITHIN_MS / 1000} s`,
        isOverloaded: true,
      };
    } finally {
      clearTimeout(timer);
    }
  }

  /** Most installs send no webhook, and their boot shouldn't pay for loading undici. */
  private async createAgent(): Promise<Agent> {
    const undici = await import('undici');
    const connect = { lookup: this.destinations.lookup, timeout: RESPONSE_WITHIN_MS };
    return new undici.Agent({ connect });
  }
}

/** Leaving the loop early drops the connection, and the rest of the response with it. */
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
