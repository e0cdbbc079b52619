package redisstore

// shelfScript starts the scripts of a shelf. An entry is "VERSION TAGS LISTING";
// a room that is no longer listed keeps one with just its version, so that a late
// writer cannot bring it back. All of a shelf's indexes are ranges of one sorted
// set, so that renewing them costs the same however many properties rooms have.
const shelfScript = `
local entries, index, ends = KEYS[1], KEYS[2], KEYS[3]
local function now()
	local time = redis.call('TIME')
	return time[1] * 1000 + math.floor(time[2] / 1000)
end
local function parse(entry) return string.match(entry or '', '^(%d+) (%x*) (.*)$') end
local function unindex(id, tags)
	local members = {}
	for i = 1, #tags, 16 do members[#members + 1] = string.sub(tags, i, i + 15) .. id end
	if #members > 0 then redis.call('ZREM', index, unpack(members)) end
end
-- Drops some rooms that have expired, and lets the shelf end with its last room.
local function tidy(time)
	for _, id in ipairs(redis.call('ZRANGEBYSCORE', ends, '-inf', time, 'LIMIT', 0, 32)) do
		local _, tags = parse(redis.call('HGET', entries, id))
		unindex(id, tags or '')
		redis.call('HDEL', entries, id)
		redis.call('ZREM', ends, id)
	end
	local last = redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2]
	for _, key in ipairs(KEYS) do redis.call('PEXPIREAT', key, string.format('%.0f', last or time)) end
end
`

// shelveScript writes one room's listing, which is empty if it has none. It
// leaves no trace of a room that was never public.
const shelveScript = shelfScript + `
local id, version, lifetime, tags, listing = unpack(ARGV)
local stored, before = parse(redis.call('HGET', entries, id))
if not stored and listing == '' or stored and tonumber(stored) >= tonumber(version) then return 0 end
redis.call('HSET', entries, id, version .. ' ' .. tags .. ' ' .. listing)
if tags ~= before then
	unindex(id, before or '')
	local members = {}
	for i = 1, #tags, 16 do
		members[#members + 1] = 0
		members[#members + 1] = string.sub(tags, i, i + 15) .. id
	end
	if #members > 0 then redis.call('ZADD', index, unpack(members)) end
end
local time = now()
redis.call('ZADD', ends, 'NX', string.format('%.0f', time + lifetime), id)
tidy(time)
return 1`

// renewShelfScript takes an ID, a version and a lifetime for each room, and
// returns the IDs whose entries are missing or older.
const renewShelfScript = shelfScript + `
local time, ids, renewed, stale = now(), {}, {}, {}
for i = 1, #ARGV, 3 do
	ids[#ids + 1] = ARGV[i]
	renewed[#renewed + 1] = string.format('%.0f', time + ARGV[i + 2])
	renewed[#renewed + 1] = ARGV[i]
end
for i, entry in ipairs(redis.call('HMGET', entries, unpack(ids))) do
	if tonumber(parse(entry) or 0) < tonumber(ARGV[3 * i - 1]) then stale[#stale + 1] = ids[i] end
end
redis.call('ZADD', ends, 'XX', unpack(renewed))
tidy(time)
return stale`

// scanScript reads up to n rooms after an ID, from the smallest index of some
// tags. It returns the last ID that it read, or nothing if the index has ended,
// and then the listings.
const scanScript = shelfScript + `
local tags, after, n = unpack(ARGV)
local tag, least
for i = 1, #tags, 16 do
	local candidate = string.sub(tags, i, i + 15)
	local size = redis.call('ZLEXCOUNT', index, '[' .. candidate, '(' .. candidate .. '~')
	if not least or size < least then tag, least = candidate, size end
end
local ids = redis.call('ZRANGEBYLEX', index, '(' .. tag .. after, '(' .. tag .. '~', 'LIMIT', 0, n)
if #ids == 0 then return {''} end
for i, member in ipairs(ids) do ids[i] = string.sub(member, 17) end
local reply, time = {#ids == tonumber(n) and ids[#ids] or ''}, now()
local found, deadlines = redis.call('HMGET', entries, unpack(ids)), redis.call('ZMSCORE', ends, unpack(ids))
for i = 1, #ids do
	local _, _, listing = parse(found[i])
	if listing and listing ~= '' and tonumber(deadlines[i] or 0) > time then reply[#reply + 1] = listing end
end
return reply`
