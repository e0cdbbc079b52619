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

// name is to a room's name what code is to its code.
func (k keys) name(app, name string) string {
	return k.prefix + "name:" + url.QueryEscape(app) + ":" + url.QueryEscape(name)
}

// shelf names the entries, the index and the expiry times of a shelf, in one slot.
func (k keys) shelf(s shelf) []string {
	stem := k.prefix + "list:{" + url.QueryEscape(s.app) + ":" + url.QueryEscape(s.gameVersion) + "}:"
	return []string{stem + "entries", stem + "index", stem + "ends"}
}

// pointer names a string that holds a room's ID.
func (k keys) pointer(key string) string { return k.prefix + "pointer:" + url.QueryEscape(key) }

// relays names the hash of all leases.
func (k keys) relays() string { return k.prefix + "relays" }

// notices names a channel. Databases share their channels, hence the number.
func (k keys) notices() string { return k.prefix + "notices:" + strconv.Itoa(k.db) }
