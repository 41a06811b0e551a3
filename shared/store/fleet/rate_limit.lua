-- The token bucket that every process shares.
-- KEYS: 1 the bucket (hash), 2 waiters by rank, 3 waiters by deadline, 4 the halts (hash), 5 times of recent grants,
--   6 the fleet's clock (hash)
-- ARGV: 1 the limit a minute (0: not known yet), 2 the caller's reading of the fleet's clock, 3 'take' or 'slow'
--   take: 4 the waiter's name, 5 its rank, 6 its token's field in the halts, 7 'starts' | 'claims' | ''
--   slow: 4 seconds of silence
-- Returns a word and seconds to wait. Numbers travel as strings, since Redis would truncate them.

local JITTER = 0.5         -- Seconds by which a request may reach the desk later than its neighbour.
local CHEAPEST_CASE = 4    -- Requests. Starting cases faster than they can end only makes each one slower.
local SLOWED = 600         -- Seconds for which a 429 lowers the rate.

-- What is absent or damaged reads as the default.
local function finite(stored, default)
  local value = tonumber(stored or '')
  if value and value == value and math.abs(value) < math.huge then return value end
  return default
end

local time = redis.call('TIME')
local offset = redis.call('HGET', KEYS[6], 'offset') or '0'
local now = tonumber(time[1]) + tonumber(time[2]) / 1e6 + finite(offset, 0)
if math.abs(now - tonumber(ARGV[2])) > JITTER then
  -- Redis's clock may have stepped. No token is given until the caller has looked, but a 429 cannot wait.
  if ARGV[3] == 'take' then return {'stepped', '0.01'} end
  now = tonumber(ARGV[2])
end
local stored = redis.call('HMGET', KEYS[1], 'tokens', 'at', 'limit', 'silent', 'taught', 'taught_until', 'next_case', 'probe_at', 'offset', 'probes')
local function number(index, default) return finite(stored[index], default) end
local function text(value) return string.format('%.6f', value) end

local advertised = tonumber(ARGV[1])
if advertised == 0 then advertised = number(3, 60) end
local taught = now < number(6, 0)
local limit = advertised
if taught then limit = math.min(limit, number(5, limit)) end
local silent = number(4, 0)

if ARGV[3] == 'slow' then
  -- Requests that were already in flight bring the same news.
  if now >= silent then
    local lower = limit * 0.75
    if taught then
      -- Twice is no accident: aim just under what the desk really let through.
      local granted = 0
      for _, at in ipairs(redis.call('LRANGE', KEYS[5], 0, -1)) do
        if finite(at, 0) > now - 60 then granted = granted + 1 end
      end
      lower = math.max(math.min(limit * 0.9, granted * 0.9), limit / 20)
    end
    redis.call('HSET', KEYS[1], 'taught', text(math.max(lower, 6)), 'taught_until', text(now + tonumber(ARGV[4]) + SLOWED))
  end
  silent = math.max(silent, now + tonumber(ARGV[4]))
  redis.call('HSET', KEYS[1], 'silent', text(silent), 'tokens', 0, 'at', text(silent))
  return {'silent', text(silent - now)}
end

local halts = redis.call('HMGET', KEYS[4], ARGV[6], 'disabled', 'unreachable')
if halts[1] then return {'unauthorized', '2'} end
if now < silent then return {'silent', text(silent - now)} end
local down = (halts[2] and 'disabled') or (halts[3] and 'unreachable')
if down and now < number(8, 0) then return {down, text(number(8, 0) - now)} end

-- The window may be fixed or sliding, so the burst plus a minute's refill stays within the limit.
-- A lost bucket starts empty, for nobody knows what was spent before.
local burst = math.max(1, math.floor(limit * 0.0075))
local rate = (limit - burst) / (60 + JITTER)
local tokens = math.min(burst, number(1, 0) + math.max(0, now - number(2, now)) * rate)
if (stored[9] or '0') ~= offset then
  -- The clock was set since the last request, so nobody knows how long ago that was.
  tokens = 0
  redis.call('HSET', KEYS[1], 'offset', offset)
end

local ahead = 0
local has_waiters = redis.call('EXISTS', KEYS[2]) == 1
if has_waiters then
  for _, gone in ipairs(redis.call('ZRANGEBYSCORE', KEYS[3], '-inf', text(now))) do
    redis.call('ZREM', KEYS[2], gone)
    redis.call('ZREM', KEYS[3], gone)
  end
  redis.call('ZADD', KEYS[2], ARGV[5], ARGV[4])
  ahead = redis.call('ZRANK', KEYS[2], ARGV[4])
end
local wait = (ahead + 1 - tokens) / rate
if ARGV[7] == 'starts' then wait = math.max(wait, number(7, 0) - now - 2 * CHEAPEST_CASE / rate) end

if wait > 0 then
  wait = math.min(wait + 0.001, 1)
  redis.call('ZADD', KEYS[2], ARGV[5], ARGV[4])
  redis.call('ZADD', KEYS[3], text(now + wait + 1), ARGV[4])
  redis.call('HSET', KEYS[1], 'tokens', text(tokens), 'at', text(now), 'limit', advertised)
  return {'wait', text(wait)}
end

if has_waiters then
  redis.call('ZREM', KEYS[2], ARGV[4])
  redis.call('ZREM', KEYS[3], ARGV[4])
end
redis.call('HSET', KEYS[1], 'tokens', text(tokens - 1), 'at', text(now), 'limit', advertised)
redis.call('LPUSH', KEYS[5], text(now))
redis.call('LTRIM', KEYS[5], 0, math.floor(advertised))
if down then
  -- This caller alone asks whether the desk is back, and each failure doubles the pause.
  local probes = number(10, 0) + 1
  redis.call('HSET', KEYS[1], 'probes', probes, 'probe_at', text(now + math.min(2 ^ probes, 30)))
  return {'probe ' .. down, '0'}
end
if ARGV[7] == 'claims' then
  redis.call('HSET', KEYS[1], 'next_case', text(math.max(number(7, 0), now) + CHEAPEST_CASE / rate))
end
return {'go', '0'}
