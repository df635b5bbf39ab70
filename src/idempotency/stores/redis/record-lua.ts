import { BASE_LUA } from './index-lua.js';
import { HEAD_OFFSET } from './record.js';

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
