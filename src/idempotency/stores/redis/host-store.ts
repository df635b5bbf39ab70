import type { ClaimRequest, Completion, IdempotencyStore } from '../../ports/idempotency-store.js';
import type { ScopedKey } from '../../ports/model.js';
import { HostLink } from './link.js';
import { DEFAULT_KEYSPACE, RecordReader } from './record.js';
import { READ } from './key-scripts.js';
import type { RedisClient } from './client.js';
import { RedisStore } from './redis-store.js';

/** A `Redis` or a `Cluster` of ioredis 5 or 6, whose classes don't fit each other's types. */
export interface IoredisClient {
  readonly status: string;
  readonly isCluster: boolean;
}

/**
 * A store on the host's own ioredis client, for the `store` option. The module neither
 * reconfigures the client nor closes it. Names start with its `keyPrefix`, then the keyspace.
 *
 * @example
 * IdempotencyModule.forRoot({ store: redisStore(redis) });
 */
export function redisStore(client: IoredisClient): IdempotencyStore {
  if (typeof (client as { evalshaBuffer?: unknown } | undefined)?.evalshaBuffer !== 'function') {
    throw new TypeError('redisStore takes a Redis or a Cluster of ioredis 5 or 6');
  }
  return new HostRedisStore(client as RedisClient, DEFAULT_KEYSPACE);
}

/**
 * After a reconnect the host's client may send a command again that Redis has already run. The
 * second run changes nothing, but its reply must not be taken for another holder's work.
 *
 * @internal
 */
export class HostRedisStore extends RedisStore {
  constructor(client: RedisClient, keyspace: string) {
    super(new HostLink(client), keyspace, "the application's own Redis client");
  }

  override async finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    if (await super.finish(id, completion)) return true;
    const bytes = await this.onKey(READ, id, []);
    if (!bytes) return false;
    const { request, answer } = new RecordReader(bytes);
    return (
      request.fingerprint === completion.request.fingerprint &&
      answer?.status === completion.answer.status &&
      answer.payload.equals(completion.answer.payload)
    );
  }

  protected override async take(id: ScopedKey, claim: ClaimRequest): Promise<Buffer | null> {
    const bytes = await super.take(id, claim);
    return bytes && new RecordReader(bytes).owner === claim.owner ? null : bytes;
  }
}
