-- Turns the most urgent cases of the backlog into runs, as far as the live workers have room.
-- KEYS: 1 the backlog (by urgency), 2 its entries (hash), 3 runs by deadline, 4 runs not yet claimed (set),
--       5 the admissions since the last old case, 6 the workers (each a name and its slots, by when it stops counting)
-- ARGV: 1 the time, 2 the new runs' deadline, 3 their fence, 4 the prefix of a run's key,
--       5 the greatest urgent score, 6 the least score of an old case
-- Returns each admitted case's Id and entry.

-- Only a few runs wait for their claim at once, so that a case that turns up later can still be next.
local STARTING = {urgent = 16, ordinary = 8, old = 3}
-- However many cases come in, an old one follows every three others.
local BEFORE_AN_OLD_ONE = 3

local room = -redis.call('ZCARD', KEYS[3])
for _, worker in ipairs(redis.call('ZRANGEBYSCORE', KEYS[6], ARGV[1], '+inf')) do
  room = room + (tonumber(string.match(worker, ' (%d+)$') or '') or 0)
end
local starting = redis.call('SCARD', KEYS[4])
local turn = tonumber(redis.call('GET', KEYS[5])) or 0

-- A case that has a run keeps its place until that run ends.
local function first_without_run(least, greatest)
  for _, case in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], least, greatest, 'LIMIT', 0, 32)) do
    if redis.call('EXISTS', ARGV[4] .. case) == 0 then return case end
  end
end

-- The case to admit, the most runs that may be starting for it to go, and whether it is old.
local function next_case()
  local urgent = first_without_run('-inf', '(' .. ARGV[5])
  if urgent then return urgent, STARTING.urgent, false end
  local ordinary, old = first_without_run(ARGV[5], '(' .. ARGV[6]), first_without_run(ARGV[6], '+inf')
  if not ordinary then return old, STARTING.old, true end
  if old and turn >= BEFORE_AN_OLD_ONE then return old, STARTING.ordinary, true end
  return ordinary, STARTING.ordinary, false
end

local admitted = {}
while room > 0 do
  local case, most_starting, is_old = next_case()
  if not case or starting >= most_starting then break end
  local entry = redis.call('HGET', KEYS[2], case) or ''
  redis.call('HSET', ARGV[4] .. case, 'entry', entry, 'fence', ARGV[3], 'admitted', ARGV[3], 'stage', 'claim')
  redis.call('ZADD', KEYS[3], ARGV[2], case)
  redis.call('SADD', KEYS[4], case)
  redis.call('ZREM', KEYS[1], case)
  redis.call('HDEL', KEYS[2], case)
  room, starting = room - 1, starting + 1
  turn = is_old and 0 or math.min(turn + 1, BEFORE_AN_OLD_ONE)
  admitted[#admitted + 1] = {case, entry}
end
if #admitted > 0 then redis.call('SET', KEYS[5], turn) end
return admitted
