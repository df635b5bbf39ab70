import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { FairSemaphore, type Release } from '../../admission/fair-semaphore.js';
import { Overloaded } from '../../errors/overloaded.js';
import { cutShort } from './receive.js';

const MIB = 2 ** 20;
const RECEIVED = 'bodies in memory';
const PARSED = 'bodies being parsed';
/** What a `Buffer` costs in memory, however short it is. */
const CHUNK_BYTES = 256;
const SLOW_PARSE_MS = 10;
const POLL_MS = 100;
const MOST_POLLS = 100;

/** Bounds the memory and the event loop that request bodies take, and shares both among clients. */
export class BodyBudget {
  private readonly received: FairSemaphore;
  private readonly parsed: FairSemaphore;
  private readonly parser = new FairSemaphore({ name: PARSED, capacity: 1 });

  constructor(private readonly maxBodyBytes: number) {
    const largest = Math.max(maxBodyBytes, MIB);
    this.received = new FairSemaphore({
      name: RECEIVED,
      capacity: Math.max(128 * MIB, 12 * largest),
      tenantShare: 4 / 5,
    });
    this.parsed = new FairSemaphore({
      name: PARSED,
      // Dense JSON parses to over 25 times its size, so this is far less.
      capacity: 6 * largest,
      // Under the 30 s after which many clients give up, with no word of why.
      maxWaitMs: 20_000,
    });
  }

  /** Gives a function that counts a chunk until the response closes, or returns the refusal. */
  meter(client: string, response: ServerResponse): (bytes: number) => Error | undefined {
    const chunks: Release[] = [];
    response.once('close', () => chunks.forEach((release) => release()));
    return (bytes) => {
      if (response.destroyed) return cutShort();
      const release = this.received.tryAcquire(client, Math.max(bytes, CHUNK_BYTES));
      if (!release) return new Overloaded(RECEIVED);
      chunks.push(release);
      return undefined;
    };
  }

  /** Waits for room and for the client's turn, and then decompresses and parses a large body. */
  async parseInTurn(
    client: string,
    response: ServerResponse,
    body: Buffer | (() => Promise<Buffer>),
    parse: (bytes: Buffer) => void,
  ): Promise<void> {
    if (response.destroyed) throw cutShort();
    const closed = new AbortController();
    response.once('close', () => closed.abort(cutShort()));
    const isPlain = Buffer.isBuffer(body);
    const mostBytes = isPlain ? body.length : this.maxBodyBytes;
    const unreserve = await this.parsed.acquire(client, mostBytes, closed.signal);
    const endTurn = await this.parser.acquire(client);
    let startedAt = Infinity;
    try {
      const bytes = isPlain ? body : await body();
      closed.signal.throwIfAborted();
      const release = this.parsed.take(client, bytes.length);
      closed.signal.addEventListener('abort', () => void untilEnded(response).then(release));
      startedAt = performance.now();
      parse(bytes);
    } finally {
      unreserve();
      // Other requests get as long as a slow parse took: before its body is checked, and after.
      const tookMs = performance.now() - startedAt;
      if (tookMs > SLOW_PARSE_MS) await sleep(tookMs).then(() => setTimeout(endTurn, tookMs));
      else setImmediate(endTurn);
    }
  }
}

/** A handler works on, with its body, after its client has hung up. No event tells when it ends. */
async function untilEnded(response: ServerResponse): Promise<void> {
  for (let polls = 0; !response.writableEnded && polls < MOST_POLLS; polls++) await sleep(POLL_MS);
}
