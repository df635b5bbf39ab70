import { Logger } from '@nestjs/common';
import { messageOf } from './errors/boot.error.js';

/** Background work on a timer, one run at a time. A run that fails leaves its work to the next. */
export class PeriodicTask {
  private readonly logger = new Logger('Tasks');
  private timer?: NodeJS.Timeout;
  private running?: Promise<void>;

  constructor(
    private readonly name: string,
    private readonly everyMs: number,
    private readonly work: () => Promise<void>,
  ) {}

  start(): void {
    this.timer = setInterval(() => void this.run(), this.everyMs).unref();
  }

  /** Resolves once no run is left. */
  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.running;
  }

  /** Runs it now, unless it is running. Never rejects. */
  run(): Promise<void> {
    return (this.running ??= this.work()
      .catch((error: unknown) => this.logger.debug(`${this.name} failed: ${messageOf(error)}`))
      .finally(() => (this.running = undefined)));
  }
}
