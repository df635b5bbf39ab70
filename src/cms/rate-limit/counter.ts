import { RateLimiterMemory, RateLimiterRedis, type RateLimiterRes } from 'rate-limiter-flexible';
import type { IdempotencyRedis } from '../../idempotency/index.js';
import type { RedisBreaker } from './redis-breaker.js';

/** So many uses in a window, which opens at the first of them. */
export interface Quota {
  readonly limit: number;
  readonly windowSeconds: number;
}

export interface Usage {
  readonly allowed: boolean;
  readonly limit: number;
  readonly remaining: number;
  readonly resetSeconds: number;
  /** Takes this use back, without waiting for Redis. */
  refund(): Promise<void>;
}

export interface SharedCounts {
  readonly client: NonNullable<IdempotencyRedis['client']>;
  readonly keyPrefix: string;
  readonly breaker: RedisBreaker;
}

/** The library's own script rounds the window to whole seconds, and lets refunds go below zero. */
const COUNT = `
  local count = redis.call('INCRBY', KEYS[1], ARGV[1])
  if count <= 0 then
    redis.call('DEL', KEYS[1])
  elseif redis.call('PTTL', KEYS[1]) < 0 then
    redis.call('PEXPIRE', KEYS[1], math.ceil(ARGV[4] * 1000))
  end
  return { count, redis.call('PTTL', KEYS[1]) }`;

/** Redis's count decides. The process keeps its own as well, which is ready when Redis goes away. */
export class Counter {
  private readonly local: RateLimiterMemory;
  private readonly shared?: { limiter: RateLimiterRedis; breaker: RedisBreaker };

  constructor(
    private readonly quota: Quota,
    shared?: SharedCounts,
  ) {
    const options = { points: quota.limit, duration: quota.windowSeconds };
    this.local = new RateLimiterMemory(options);
    this.shared = shared && {
      breaker: shared.breaker,
      limiter: new RateLimiterRedis({
        ...options,
        storeClient: shared.client,
        keyPrefix: shared.keyPrefix,
        customIncrTtlLuaScript: COUNT,
      }),
    };
  }

  /** Counts one use. `penalty` is the library's way to count without throwing. */
  async count(key: string): Promise<Usage> {
    const { local, shared, quota } = this;
    const here = await local.penalty(key);
    const windowEndsAt = Date.now() + here.msBeforeNext;
    let sent: Promise<RateLimiterRes> | undefined;
    const everywhere = await shared?.breaker.attempt(() => (sent = shared.limiter.penalty(key)));

    const { consumedPoints, remainingPoints, msBeforeNext } = everywhere ?? here;
    return {
      allowed: consumedPoints <= quota.limit,
      limit: quota.limit,
      remaining: remainingPoints,
      resetSeconds: Math.max(1, Math.ceil(msBeforeNext / 1000)),
      async refund() {
        if (Date.now() < windowEndsAt) await local.reward(key);
        // A count that came too late to decide still reaches Redis, so it too is undone.
        sent?.then(() => shared?.limiter.reward(key)).catch(() => undefined);
      },
    };
  }
}
