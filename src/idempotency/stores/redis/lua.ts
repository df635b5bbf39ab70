import { createHash } from 'node:crypto';
import { HEAD_BYTES, HEAD_FORMAT, HEAD_OFFSET, RECORD_VERSION } from './record.js';

export type ScriptArgument = string | number | Buffer;

/** A host's client may be set to give every number as text. */
export type Integer = number | string;

/** A Lua script that answers with a `Reply`, in which every string is a Buffer. */
export class Script<Reply> {
  /** Only a type. */
  declare readonly reply: Reply;
  readonly sha: string;

  constructor(readonly source: string) {
    this.sha = createHash('sha1').update(source).digest('hex');
  }
}

/** Whether the error says that Redis doesn't have the script, and so has not run it. */
export function isUnknownScript(error: unknown): boolean {
  return error instanceof Error && error.message.startsWith('NOSCRIPT');
}

/** How every script begins. */
export const BASE_LUA = `
local call = redis.call
local VERSION, HEAD, HEAD_BYTES = ${RECORD_VERSION}, '${HEAD_FORMAT}', ${HEAD_BYTES}
`;

/** How many keys a script handles at most, so that Redis soon serves its other clients again. */
export const BATCH_SIZE = 500;

/**
 * What all scripts know of a tenant's indexes. Times are microseconds on Redis's clock.
 *
 * - `created` has every key, by its creation.
 * - Each key is in one of three more, by its expiry. `running` has the claims. `queue` has the
 *   answers that expire after all before them, as nearly all do: it is a stream, whose entries take
 *   a third of a sorted set's memory. `early` has the other answers.
 * - `qualified` has the members that name their user, by name.
 */
export const INDEX_LUA = `
local created, running, queue, early, qualified = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local record_prefix = created:sub(1, -#'created' - 1) .. 'k:'
local BATCH = ${BATCH_SIZE}
-- Indexes live this much longer than their last key, so that few writes must prolong them.
local SLACK_MS = 100

local function clock()
  local time = call('TIME')
  return time[1] * 1000000 + time[2]
end

-- Redis would print the number as a float, which takes it several times as long.
local function digits(number)
  return string.format('%d', number)
end

local function queue_id(expires)
  return string.format('%d-%d', math.floor(expires / 1000), expires % 1000)
end

local function expiry_of(name)
  local head = call('GETRANGE', name, 0, HEAD_BYTES - 1)
  return head ~= '' and select(5, struct.unpack(HEAD, head))
end

-- Makes all indexes expire together, just after the last of their keys.
local function fit_indexes()
  local last = call('XREVRANGE', queue, '+', '-', 'COUNT', 1)[1]
  local last_ms = last and tonumber(last[1]:match('%d+')) or 0
  for _, index in ipairs({running, early}) do
    local expires = call('ZRANGE', index, -1, -1, 'WITHSCORES')[2] or 0
    last_ms = math.max(last_ms, math.floor(expires / 1000))
  end
  for i = 1, 5 do call('PEXPIREAT', KEYS[i], last_ms + SLACK_MS) end
end

-- Makes the indexes, which have 'life_ms' left, last for keys that have just joined 'index'.
local function cover(index, ttl_ms, life_ms, joined_qualified)
  if life_ms <= ttl_ms then return fit_indexes() end
  call('PEXPIRE', index, digits(life_ms))
  if joined_qualified then call('PEXPIRE', qualified, life_ms) end
end

local function unlist(member)
  call('UNLINK', record_prefix .. member)
  call('ZREM', created, member)
  call('ZREM', qualified, member)
end

-- Removes a key before its time. Follow it with fit_indexes.
local function erase(member)
  local expires = expiry_of(record_prefix .. member)
  local in_sets = call('ZREM', running, member) + call('ZREM', early, member)
  if expires and in_sets == 0 then call('XDEL', queue, queue_id(expires)) end
  unlist(member)
end

-- Takes up to 'limit' expired keys out of the indexes. True if that was all of them.
local function sweep(now, limit)
  local function expire(member)
    limit = limit - 1
    -- The key may have been used again since.
    if (expiry_of(record_prefix .. member) or 0) <= now then unlist(member) end
  end
  for _, index in ipairs({running, early}) do
    for _, member in ipairs(call('ZRANGEBYSCORE', index, '-inf', now, 'LIMIT', 0, limit)) do
      call('ZREM', index, member)
      expire(member)
    end
    if limit == 0 then return false end
  end
  for _, entry in ipairs(call('XRANGE', queue, '-', queue_id(now), 'COUNT', limit)) do
    call('XDEL', queue, entry[1])
    expire(entry[2][2])
  end
  return limit > 0
end
`;

/** What the scripts for keys know of records. */
export const FIND_LUA = `${BASE_LUA}
local UNKNOWN_VERSION = 'ERR a record in Redis has an unknown version'

-- Takes a key's two names and what is stored under them. Gives the name that its user's record has
-- or would get, and that record. Gives nothing for an unknown version.
local function find(bare_name, qualified_name, bare, qualified)
  local record = qualified or bare
  if not record then return bare_name end
  if record:byte() ~= VERSION then return end
  if qualified then return qualified_name, qualified end
  local user = qualified_name:sub(#bare_name + 2) .. ' '
  if bare:sub(HEAD_BYTES + 1, HEAD_BYTES + #user) == user then return bare_name, bare end
  return qualified_name
end

local function label_end_of(record)
  return (record:find('\\n', HEAD_BYTES + 1, true))
end

local function is_held_by(record, owner)
  local _, status = struct.unpack(HEAD, record)
  return status == 0 and record:sub(label_end_of(record) + 1) == owner
end
`;

/** A Redis that is out of memory refuses this, and the answer must be replayed all the same. */
export const COUNT_REPLAY_LUA = `
local _, status, replays = struct.unpack(HEAD, record)
if status ~= 0 then
  redis.pcall('SETRANGE', name, '${HEAD_OFFSET.replays}', struct.pack('>I4', replays + 1))
end
`;
