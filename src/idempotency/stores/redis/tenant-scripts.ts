import { BASE_LUA, INDEX_LUA, Script, type Integer } from './lua.js';

/** A key's member, and its record up to the end of the label. */
export type Row = [member: Buffer, record: Buffer];

const TENANT_LUA = `${BASE_LUA}${INDEX_LUA}
-- Reads a record up to the end of its label, without loading a large answer.
local function read_top(member)
  local length = 256
  repeat
    local top = call('GETRANGE', record_prefix .. member, 0, length - 1)
    local label_end = top:find('\\n', HEAD_BYTES + 1, true)
    if label_end then return top:sub(1, label_end) end
    length = length * 8
  until #top < length / 8
end

-- The next qualified members of a key, from a bound of ZRANGEBYLEX. '!' sorts just after a space.
local function qualified_members(key, from)
  return call('ZRANGEBYLEX', qualified, from, '(' .. key .. '!', 'LIMIT', 0, BATCH)
end
`;

/** Gives the number of keys and of running ones, or null if there is more to sweep first. */
export const COUNT = new Script<[total: Integer, running: Integer] | null>(`${TENANT_LUA}
if not sweep(clock(), BATCH) then return end
return {call('ZCARD', created), call('ZCARD', running)}
`);

/** Takes the first and the last rank. Gives null if there is more to sweep first. */
export const LIST = new Script<[total: Integer, rows: Row[]] | null>(`${TENANT_LUA}
if not sweep(clock(), BATCH) then return end
local rows, complete = {}, true
for _, member in ipairs(call('ZREVRANGE', created, ARGV[1], ARGV[2])) do
  local top = read_top(member)
  if top then
    rows[#rows + 1] = {member, top}
  else
    -- Redis has evicted the record.
    erase(member)
    complete = false
  end
end
return complete and {call('ZCARD', created), rows}
`);

/**
 * Walks one batch. Takes a user, a bound of creation, and which of that user's keys in the batch are
 * wanted: after how many, and up to how many. Gives their number, those rows, and where it stopped.
 */
export const WALK = new Script<[matches: Integer, rows: Row[], lastCreated?: Buffer]>(`${TENANT_LUA}
local user, after, up_to = ARGV[1] .. ' ', tonumber(ARGV[3]), tonumber(ARGV[4])
local user_start, user_end = digits(HEAD_BYTES), digits(HEAD_BYTES + #user - 1)
local members = call('ZREVRANGEBYSCORE', created, ARGV[2], '-inf', 'LIMIT', 0, BATCH)
local matches, rows = 0, {}
for _, member in ipairs(members) do
  if call('GETRANGE', record_prefix .. member, user_start, user_end) == user then
    matches = matches + 1
    if matches > after and matches <= up_to then rows[#rows + 1] = {member, read_top(member)} end
  end
end
return {matches, rows, members[BATCH] and call('ZSCORE', created, members[BATCH])}
`);

/** Takes a key and a bound. Gives a batch of its qualified members. */
export const QUALIFIED_MEMBERS = new Script<Buffer[]>(`${TENANT_LUA}
return qualified_members(ARGV[1], ARGV[2])
`);

/** Takes the name of a record as its one key. */
export const READ_MEMBER = new Script<Buffer | null>(`return redis.call('MGET', KEYS[1])[1]`);

/** Takes a key, and deletes a batch of its users' keys. Gives null if there may be more. */
export const DELETE_FOR_ALL_USERS = new Script<1 | null>(`${TENANT_LUA}
local key = ARGV[1]
local members = qualified_members(key, '[' .. key .. ' ')
erase(key)
for _, member in ipairs(members) do erase(member) end
fit_indexes()
return #members < BATCH
`);

/** Deletes a batch of the tenant's keys. Gives null if there may be more. */
export const DELETE_TENANT = new Script<1 | null>(`${TENANT_LUA}
local members = call('ZRANGE', created, 0, BATCH - 1)
for _, member in ipairs(members) do erase(member) end
if #members == BATCH then return end
call('UNLINK', unpack(KEYS))
return 1
`);
