-- Runs a batch of commands only if the caller still holds the run, so that a stale or duplicate task changes nothing.
-- KEYS: 1 the run (hash). The commands name their own keys.
-- ARGV: 1 the guarding field, 2 the value that it must have (0: there must be no such run), then each command as its word count and its words
-- Returns the commands' replies, or nil.

-- A script that fails halfway is not undone, so a damaged tally starts again and does not stop the end of a run.
local function run(command, key, ...)
  if command ~= 'HINCRBY' or key == KEYS[1] then return redis.call(command, key, ...) end
  local reply = redis.pcall(command, key, ...)
  if type(reply) == 'table' and reply.err then return redis.call('HSET', key, ...) end
  return reply
end

if (redis.call('HGET', KEYS[1], ARGV[1]) or '0') ~= ARGV[2] then return false end
local replies, at = {}, 3
while at <= #ARGV do
  local words = tonumber(ARGV[at])
  replies[#replies + 1] = run(unpack(ARGV, at + 1, at + words))
  at = at + words + 1
end
return replies
