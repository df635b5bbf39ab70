import { Command, type Cluster } from 'ioredis';
import { isCluster, type RedisLink } from './link.js';
import { Script } from './lua.js';

/** Enough to reach every master that has a fair part of the slots. */
const MAX_TAGS = 1000;

/**
 * Makes each call that holding a key needs, and leaves nothing behind. It begins as a claim does,
 * with a write that takes memory. Redis doesn't always say which command it refused, so this does.
 */
const PROBE = new Script<null>(`
local record, index = KEYS[1], KEYS[2]
local refused, first_error = {}
for _, command in ipairs({
  {'SET', record, '', 'PX', 1000}, {'TIME'}, {'MGET', record}, {'GETRANGE', record, 0, 0},
  {'PTTL', record}, {'PEXPIRE', record, 1000}, {'PEXPIREAT', record, 1},
  {'XRANGE', index, '-', '+'}, {'XREVRANGE', index, '+', '-'}, {'XDEL', index, '0-1'},
  {'ZADD', index, 0, ''}, {'ZRANGE', index, 0, 0}, {'ZRANGEBYSCORE', index, 0, 0},
  {'ZREM', index, ''}, {'UNLINK', record, index},
}) do
  local reply = redis.pcall(unpack(command))
  if type(reply) == 'table' and reply.err then
    if command[1] == 'SET' then return redis.error_reply(reply.err .. ' (SET)') end
    first_error, refused[#refused + 1] = first_error or reply.err, command[1]
  end
end
if first_error then
  return redis.error_reply(first_error .. ' (' .. table.concat(refused, ', ') .. ')')
end
`);

/** Rejects, with Redis's own words, unless every master would take a new key. */
export async function probe(link: RedisLink, keyspace: string): Promise<void> {
  // No tenant's escaped name looks like this.
  const prefixOf = (tag: number): string => `${keyspace}:{%probe${tag}}:`;
  const tags = isCluster(link.client) ? tagOnEachMaster(link.client, prefixOf) : [0];
  await Promise.all(
    tags.map(prefixOf).map((prefix) => link.run(PROBE, [`${prefix}k:`, `${prefix}running`], [])),
  );
}

function tagOnEachMaster(cluster: Cluster, prefixOf: (tag: number) => string): number[] {
  const { keyPrefix } = cluster.options;
  const masters = Math.max(1, cluster.nodes('master').length);
  const tags = new Map<string | undefined, number>();
  for (let tag = 0; tag < MAX_TAGS && tags.size < masters; tag++) {
    const slot = new Command('get', [prefixOf(tag)], { keyPrefix }).getSlot();
    tags.set(cluster.slots[slot]?.[0], tag);
  }
  return [...tags.values()];
}
