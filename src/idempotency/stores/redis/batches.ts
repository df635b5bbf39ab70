import type { ScopedKey } from '../../ports/model.js';
import type { RedisLink } from './link.js';
import {
  COUNT_REPLAY_LUA,
  FIND_LUA,
  INDEX_LUA,
  Script,
  type Integer,
  type ScriptArgument,
} from './lua.js';
import type { KeyNames } from './record.js';

/** A script that answers for each of its keys: with a `Reply`, or with an error's text in a list. */
export type BatchScript<Reply> = Script<(Reply | [error: Buffer])[]>;

/** Larger batches save little more, and keep Redis from its other clients. */
const MAX_CALLS = 32;
const MAX_BYTES = 1024 * 1024;

interface Caller<Reply> {
  readonly resolve: (reply: Reply) => void;
  readonly reject: (error: unknown) => void;
}

interface Batch<Reply> {
  /** By key. A script reads all its records first, so it can't take one key twice. */
  readonly callers: Map<string, Caller<Reply>>;
  readonly keys: string[];
  readonly args: ScriptArgument[];
  bytes: number;
}

/** Makes one call of a script out of a tenant's calls in one turn of the event loop. */
export class Batcher<Reply> {
  private readonly batches = new Map<KeyNames, Batch<Reply>>();

  constructor(
    private readonly link: RedisLink,
    private readonly script: BatchScript<Reply>,
  ) {}

  call(names: KeyNames, id: ScopedKey, args: ScriptArgument[], bytes = 0): Promise<Reply> {
    const batch = this.batchFor(names, id.key);
    batch.keys.push(...names.ofKey(id));
    batch.args.push(...args);
    batch.bytes += bytes;
    return new Promise((resolve, reject) => batch.callers.set(id.key, { resolve, reject }));
  }

  /** Sends what waits, so that a command that is sent next stays behind it. */
  readonly flush = (): void => {
    for (const batch of this.batches.values()) this.send(batch);
    this.batches.clear();
  };

  private batchFor(names: KeyNames, key: string): Batch<Reply> {
    const open = this.batches.get(names);
    if (open) {
      const { callers, bytes } = open;
      if (callers.size < MAX_CALLS && bytes < MAX_BYTES && !callers.has(key)) return open;
      this.send(open);
    } else if (this.batches.size === 0) {
      setImmediate(this.flush);
    }
    const batch: Batch<Reply> = {
      callers: new Map(),
      keys: [...names.indexes],
      args: [],
      bytes: 0,
    };
    this.batches.set(names, batch);
    return batch;
  }

  private send({ callers, keys, args }: Batch<Reply>): void {
    this.link.run(this.script, keys, args).then(
      (replies) => {
        let place = 0;
        for (const { resolve, reject } of callers.values()) {
          const reply = replies[place++];
          if (Array.isArray(reply)) reject(new Error(reply[0].toString()));
          else resolve(reply as Reply);
        }
      },
      (error: unknown) => callers.forEach(({ reject }) => reject(error)),
    );
  }
}

/*
 * Every first use runs these two, so each serves many different keys of a tenant at once, and writes
 * each index with one command. After the indexes, `KEYS` has each key's two names. A key's time is
 * the clock plus its place in the batch, so that no two are created or expire at once.
 */
const BATCH_LUA = `${FIND_LUA}
local stored = call('MGET', unpack(KEYS, 6))
local count, replies = #stored / 2, {}
`;

const LIST_LUA = `${INDEX_LUA}
local now, member_start = clock(), #record_prefix + 1
local new, new_qualified = {}, {}

local function append(entries, score, member)
  local length = #entries
  entries[length + 1], entries[length + 2] = score, member
end

local function add_all(index, entries)
  if entries[1] then call('ZADD', index, unpack(entries)) end
end

local function note_new(i, name, member)
  append(new, digits(now + i), member)
  if name ~= KEYS[4 + 2 * i] then append(new_qualified, '0', member) end
end

local function list_new()
  -- About one new key in 61 clears away the expired ones, many more than 61 at a time.
  if now % 61 < #new / 2 then sweep(now, 250) end
  add_all(created, new)
  add_all(qualified, new_qualified)
end
`;

