package redisstore

// The keys of a script share a slot, so it runs in a Cluster, and is harmless to run
// twice. They are short and sent whole with EVAL, which needs no second round
// trip to a server whose script cache is empty.

// roomScript starts the scripts that write a room. A notice that an ACL forbids
// is merely lost.
const roomScript = `
local key, version, code, record, lifetime, channel, notice = KEYS[1], unpack(ARGV, 1, 6)
local function write(renew)
	redis.call('HSET', key, 'version', version, 'code', code, 'record', record)
	if renew then redis.call('PEXPIRE', key, lifetime) end
	redis.pcall('PUBLISH', channel, notice)
	return {'written', code}
end
local stored = redis.call('HMGET', key, 'version', 'code')
`

// What a roomScript returns, along with the code that the stored room has then.
const (
	written  = "written"
	kept     = "kept"
	missing  = "missing"
	withheld = "withheld"
)

const createScript = roomScript + `
if stored[1] then return {'kept', stored[2]} end
return write(true)`

const swapScript = roomScript + `
local from, settling = ARGV[7], ARGV[8]
if not stored[1] then return {'missing', ''} end
if stored[1] ~= from then return {'kept', stored[2]} end
if settling == '1' then return {'withheld', stored[2]} end
return write(code == '')`

const restoreScript = roomScript + `
if stored[1] and tonumber(stored[1]) >= tonumber(version) then return {'kept', stored[2]} end
return write(true)`

// claimScript gives a code to a room, unless a room other than the ousted one
// has it. It returns the owner.
const claimScript = `
local room, lifetime, ousted = unpack(ARGV)
local owner = redis.call('GET', KEYS[1])
if owner and owner ~= room and owner ~= ousted then return owner end
redis.call('SET', KEYS[1], room, 'PX', lifetime)
return room`

// releaseScript frees a code if the given room has it.
const releaseScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])`

// pointScript moves a pointer that is unset or at from, and returns where it is.
const pointScript = `
local from, to, ttl, none = unpack(ARGV)
local current = redis.call('GET', KEYS[1]) or none
if to == none or current ~= none and current ~= from then return current end
redis.call('SET', KEYS[1], to, 'PX', ttl)
return to`

// leaseScript writes one lease and drops those that have ended. It returns
// "new" or "renewed", and then the records of the live ones.
const leaseScript = `
local key, relay, record, ttl = KEYS[1], unpack(ARGV)
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local added = redis.call('HSET', key, relay, string.format('%.0f ', now + ttl) .. record)
local reply, longest = {added == 1 and 'new' or 'renewed'}, 0
local leases = redis.call('HGETALL', key)
for i = 1, #leases, 2 do
	local ends, live = string.match(leases[i + 1], '^(%d+) (.*)$')
	local left = (ends or 0) - now
	if left > 0 then
		reply[#reply + 1], longest = live, math.max(longest, left)
	else
		redis.call('HDEL', key, leases[i])
	end
end
redis.call('PEXPIRE', key, longest)
return reply`
