import { setTimeout as sleep } from 'node:timers/promises';
import { HttpException, HttpStatus } from '@nestjs/common';
import type { Response } from 'express';
import { LRUCache } from 'lru-cache';
import { RateLimiterRedis, type RateLimiterRes } from 'rate-limiter-flexible';
import type { IdempotencyRedis } from '../../idempotency/index.js';
import type { RedisBreaker } from './redis-breaker.js';

/** So many uses in a window, which opens at the first of them. */
export interface Quota {
  readonly limit: number;
  readonly windowSeconds: number;
  /** Whether uses that Redis missed or lost still count. Without it, an outage forgives them. */
  readonly durable?: boolean;
}

export interface Usage {
  readonly allowed: boolean;
  readonly limit: number;
  readonly remaining: number;
  readonly resetSeconds: number;
  /** Takes this use back, without waiting for Redis. */
  refund(): void;
}

export interface SharedCounts {
  readonly client: NonNullable<IdempotencyRedis['client']>;
  readonly keyPrefix: string;
  readonly breaker: RedisBreaker;
}

/** More than can fail a sign-in within a window, since each failure costs a password hash. */
const MAX_LOCAL_KEYS = 100_000;
const CATCH_UP_EVERY_MS = 500;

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
  private readonly local = new LRUCache<string, { uses: number; endsAt: number }>({
    maxSize: MAX_LOCAL_KEYS,
    sizeCalculation: () => 1,
  });
  private readonly shared?: { limiter: RateLimiterRedis; breaker: RedisBreaker };

  constructor(
    private readonly quota: Quota,
    shared?: SharedCounts,
  ) {
    this.shared = shared && {
      breaker: shared.breaker,
      limiter: new RateLimiterRedis({
        points: quota.limit,
        duration: quota.windowSeconds,
        storeClient: shared.client,
        keyPrefix: shared.keyPrefix,
        customIncrTtlLuaScript: COUNT,
      }),
    };
  }

  /** Counts one use. `penalty` is the library's way to count without throwing. */
  async count(key: string): Promise<Usage> {
    const { local, shared, quota } = this;
    const now = Date.now();
    const open = local.get(key);
    const window =
      open && now < open.endsAt ? open : { uses: 0, endsAt: now + quota.windowSeconds * 1000 };
    local.set(key, window);
    const here = { consumedPoints: ++window.uses, msBeforeNext: window.endsAt - now };

    let sent: Promise<boolean> | undefined;
    const everywhere = await shared?.breaker.attempt(() => {
      const reply = shared.limiter.penalty(key);
      sent = succeeds(reply);
      return reply;
    });
    let isRefunded = false;
    if (quota.durable && shared && !everywhere) {
      sent = this.catchUp(key, sent, () => !isRefunded && Date.now() < window.endsAt);
    }

    const knowsMore = quota.durable && here.consumedPoints > (everywhere?.consumedPoints ?? 0);
    const { consumedPoints, msBeforeNext } = knowsMore ? here : (everywhere ?? here);
    return {
      allowed: consumedPoints <= quota.limit,
      limit: quota.limit,
      remaining: Math.max(0, quota.limit - consumedPoints),
      resetSeconds: Math.max(1, Math.ceil(msBeforeNext / 1000)),
      refund(): void {
        isRefunded = true;
        const undo = (isInRedis: boolean): void => {
          if (isInRedis) shared?.limiter.reward(key).catch(() => undefined);
        };
        // A count that came too late to decide still reaches Redis, so it too is undone.
        if (everywhere) undo(true);
        else void sent?.then(undo);
        // A key at zero is dropped, or refused guesses at made-up accounts would evict real counts.
        if (--window.uses === 0 && local.peek(key) === window) local.delete(key);
      },
    };
  }

  /** Adds a use that Redis has missed, once Redis answers again. Gives whether Redis has it. */
  private async catchUp(
    key: string,
    sent: Promise<boolean> | undefined,
    isOwed: () => boolean,
  ): Promise<boolean> {
    if (await sent) return true;
    while (this.shared && isOwed()) {
      const { limiter, breaker } = this.shared;
      // The trial adds nothing, since a frozen Redis runs every command that it was sent later.
      const isBack = await breaker.attempt(() => limiter.penalty(key, 0));
      if (isBack && isOwed() && (await succeeds(limiter.penalty(key)))) return true;
      await sleep(CATCH_UP_EVERY_MS, undefined, { ref: false });
    }
    return false;
  }
}

const succeeds = (reply: Promise<RateLimiterRes>): Promise<boolean> =>
  reply.then(
    () => true,
    () => false,
  );

export function showUsage(response: Response, usage: Usage): void {
  response.setHeader('RateLimit-Limit', usage.limit);
  response.setHeader('RateLimit-Remaining', usage.remaining);
  response.setHeader('RateLimit-Reset', usage.resetSeconds);
}

/** Sets the headers of a 429, and gives the exception that carries the rest. */
export function tooMany(what: string, response: Response, usage: Usage): HttpException {
  showUsage(response, usage);
  response.setHeader('Retry-After', usage.resetSeconds);
  const error = `too many ${what}; try again in ${usage.resetSeconds} s`;
  return new HttpException({ error }, HttpStatus.TOO_MANY_REQUESTS);
}
