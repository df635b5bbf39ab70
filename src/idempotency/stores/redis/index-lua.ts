import { HEAD_BYTES, HEAD_FORMAT, RECORD_VERSION } from './record.js';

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
