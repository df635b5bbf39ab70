import type { ServerResponse } from 'node:http';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Overloaded } from '../../errors/overloaded.js';
import { RoundRobin } from '../../fairness/round-robin.js';
import { Shares } from '../../fairness/shares.js';
import { cutShort } from './receive.js';

const MIB = 2 ** 20;
const RECEIVED_BYTES = 128 * MIB;
/** Dense JSON parses to over 25 times its size, so this is far less. */
const PARSED_BYTES = 6 * MIB;
const LARGEST_BODIES_AT_ONCE = 6;
/** What a `Buffer` costs in memory, however short it is. */
const CHUNK_BYTES = 256;
/** Under the 30 s after which many clients give up, with no word of why. */
const MAX_WAIT_MS = 20_000;
const SLOW_PARSE_MS = 10;
const POLL_MS = 100;
const MOST_POLLS = 100;

/** One request's use of the budget. It lasts until the request is over. */
export interface BodyAccount {
  /** Counts a chunk that has arrived, or gives the refusal. */
  readonly charge: (bytes: number) => Error | undefined;
  /** Waits for room and for the client's turn, or gives the 503, and then loads and parses a large body. */
  parseInTurn(load: () => Promise<Buffer>, parse: (bytes: Buffer) => void): Promise<void>;
}

/** Bounds the memory and the event loop that bodies take, and shares both among clients. */
export class BodyBudget {
  private readonly received: Shares;
  private readonly parsed: Shares;
  private readonly waiting = new RoundRobin<() => Promise<void>>();
  private serving = false;
  private restMs = 0;

  constructor(maxBodyBytes: number) {
    const least = LARGEST_BODIES_AT_ONCE * maxBodyBytes;
    this.received = new Shares(Math.max(RECEIVED_BYTES, 2 * least));
    this.parsed = new Shares(Math.max(PARSED_BYTES, least));
  }

  open(client: string, response: ServerResponse): BodyAccount {
    const held = { received: 0, parsed: 0 };
    let closed = response.destroyed;
    let leaveLine: ((refusal: Error) => void) | undefined;
    const take = (what: keyof typeof held, bytes: number): void => {
      held[what] += bytes;
      this[what].take(client, bytes);
    };
    const giveBack = (): void => {
      this.received.giveBack(client, held.received);
      this.parsed.giveBack(client, held.parsed);
      if (held.parsed > 0) void this.serve();
    };
    response.once('close', () => {
      closed = true;
      leaveLine?.(cutShort());
      if (held.parsed > 0) void untilAnswered(response).then(giveBack);
      else giveBack();
    });

    return {
      charge: (bytes) => {
        if (closed) return cutShort();
        if (!this.received.admits(client)) return new Overloaded('bodies in memory');
        take('received', Math.max(bytes, CHUNK_BYTES));
        return undefined;
      },
      parseInTurn: (load, parse) =>
        new Promise((resolve, reject) => {
          if (closed) throw cutShort();
          const work = async (): Promise<void> => {
            clearTimeout(timer);
            leaveLine = undefined;
            const bytes = await load();
            if (closed) throw cutShort();
            take('parsed', bytes.length);
            this.timed(() => parse(bytes));
            // Or comparing and checking the body would lengthen the same block.
            if (this.restMs > SLOW_PARSE_MS) await sleep(this.restMs);
          };
          const turn = (): Promise<void> => work().then(resolve, reject);
          leaveLine = (refusal) => {
            clearTimeout(timer);
            if (this.waiting.remove(client, turn)) reject(refusal);
          };
          const timer = setTimeout(
            () => leaveLine?.(new Overloaded('bodies being parsed')),
            MAX_WAIT_MS,
          );
          this.waiting.push(client, turn);
          void this.serve();
        }),
    };
  }

  private timed(parse: () => void): void {
    const started = performance.now();
    try {
      parse();
    } finally {
      this.restMs = performance.now() - started;
    }
  }

  /** One body a turn of the event loop. After a slow one, other requests get as long. */
  private async serve(): Promise<void> {
    if (this.serving) return;
    this.serving = true;
    const hasRoom = (client: string): boolean => this.parsed.admits(client);
    for (let work; (work = this.waiting.shift(hasRoom)); this.restMs = 0) {
      await work();
      await nextTurn();
      if (this.restMs > SLOW_PARSE_MS) await sleep(this.restMs);
    }
    this.serving = false;
  }
}

/** A handler works on, with its body, after its client has hung up. No event tells when it ends. */
async function untilAnswered(response: ServerResponse): Promise<void> {
  for (let polls = 0; !response.writableEnded && polls < MOST_POLLS; polls++) await sleep(POLL_MS);
}
