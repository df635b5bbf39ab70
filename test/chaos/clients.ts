import { setTimeout as sleep } from 'node:timers/promises';
import type { Answer } from '../support/api-client.js';
import type { Answers } from './comparison.js';
import type { Random } from './random.js';
import { LOCK_TTL_MS, type Scenario } from './scenario.js';

/** A client always owes this many repeats, so every loss of Redis is followed by some. */
const REPEAT_AFTER_WRITES = 3;
/** Pauses between retries grow up to this many times, so that refusals don't take the machine. */
const MOST_BACKOFF = 3;

interface Write {
  readonly key: string;
  readonly send: ReturnType<Scenario['writeFor']>;
}

/**
 * Sends each write as twins, retries it until it is answered, and sends it again afterwards. A
 * write whose client gives up is sent only once.
 */
export class Clients {
  readonly answers: Answers = new Map();
  /** The writes that have been answered or given up. */
  writes = 0;
  readonly requests = { ran: 0, replayed: 0, inProgress: 0, unavailable: 0, cutOff: 0 };
  private readonly underWay = new Set<Promise<boolean>>();

  constructor(
    private readonly scenario: Scenario,
    private readonly signal: AbortSignal,
  ) {}

  /** One client. `randomFor` gives the choices of the write with that key. */
  async run(name: string, randomFor: (key: string) => Random, isDone: () => boolean) {
    const owed: (() => Promise<void>)[] = [];
    for (let count = 0; !isDone(); count++) {
      const key = `${name}-${count}`;
      const random = randomFor(key);
      const write = { key, send: this.scenario.writeFor(key, random) };
      const { givesUpOneIn } = this.scenario;
      const givesUp = givesUpOneIn !== undefined && random.between(1, givesUpOneIn) === 1;
      await (givesUp ? this.sendOnce(write) : this.untilAnswered(write, random, 2));
      this.writes++;
      if (givesUp) continue;
      owed.push(() => this.untilAnswered(write, random, 1));
      if (owed.length > REPEAT_AFTER_WRITES) await owed.shift()!();
    }
    for (const repeat of owed) await repeat();
  }

  /** Waits for the requests that their clients stopped waiting for. Their answers count too. */
  async settled() {
    await Promise.all(this.underWay);
  }

  /** Hangs up when another client would retry. */
  private async sendOnce(write: Write) {
    this.signal.throwIfAborted();
    await this.send(write, AbortSignal.timeout(LOCK_TTL_MS));
  }

  private async untilAnswered(write: Write, random: Random, twins: number) {
    let answered = false;
    for (let round = 1; !answered; round++) {
      this.signal.throwIfAborted();
      // It waits for no twin once one is answered, and like a proxy with a timeout, it lets a
      // request go on while its retry is sent.
      await new Promise<unknown>((goOn) => {
        const sent = Array.from({ length: round === 1 ? twins : 1 }, async () => {
          if (await this.send(write)) goOn((answered = true));
        });
        void Promise.all(sent).then(goOn);
        setTimeout(goOn, LOCK_TTL_MS).unref();
      });
      if (!answered) await sleep(random.between(20, 200) * Math.min(round, MOST_BACKOFF));
    }
  }

  /** Whether the write got a final answer. */
  private send({ key, send }: Write, signal = this.signal) {
    const request = send(signal)
      .catch(() => undefined)
      .then((answer) => {
        this.underWay.delete(request);
        return this.record(key, answer);
      });
    this.underWay.add(request);
    return request;
  }

  private record(key: string, answer?: Answer): boolean {
    const { requests, answers } = this;
    if (!answer) requests.cutOff++;
    else if (this.scenario.isUnavailable(answer.status)) requests.unavailable++;
    else if (answer.headers['idempotency-error'] === 'in_progress') requests.inProgress++;
    else {
      requests[answer.headers['idempotency-replayed'] === 'true' ? 'replayed' : 'ran']++;
      const { status, text } = answer;
      const known = answers.get(key) ?? [];
      if (!known.some((other) => other.status === status && other.text === text)) {
        answers.set(key, [...known, { status, text }]);
      }
      return true;
    }
    return false;
  }
}
