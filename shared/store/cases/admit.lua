-- Turns the most urgent cases of the backlog into runs, as far as the live workers have room.
-- KEYS: 1 the backlog (by urgency), 2 its entries (hash), 3 runs by deadline, 4 runs not yet claimed (set)
-- ARGV: 1 the live workers' slots, 2 the new runs' deadline, 3 their fence, 4 the prefix of a run's key, 5 the greatest urgent score
-- Returns each admitted case's Id and entry.

-- Only a few runs wait for their claim at once, so that a case that turns up later can still be next.
local STARTING = 8

local room = tonumber(ARGV[1]) - redis.call('ZCARD', KEYS[3])
local starting = redis.call('SCARD', KEYS[4])
local admitted = {}
local front = redis.call('ZRANGE', KEYS[1], 0, 4 * STARTING, 'WITHSCORES')
for at = 1, #front, 2 do
  local case, urgent = front[at], tonumber(front[at + 1]) < tonumber(ARGV[5])
  if room <= 0 or starting >= (urgent and 2 or 1) * STARTING then break end
  -- A case that has a run keeps its place until that run ends.
  if redis.call('EXISTS', ARGV[4] .. case) == 0 then
    local entry = redis.call('HGET', KEYS[2], case) or ''
    redis.call('HSET', ARGV[4] .. case, 'entry', entry, 'fence', ARGV[3], 'admitted', ARGV[3], 'stage', 'claim')
    redis.call('ZADD', KEYS[3], ARGV[2], case)
    redis.call('SADD', KEYS[4], case)
    redis.call('ZREM', KEYS[1], case)
    redis.call('HDEL', KEYS[2], case)
    room, starting = room - 1, starting + 1
    admitted[#admitted + 1] = {case, entry}
  end
end
return admitted