/**
 * Takes, for each key, the lock TTL and the record's label and owner. Gives the record in the way,
 * or null for a win.
 */
export const CLAIM: BatchScript<Buffer | null> = new Script(`${BATCH_LUA}
local free
for i = 1, count do
  local name, record = find(KEYS[4 + 2 * i], KEYS[5 + 2 * i], stored[2 * i - 1], stored[2 * i])
  replies[i] = record or (not name and {UNKNOWN_VERSION})
  if record then
    local label = record:sub(HEAD_BYTES + 1, label_end_of(record))
    if ARGV[2 * i]:sub(1, #label) == label then ${COUNT_REPLAY_LUA} end
  elseif name then
    free = free or {}
    free[i] = name
  end
end
if not free then return replies end

${LIST_LUA}
local claims, longest_ms = {}, 0
for i = 1, count do
  local name = free[i]
  if name then
    local ttl_ms = tonumber(ARGV[2 * i - 1])
    local expires = now + i + ttl_ms * 1000
    local head = struct.pack(HEAD, VERSION, 0, 0, now + i, expires)
    local outcome = redis.pcall('SET', name, head .. ARGV[2 * i], 'PX', ARGV[2 * i - 1])
    if not outcome.err then
      local member = name:sub(member_start)
      note_new(i, name, member)
      append(claims, digits(expires), member)
      if ttl_ms > longest_ms then longest_ms = ttl_ms end
    elseif outcome.err:find('OOM') then
      -- A full Redis still gives the batch's replays.
      replies[i] = {outcome.err}
    else
      return outcome
    end
  end
end
if claims[1] then
  list_new()
  add_all(running, claims)
  cover(running, longest_ms, call('PTTL', created), new_qualified[1])
end
return replies
`);

/**
 * Takes, for each key, the owner, whether a free key will do, the TTL, the status, the label and the
 * payload. Gives 1 if it saved the answer.
 */
export const FINISH: BatchScript<Integer> = new Script(`${BATCH_LUA}${LIST_LUA}
local places, names, members, ttls = {}, {}, {}, {}
for i = 1, count do
  local name, record = find(KEYS[4 + 2 * i], KEYS[5 + 2 * i], stored[2 * i - 1], stored[2 * i])
  local owner, even_if_free = ARGV[6 * i - 5], ARGV[6 * i - 4] == '1'
  if not name then
    replies[i] = {UNKNOWN_VERSION}
  elseif record and is_held_by(record, owner) or not record and even_if_free then
    local n = #places + 1
    replies[i], stored[2 * i] = 1, record
    places[n], names[n], members[n] = i, name, name:sub(member_start)
  else
    replies[i] = 0
  end
end
if not places[1] then return replies end

-- The first write takes no memory, and a full Redis lets a script that has written go on.
call('ZREM', running, unpack(members))
for n, i in ipairs(places) do
  local ttl_ms, status, label, payload = unpack(ARGV, 6 * i - 3, 6 * i)
  local claim, created_at = stored[2 * i], now + i
  if claim then
    created_at = select(4, struct.unpack(HEAD, claim))
  else
    note_new(i, names[n], members[n])
  end
  ttls[n] = tonumber(ttl_ms)
  local head = struct.pack(HEAD, VERSION, status, 0, created_at, now + i + ttls[n] * 1000)
  call('SET', names[n], head .. label .. payload, 'PX', ttl_ms)
end
list_new()

local life_ms, earlier, longest_ms = call('PTTL', created), {}, 0
for n, i in ipairs(places) do
  local expires, is_last = now + i + ttls[n] * 1000, life_ms <= ttls[n] + SLACK_MS
  if not is_last or type(redis.pcall('XADD', queue, queue_id(expires), '', members[n])) == 'table' then
    append(earlier, digits(expires), members[n])
  elseif ttls[n] > longest_ms then
    longest_ms = ttls[n]
  end
end
add_all(early, earlier)
if earlier[1] then fit_indexes() else cover(queue, longest_ms, life_ms, new_qualified[1]) end
return replies
`);
