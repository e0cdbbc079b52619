// Package api holds the JSON that relays and peers exchange: the bodies of the
// HTTP API, and the updates that a relay feeds to a bound peer.
package api

import (
	"slices"
	"time"

	"github.com/roomrelay/roomrelay/idmap"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
)

// The API's paths, below a relay's base URL.
const (
	PathRooms = "/v1/rooms"
	PathBind  = "/v1/bind"
	PathLeave = "/v1/seat/leave"
	PathKick  = "/v1/seat/kick"
)

// PathJoin returns the path that joins the room with the given code.
func PathJoin(code rooms.Code) string { return PathRooms + "/" + string(code) + "/join" }

// Player is who asks for a seat.
type Player struct {
	App         string    `json:"app,omitempty"`
	GameVersion string    `json:"game_version,omitempty"`
	PID         idmap.PID `json:"pid,omitempty"`
	RequestKey  string    `json:"request_key,omitempty"`
}

// CreateRequest asks for a new room.
type CreateRequest struct {
	Player
	MaxPeers   int               `json:"max_peers,omitempty"`
	TimeoutMS  int32             `json:"timeout_ms,omitempty"`
	Public     bool              `json:"public,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
}

// JoinRequest asks for a seat in a room.
type JoinRequest struct {
	Player
}

// KickRequest is the host's command to free a client's seat.
type KickRequest struct {
	Term uint64    `json:"term"`
	UID  idmap.UID `json:"uid"`
}

// Grant answers a create or a join.
type Grant struct {
	Room      Room       `json:"room"`
	Seat      Member     `json:"seat"`
	Ticket    []byte     `json:"ticket"`
	Secret    []byte     `json:"secret"`
	Endpoints []Endpoint `json:"endpoints"`
}

// Endpoint is where one relay, or one load balancer, takes peers. An address
// with an empty host, such as ":7777", stands for the host by which the peer
// reached the API.
type Endpoint struct {
	// Relay is zero for an address that several relays share.
	Relay wire.RelayID `json:"relay,omitzero"`
	UDP   string       `json:"udp,omitempty"`
	URL   string       `json:"url,omitempty"`
}

// Update brings a bound peer up to date. What is absent has not changed.
type Update struct {
	Room      *Room      `json:"room,omitempty"`
	Ticket    []byte     `json:"ticket,omitempty"`
	Endpoints []Endpoint `json:"endpoints,omitempty"`
	// HostRelay is the relay to which the room's host is bound.
	HostRelay wire.RelayID `json:"host_relay,omitzero"`
}

// Room is a room as its members see it.
type Room struct {
	ID          rooms.ID          `json:"id"`
	Code        rooms.Code        `json:"code"`
	Version     uint64            `json:"version"`
	Term        uint64            `json:"term"`
	App         string            `json:"app"`
	GameVersion string            `json:"game_version"`
	MaxPeers    int               `json:"max_peers"`
	TimeoutMS   int64             `json:"timeout_ms"`
	Public      bool              `json:"public"`
	Properties  map[string]string `json:"properties,omitempty"`
	Members     []Member          `json:"members"`
	Departures  []rooms.Departure `json:"departures,omitempty"`
}

// Member is a seat as the room's members see it.
type Member struct {
	Seat        rooms.SeatID `json:"seat"`
	PID         idmap.PID    `json:"pid"`
	UID         idmap.UID    `json:"uid"`
	Incarnation uint64       `json:"incarnation"`
	Connected   bool         `json:"connected"`
}

// RoomOf returns what members may see of a room.
func RoomOf(r rooms.Room) Room {
	members := make([]Member, len(r.Seats))
	for i, seat := range r.Seats {
		members[i] = MemberOf(seat)
	}
	return Room{
		ID: r.ID, Code: r.Code, Version: r.Version, Term: r.Term,
		App: r.App, GameVersion: r.GameVersion, MaxPeers: r.MaxPeers, TimeoutMS: r.Timeout.Milliseconds(),
		Public: r.Public, Properties: r.Properties, Members: members, Departures: r.Departures,
	}
}

// MemberOf returns what members may see of a seat.
func MemberOf(s rooms.Seat) Member {
	return Member{Seat: s.ID, PID: s.PID, UID: s.UID, Incarnation: s.Incarnation, Connected: s.Arrived}
}

// Timeout returns the silence after which a peer has left.
func (r *Room) Timeout() time.Duration { return time.Duration(r.TimeoutMS) * time.Millisecond }

// Member returns the member that has a UID.
func (r *Room) Member(uid idmap.UID) (Member, bool) {
	for _, m := range r.Members {
		if m.UID == uid {
			return m, true
		}
	}
	return Member{}, false
}

// Is reports whether two members are the same incarnation of the same seat.
func (m Member) Is(other Member) bool {
	return m.Seat == other.Seat && m.Incarnation == other.Incarnation
}

// Holds reports whether that incarnation of the seat is in the room.
func (r *Room) Holds(m Member) bool { return slices.ContainsFunc(r.Members, m.Is) }

// Ended says why a member that the room no longer holds has gone.
func (r *Room) Ended(m Member) wire.Reason {
	if slices.ContainsFunc(r.Members, func(other Member) bool { return other.Seat == m.Seat }) {
		return wire.Replaced
	}
	for _, d := range r.Departures {
		if d.Seat == m.Seat {
			return WireReason(d.Reason)
		}
	}
	return wire.TimedOut
}

// WireReason returns a stored reason's number. One that only a later release
// knows becomes RoomClosed.
func WireReason(reason rooms.Reason) wire.Reason {
	switch reason {
	case rooms.Left:
		return wire.Left
	case rooms.Kicked:
		return wire.Kicked
	case rooms.TimedOut:
		return wire.TimedOut
	case rooms.Replaced:
		return wire.Replaced
	case rooms.HostLeft:
		return wire.HostLeft
	default:
		return wire.RoomClosed
	}
}
