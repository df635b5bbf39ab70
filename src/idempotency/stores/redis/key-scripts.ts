import { INDEX_LUA } from './index-lua.js';
import { HEAD_OFFSET } from './record.js';
import { Script } from './script.js';

/** Finds one user's key: its `record`, if it has one, and the `name` that it has or would get. */
const KEY_LUA = `${INDEX_LUA}
local first_name, further_name = KEYS[6], KEYS[7]
local name, record = first_name, false
local status, replays, created_at, label_end

local function open(found)
  if found:byte() ~= VERSION then error('a record in Redis has an unknown version') end
  return found
end

local found = call('MGET', first_name, further_name)
if found[2] then
  name, record = further_name, open(found[2])
elseif found[1] then
  local user = further_name:sub(#first_name + 2) .. ' '
  if open(found[1]):sub(HEAD_BYTES + 1, HEAD_BYTES + #user) == user then
    record = found[1]
  else
    name = further_name
  end
end
if record then
  status, replays, created_at = select(2, struct.unpack(HEAD, record))
  label_end = record:find('\\n', HEAD_BYTES + 1, true)
end
local member = name:sub(#record_prefix + 1)

local function is_held_by(owner)
  return status == 0 and record:sub(label_end + 1) == owner
end

-- A Redis that is out of memory refuses this, and the answer must be replayed all the same.
local function count_replay()
  redis.pcall('SETRANGE', name, ${HEAD_OFFSET.replays}, struct.pack('>I4', replays + 1))
end

-- Writes the record, lists it if it is new, and gives its expiry.
local function write(new_status, rest, ttl_ms)
  local now = clock()
  local expires = now + ttl_ms * 1000
  local head = struct.pack(HEAD, VERSION, new_status, 0, created_at or now, expires)
  call('SET', name, head .. rest, 'PX', ttl_ms)
  if not record then
    -- About one new key in 13 clears away the expired ones, many more than 13 at a time.
    if now % 13 == 0 then sweep(now, 100) end
    call('ZADD', created, now, member)
    if name == further_name then call('ZADD', further, 0, member) end
  end
  return expires
end

-- Makes the indexes, which have 'life_ms' left, last for a key that has just joined 'index'.
local function cover(index, ttl_ms, life_ms)
  if life_ms <= tonumber(ttl_ms) then return fit_indexes() end
  call('PEXPIRE', index, life_ms)
  if name == further_name then call('PEXPIRE', further, life_ms) end
end

local function hold(rest, ttl_ms)
  call('ZADD', running, write(0, rest, ttl_ms), member)
  cover(running, ttl_ms, call('PTTL', created))
end
`;

/** Takes the label, the owner and the lock TTL. Gives the record in the way, or null for a win. */
export const CLAIM = new Script<Buffer | null>(`${KEY_LUA}
local label, owner, ttl_ms = ARGV[1], ARGV[2], ARGV[3]
if not record then return hold(label .. owner, ttl_ms) end
if status ~= 0 and record:sub(HEAD_BYTES + 1, label_end) == label then count_replay() end
return record
`);

/** Takes the owner and the lock TTL. */
export const RENEW = new Script<0 | 1>(`${KEY_LUA}
if not is_held_by(ARGV[1]) then return 0 end
hold(record:sub(HEAD_BYTES + 1), ARGV[2])
return 1
`);

/** Takes the label, the owner, the TTL, the status, whether a free key will do, and the payload. */
export const FINISH = new Script<0 | 1>(`${KEY_LUA}
local label, owner, ttl_ms, new_status, even_if_free, payload = unpack(ARGV)
if not (is_held_by(owner) or (not record and even_if_free == '1')) then return 0 end

-- This comes first: a Redis that is out of memory lets a script go on once it has written.
call('ZREM', running, member)
local expires = write(tonumber(new_status), label .. payload, ttl_ms)
local life_ms = call('PTTL', created)
local is_last = life_ms <= ttl_ms + SLACK_MS
if is_last and not redis.pcall('XADD', queue, queue_id(expires), '', member).err then
  cover(queue, ttl_ms, life_ms)
else
  call('ZADD', early, expires, member)
  fit_indexes()
end
return 1
`);

/** Takes the owner. */
export const RELEASE = new Script<0 | 1>(`${KEY_LUA}
if not is_held_by(ARGV[1]) then return 0 end
erase(member)
fit_indexes()
return 1
`);

/** Gives the record up to the end of its label. */
export const PEEK = new Script<Buffer | null>(`${KEY_LUA}
return record and record:sub(1, label_end)
`);

export const READ = new Script<Buffer | null>(`${KEY_LUA}
return record
`);

export const COUNT_REPLAY = new Script<null>(`${KEY_LUA}
if record and status ~= 0 then count_replay() end
`);

export const DELETE = new Script<null>(`${KEY_LUA}
if not record then return end
erase(member)
fit_indexes()
`);
