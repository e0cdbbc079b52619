package netcode

import (
	"time"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
)

// maxQueuedConnects bounds what clients that come and go can pile up for a game
// that does not poll. Further clients wait.
const maxQueuedConnects = 4 * rooms.MaxPeers

// hostRole answers clients' greetings, and sends clients away.
type hostRole struct {
	match *match
	// kicked seats are never accepted again, even if the store forgets the kick.
	// The value says whether the command that frees the seat is under way.
	kicked map[rooms.SeatID]bool
	// highest is the highest UID that the room is known to have given out.
	highest UID
}

func newHostRole(m *match) *hostRole {
	h := &hostRole{match: m, kicked: map[rooms.SeatID]bool{}}
	h.roomChanged(time.Time{})
	return h
}

func (h *hostRole) ready() bool { return h.match.uplink.Status().Committed }

func (h *hostRole) advance(time.Time) time.Time { return time.Time{} }

// stranger answers a greeting once the host's copy of the room shows its seat.
// An ended link stays in the table for as long as its seat does, so a client
// gets one link and no second.
func (h *hostRole) stranger(from UID, e wire.Envelope, now time.Time) {
	m := h.match
	if e.Content != wire.Greeting || e.Scope != m.room.Term || m.leaving != NoReason {
		return
	}
	client, seated := m.room.Member(from)
	if incarnation, ok := e.Incarnation(); !ok || !seated || incarnation != client.Incarnation {
		return
	}
	_, kicked := h.kicked[client.Seat]
	if r := m.links.find(from); r.open() {
		r.link.Ping()
		m.links.touch(r)
	} else if r == nil && !kicked && m.events.connects < maxQueuedConnects {
		m.links.connect(client, wire.LinkID(m.room.Term, client.Incarnation), m.room.Timeout(), now)
	}
}

func (h *hostRole) roomChanged(time.Time) {
	for _, client := range h.match.room.Members {
		h.highest = max(h.highest, client.UID)
		if r := h.match.links.find(client.UID); r == nil || r.settled {
			h.freeIfKicked(client)
		}
	}
}

func (h *hostRole) linkEnded(r *remote, why Reason, _ []byte, _ time.Time) {
	if r.settled && why != TimedOut && why != RelayLost {
		why = Left // A client's own word on why it went counts for nothing.
	}
	r.disconnect(why, nil)
	h.freeIfKicked(r.Member)
}

// kick closes a client's link behind its reliable data, and then frees its seat.
func (h *hostRole) kick(uid UID, message []byte, now time.Time) error {
	m := h.match
	if uid == ServerClientID {
		return namef(ErrUnknownClient, "the host cannot disconnect itself as a client; use DisconnectLocalClient")
	}
	client, seated := m.room.Member(uid)
	if !seated {
		if uid > h.highest {
			return namef(ErrUnknownClient, "no client has had UID %d", uid)
		}
		return nil
	}
	if _, again := h.kicked[client.Seat]; again {
		return nil
	}
	h.kicked[client.Seat] = false
	if r := m.links.find(uid); r != nil && !r.settled {
		r.link.Close(farewell(Kicked, message), now)
		r.disconnect(Kicked, nil)
		m.links.touch(r)
	} else {
		h.freeIfKicked(client)
	}
	return nil
}

func (h *hostRole) freeIfKicked(client api.Member) {
	m := h.match
	if underWay, kicked := h.kicked[client.Seat]; !kicked || underWay || !m.room.Holds(client) {
		return
	}
	h.kicked[client.Seat] = true
	m.commands.kick(api.KickRequest{Term: m.room.Term, UID: client.UID}, func() { h.kicked[client.Seat] = false })
}
