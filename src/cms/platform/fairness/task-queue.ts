import { RoundRobin } from './round-robin.js';

/** Runs tasks a few at a time, and clients in turn. */
export class TaskQueue {
  private readonly waiting = new RoundRobin<() => void>();
  private running = 0;

  constructor(private readonly atOnce: number) {}

  async run<T>(client: string, task: () => Promise<T>): Promise<T> {
    if (this.running < this.atOnce) this.running++;
    else await new Promise<void>((start) => this.waiting.push(client, start));
    try {
      return await task();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.running--;
    }
  }
}
