package redisstore

// Every script keeps to one slot, so it runs in a Cluster, and is harmless to run
// twice. They are short and sent whole with EVAL, which needs no second round
// trip to a server whose script cache is empty.

// roomScript starts the scripts that write a room. Each returns its outcome, and
// the summary that it found. A notice that an ACL forbids is merely lost.
const roomScript = `
local key, version, code, name, tags, listing, record, lifetime, channel, notice = KEYS[1], unpack(ARGV, 1, 9)
local stored = redis.call('HMGET', key, 'version', 'code', 'name', 'tags')
local function write(renew)
	redis.call('HSET', key, 'version', version, 'code', code, 'name', name, 'tags', tags, 'listing', listing, 'record', record)
	if renew then redis.call('PEXPIRE', key, lifetime) end
	redis.pcall('PUBLISH', channel, notice)
	return {'written', stored}
end
`

// The outcomes of a roomScript.
const (
	written  = "written"
	kept     = "kept"
	missing  = "missing"
	withheld = "withheld"
)

const createScript = roomScript + `
if stored[1] then return {'kept', stored} end
return write(true)`

const swapScript = roomScript + `
local from, settling = ARGV[10], ARGV[11]
if not stored[1] then return {'missing', stored} end
if stored[1] ~= from then return {'kept', stored} end
if settling == '1' then return {'withheld', stored} end
return write(code == '')`

const restoreScript = roomScript + `
if stored[1] and tonumber(stored[1]) >= tonumber(version) then return {'kept', stored} end
return write(true)`

// pointScript makes a key name a room, unless it names a room other than the
// ousted one. It returns the room that the key names then.
const pointScript = `
local room, lifetime, ousted = unpack(ARGV)
local owner = redis.call('GET', KEYS[1])
if owner and owner ~= room and owner ~= ousted then return owner end
redis.call('SET', KEYS[1], room, 'PX', lifetime)
return room`

// releaseScript frees a code or a name if the given room has it.
const releaseScript = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])`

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
