import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, Logger, type INestApplication } from '@nestjs/common';
import { IdempotencyEvents } from '../../../idempotency/index.js';
import { Config } from '../config/config.js';
import { messageOf } from '../errors/boot.error.js';
import { withTimeout } from '../timeout.js';
import { Listeners } from './listeners.js';

const FINISH_WITHIN_MS = 60_000;
const CLOSE_WITHIN_MS = 5_000;
const POLL_MS = 20;

/** Stops in an order that loses no response: unready, drain, finish, and only then disconnect. */
@Injectable()
export class GracefulShutdown {
  private readonly logger = new Logger('Shutdown');

  constructor(
    private readonly config: Config,
    private readonly listeners: Listeners,
    private readonly idempotency: IdempotencyEvents,
  ) {}

  onSignals(app: INestApplication): void {
    const stop = (signal: string): void => {
      // One Ctrl-C can arrive twice: from the terminal, and passed on by npm.
      if (!this.listeners.draining) void this.stop(app, signal).then(() => process.exit(0));
    };
    process.on('SIGTERM', stop).on('SIGINT', stop);
  }

  private async stop(app: INestApplication, signal: string): Promise<void> {
    const drainMs = this.config.get('SHUTDOWN_DRAIN');
    this.logger.log(`${signal}: serving for ${drainMs} ms more, then finishing what is running`);
    this.listeners.drain();
    await sleep(drainMs);

    this.listeners.stopAccepting();
    const deadline = Date.now() + FINISH_WITHIN_MS;
    while (this.busy && Date.now() < deadline) await sleep(POLL_MS);
    if (this.busy) this.logger.warn('Some requests did not finish within 60 s, and are cut off');
    this.listeners.closeConnections();

    // A Redis or a database that has frozen must not keep the process alive.
    await withTimeout(app.close(), CLOSE_WITHIN_MS).catch((error: unknown) =>
      this.logger.warn(`Not everything was closed: ${messageOf(error)}`),
    );
    this.logger.log('Stopped');
  }

  /** A keyed request whose client has hung up still has to finish and be stored. */
  private get busy(): boolean {
    return this.listeners.requestsInFlight > 0 || this.idempotency.keysInFlight > 0;
  }
}
