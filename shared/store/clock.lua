-- Records one process's reading of the fleet's clock, and cancels a step of Redis's.
-- KEYS: 1 the clock (hash)
-- ARGV: 1 Redis's time and 2 the offset, as they were read; 3 the right offset; 4 the fleet's time; 5 the host's time;
--   6 the pattern of the fleet's keys

local STALE = 2  -- Seconds. A reading this far from Redis's time is old, or came from another server.

local time = redis.call('TIME')
if math.abs(tonumber(time[1]) + tonumber(time[2]) / 1e6 - tonumber(ARGV[1])) > STALE then return end
local stored = redis.call('HMGET', KEYS[1], 'offset', 'last')
local function finite(text)
  local value = tonumber(text or '')
  return value and value == value and math.abs(value) < math.huge and value or nil
end
local offset, last = finite(stored[1]), finite(stored[2])
local known = offset and last
if known and offset ~= tonumber(ARGV[2]) then return end  -- Another process was first.
local latest = (known and last > tonumber(ARGV[4])) and stored[2] or ARGV[4]
redis.call('HSET', KEYS[1], 'offset', ARGV[3], 'last', latest, 'host', ARGV[5])

local step = known and math.floor((offset - tonumber(ARGV[3])) * 1000) or 0
if math.abs(step) < 1000 then return end
-- Keys expire by Redis's own time, so a lock of 8 s would outlast a step back of an hour by that hour.
local cursor, moved = '0', {}
repeat
  local page = redis.call('SCAN', cursor, 'MATCH', ARGV[6], 'COUNT', 1000)
  cursor = tostring(page[1])
  for _, key in ipairs(page[2]) do
    local left = redis.call('PTTL', key)
    if left > 0 and not moved[key] then
      moved[key] = true
      redis.call('PEXPIRE', key, string.format('%.0f', math.max(left + step, 1)))
    end
  end
until cursor == '0'
