import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { PatternJob, PatternResult } from './programs.js';

/** Runs patterns off the event loop, one at a time. The thread starts with the first. */
export class PatternThread {
  private worker?: Worker;
  private lastJob: Promise<unknown> = Promise.resolve();

  run(job: PatternJob): Promise<PatternResult> {
    const result = this.lastJob.then(() => this.send(job));
    this.lastJob = result.catch(() => undefined);
    return result;
  }

  private async send(job: PatternJob): Promise<PatternResult> {
    const worker = (this.worker ??= new Worker(new URL('pattern.worker.js', import.meta.url), {
      execArgv: [],
    }));
    try {
      worker.postMessage(job);
      const [result] = (await once(worker, 'message')) as [PatternResult];
      return result;
    } catch (error) {
      this.worker = undefined;
      throw error;
    } finally {
      worker.unref();
    }
  }
}
