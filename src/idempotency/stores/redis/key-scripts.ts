import { COUNT_REPLAY_LUA, FIND_LUA, INDEX_LUA, Script, type Integer } from './lua.js';

/** How a script for one key begins: with its `record`, if it has one, under its `name`. */
const KEY_LUA = `${FIND_LUA}
local name, record = find(KEYS[6], KEYS[7], unpack(call('MGET', KEYS[6], KEYS[7])))
if not name then return redis.error_reply(UNKNOWN_VERSION) end
`;

const REQUIRE_OWNER_LUA = `
if not (record and is_held_by(record, ARGV[1])) then return 0 end
`;

/** Lua builds its functions anew on each run, so a script brings these in only once it must write. */
const WRITE_LUA = `${INDEX_LUA}
local member = name:sub(#record_prefix + 1)
`;

/** Takes the owner and the lock TTL. */
export const RENEW = new Script<Integer>(`${KEY_LUA}${REQUIRE_OWNER_LUA}${WRITE_LUA}
local ttl_ms = ARGV[2]
local _, _, _, created_at = struct.unpack(HEAD, record)
local expires = clock() + ttl_ms * 1000
-- The first write takes no memory, and a full Redis lets a script that has written go on.
call('ZREM', running, member)
local head = struct.pack(HEAD, VERSION, 0, 0, created_at, expires)
call('SET', name, head .. record:sub(HEAD_BYTES + 1), 'PX', ttl_ms)
call('ZADD', running, digits(expires), member)
cover(running, tonumber(ttl_ms), call('PTTL', created))
return 1
`);

/** Takes the owner. */
export const RELEASE = new Script<Integer>(`${KEY_LUA}${REQUIRE_OWNER_LUA}${WRITE_LUA}
erase(member)
fit_indexes()
return 1
`);

/** Gives the record up to the end of its label. */
export const PEEK = new Script<Buffer | null>(`${KEY_LUA}
return record and record:sub(1, label_end_of(record))
`);

export const READ = new Script<Buffer | null>(`${KEY_LUA}
return record
`);

export const COUNT_REPLAY = new Script<null>(`${KEY_LUA}
if record then ${COUNT_REPLAY_LUA} end
`);

export const DELETE = new Script<null>(`${KEY_LUA}
if not record then return end
${WRITE_LUA}
erase(member)
fit_indexes()
`);
