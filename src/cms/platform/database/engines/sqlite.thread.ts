import { Worker } from 'node:worker_threads';
import { DatabaseError } from '../database.error.js';
import type { Rows, Statement } from './engine.js';
import { ExitGuard } from './exit-guard.js';
import { withBuffers } from './sqlite.connection.js';
import type { Command, Reply, Setup } from './sqlite.worker.js';

/** A thread can't run TypeScript, so it starts from the build even if this file is run as source. */
const PROGRAM = new URL(
  'sqlite.worker.js',
  import.meta.url.replace(/(.*)\/src\/(.*\.ts)$/, '$1/dist/$2'),
);

/** A connection on a worker thread, where a statement may take its time. */
export class SqliteThread {
  private readonly worker: Worker;
  private readonly exited: Promise<void>;
  private readonly awaited: ((reply: Reply) => void)[] = [];
  private readonly guard = new ExitGuard();
  private loss?: Reply;

  constructor(path: string) {
    const workerData: Setup = { path, exitFlag: this.guard.flag };
    // Without `execArgv`, it would load again whatever the process was told to preload.
    this.worker = new Worker(PROGRAM, { workerData, execArgv: [] });
    process.on('exit', this.guard.shutOut);
    this.worker.on('message', (reply: Reply) => this.awaited.shift()?.(reply));
    this.worker.on('error', (error) => this.lose(error.message));
    this.exited = new Promise<void>((resolve) => this.worker.on('exit', () => resolve()));
    void this.exited.then(() => this.lose('it has stopped'));
  }

  /** A lost thread stays lost: a new one would run the rest of a transaction outside of it. */
  get isLost(): boolean {
    return this.loss !== undefined;
  }

  async query({ sql, parameters }: Statement): Promise<Rows> {
    const result = await this.send({ sql, parameters });
    result.rows.forEach(withBuffers);
    return result;
  }

  async begin(): Promise<void> {
    await this.send('begin');
  }

  async commit(): Promise<void> {
    await this.send('commit');
  }

  async rollback(): Promise<void> {
    await this.send('rollback');
  }

  /** Waits for the statement that is running, which SQLite's driver can't interrupt from here. */
  close(): Promise<void> {
    this.worker.postMessage('close' satisfies Command);
    return this.exited;
  }

  private async send(command: Command): Promise<Rows> {
    const reply =
      this.loss ??
      (await new Promise<Reply>((resolve) => {
        this.worker.postMessage(command);
        this.awaited.push(resolve);
      }));
    if ('rows' in reply) return reply;
    const { fault, message, constraint } = reply.failure;
    throw new DatabaseError(fault, message, constraint);
  }

  private lose(reason: string): void {
    process.off('exit', this.guard.shutOut);
    this.loss ??= {
      failure: { fault: 'unavailable', message: `SQLite's thread failed: ${reason}` },
    };
    for (const resolve of this.awaited.splice(0)) resolve(this.loss);
  }
}
