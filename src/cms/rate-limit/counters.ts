import { Injectable } from '@nestjs/common';
import { IdempotencyRedis } from '../../idempotency/index.js';
import { Config } from '../platform/config/config.js';
import { Counter, type Quota } from './counter.js';
import { RedisBreaker } from './redis-breaker.js';

/** Makes counters, which are shared if the idempotency module has a Redis connection to lend. */
@Injectable()
export class Counters {
  private readonly breaker = new RedisBreaker();

  constructor(
    private readonly config: Config,
    private readonly redis: IdempotencyRedis,
  ) {}

  create(name: string, quota: Quota): Counter {
    const client = this.redis.client;
    // Installs that share a Redis are told apart by their keyspace.
    const keyPrefix = `${this.config.textInForce('IDEMPOTENCY_KEYSPACE')}:rate:${name}`;
    return new Counter(quota, client && { client, keyPrefix, breaker: this.breaker });
  }
}
