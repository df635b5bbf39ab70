import { RoundRobin } from '../platform/fairness/round-robin.js';

/** Of libuv's four threads, one stays free for DNS, files and decompression. */
const AT_ONCE = 3;

/** Runs password hashes a few at a time, and clients in turn. */
export class HashingQueue {
  private readonly waiting = new RoundRobin<() => void>();
  private running = 0;

  async run<T>(client: string, hash: () => Promise<T>): Promise<T> {
    if (this.running < AT_ONCE) this.running++;
    else await new Promise<void>((start) => this.waiting.push(client, start));
    try {
      return await hash();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}
