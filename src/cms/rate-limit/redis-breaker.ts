import { Logger } from '@nestjs/common';
import { withTimeout } from '../platform/timeout.js';

const TIMEOUT_MS = 200;
const REST_MS = 1_000;

/** Lets Redis help while it answers promptly, and keeps requests from waiting while it doesn't. */
export class RedisBreaker {
  private readonly logger = new Logger('RateLimit');
  /** Set while Redis is away. */
  private nextTrialAt?: number;

  /**
   * The call's result, or undefined if there is none to be had in time. While Redis is away one
   * call a second is still made, without being waited for, to find out whether it is back.
   */
  async attempt<T extends object>(call: () => Promise<T>): Promise<T | undefined> {
    if (this.nextTrialAt === undefined) return this.observe(call());
    if (performance.now() >= this.nextTrialAt) {
      this.nextTrialAt = performance.now() + REST_MS;
      void this.observe(call());
    }
    return undefined;
  }

  private async observe<T extends object>(pending: Promise<T>): Promise<T | undefined> {
    const result = await withTimeout(pending, TIMEOUT_MS).catch(() => undefined);
    const wasAway = this.nextTrialAt !== undefined;
    if (result && wasAway) this.logger.log('Redis answers again: rate limits are shared');
    if (!result && !wasAway) this.logger.warn('Redis is away: rate limits count per process');
    this.nextTrialAt = result ? undefined : performance.now() + REST_MS;
    return result;
  }
}
