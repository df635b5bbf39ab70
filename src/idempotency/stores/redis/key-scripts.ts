import { BASE_LUA, INDEX_LUA } from './index-lua.js';
import { HEAD_OFFSET } from './record.js';
import { Script, type Integer } from './script.js';

/** Finds one user's key: its `record`, if it has one, and the `name` that it has or would get. */
const FIND_LUA = `${BASE_LUA}
local bare_name, qualified_name = KEYS[6], KEYS[7]
local bare, record = unpack(call('MGET', bare_name, qualified_name))
local name = (bare or record) and qualified_name or bare_name
if name == qualified_name and (record or bare):byte() ~= VERSION then
  return redis.error_reply('ERR a record in Redis has an unknown version')
end
if bare and not record then
  local user = qualified_name:sub(#bare_name + 2) .. ' '
  if bare:sub(HEAD_BYTES + 1, HEAD_BYTES + #user) == user then name, record = bare_name, bare end
end

local _, status, replays, created_at, label_end
if record then
  _, status, replays, created_at = struct.unpack(HEAD, record)
  label_end = record:find('\\n', HEAD_BYTES + 1, true)
end
`;

const REQUIRE_OWNER_LUA = `
if status ~= 0 or record:sub(label_end + 1) ~= ARGV[1] then return 0 end
`;

/** A Redis that is out of memory refuses this, and the answer must be replayed all the same. */
const COUNT_REPLAY_LUA = `
redis.pcall('SETRANGE', name, '${HEAD_OFFSET.replays}', struct.pack('>I4', replays + 1))
`;

/** Lua builds its functions anew on each run, so a script brings these in only once it must write. */
const WRITE_LUA = `${INDEX_LUA}
local member = name:sub(#record_prefix + 1)

-- Writes the record, lists it if it is new, and gives its expiry.
local function write(new_status, label, tail, ttl_ms)
  local now = clock()
  local expires = now + ttl_ms * 1000
  local head = struct.pack(HEAD, VERSION, new_status, 0, created_at or now, expires)
  call('SET', name, head .. label .. tail, 'PX', ttl_ms)
  if not record then
    -- About one new key in 13 clears away the expired ones, many more than 13 at a time.
    if now % 13 == 0 then sweep(now, 100) end
    call('ZADD', created, digits(now), member)
    if name == qualified_name then call('ZADD', qualified, '0', member) end
  end
  return expires
end

-- Makes the indexes, which have 'life_ms' left, last for a key that has just joined 'index'.
local function cover(index, ttl_ms, life_ms)
  if life_ms <= tonumber(ttl_ms) then return fit_indexes() end
  call('PEXPIRE', index, digits(life_ms))
  if name == qualified_name then call('PEXPIRE', qualified, life_ms) end
end

local function hold(label, owner, ttl_ms)
  call('ZADD', running, digits(write(0, label, owner, ttl_ms)), member)
  cover(running, ttl_ms, call('PTTL', created))
end
`;

/** Must be the first write: it takes no memory, and a full Redis lets a script that has written go on. */
const UNLIST_CLAIM_LUA = `call('ZREM', running, member)`;

/** Takes the owner, the lock TTL and the label. Gives the record in the way, or null for a win. */
export const CLAIM = new Script<Buffer | null>(`${FIND_LUA}
local owner, ttl_ms, label = unpack(ARGV)
if record then
  if status ~= 0 and record:sub(HEAD_BYTES + 1, label_end) == label then ${COUNT_REPLAY_LUA} end
  return record
end
${WRITE_LUA}
hold(label, owner, ttl_ms)
`);

/** Takes the owner and the lock TTL. */
export const RENEW = new Script<Integer>(`${FIND_LUA}${REQUIRE_OWNER_LUA}${WRITE_LUA}
${UNLIST_CLAIM_LUA}
hold(record:sub(HEAD_BYTES + 1, label_end), ARGV[1], ARGV[2])
return 1
`);

/** Takes the owner, the TTL, the label, the status, whether a free key will do, and the payload. */
export const FINISH = new Script<Integer>(`${FIND_LUA}
local _, ttl_ms, label, new_status, even_if_free, payload = unpack(ARGV)
if record or even_if_free ~= '1' then ${REQUIRE_OWNER_LUA} end
${WRITE_LUA}
${UNLIST_CLAIM_LUA}
local expires = write(tonumber(new_status), label, payload, ttl_ms)
local life_ms = call('PTTL', created)
local is_last = life_ms <= ttl_ms + SLACK_MS
if is_last and not redis.pcall('XADD', queue, queue_id(expires), '', member).err then
  cover(queue, ttl_ms, life_ms)
else
  call('ZADD', early, digits(expires), member)
  fit_indexes()
end
return 1
`);

/** Takes the owner. */
export const RELEASE = new Script<Integer>(`${FIND_LUA}${REQUIRE_OWNER_LUA}${WRITE_LUA}
erase(member)
fit_indexes()
return 1
`);

/** Gives the record up to the end of its label. */
export const PEEK = new Script<Buffer | null>(`${FIND_LUA}
return record and record:sub(1, label_end)
`);

export const READ = new Script<Buffer | null>(`${FIND_LUA}
return record
`);

export const COUNT_REPLAY = new Script<null>(`${FIND_LUA}
if record and status ~= 0 then ${COUNT_REPLAY_LUA} end
`);

export const DELETE = new Script<null>(`${FIND_LUA}${WRITE_LUA}
if not record then return end
erase(member)
fit_indexes()
`);
