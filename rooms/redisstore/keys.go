package redisstore

import (
	"net/url"
	"strconv"

	"github.com/roomrelay/roomrelay/rooms"
)

// keys names what the store keeps. Each kind of key has a word of its own after
// the prefix.
type keys struct {
	prefix string
	db     int
}

// The fields of a room's hash, which the scripts name too. The first two repeat
// what the record says, so that neither a script nor a check has to read it.
const (
	versionField = "version"
	codeField    = "code" // empty in a tombstone
	recordField  = "record"
)

// room names a hash. The braces let further keys share the room's slot.
func (k keys) room(id rooms.ID) string { return k.prefix + "room:{" + id.String() + "}" }

// code names a string that holds a room's ID. Escaping keeps colons and braces
// out of the parts that users choose.
func (k keys) code(app string, code rooms.Code) string {
	return k.prefix + "code:" + url.QueryEscape(app) + ":" + url.QueryEscape(string(code))
}

// relays names the hash of all leases.
func (k keys) relays() string { return k.prefix + "relays" }

// notices names a channel. Databases share their channels, hence the number.
func (k keys) notices() string { return k.prefix + "notices:" + strconv.Itoa(k.db) }
