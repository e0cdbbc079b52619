package netcode

import (
	"time"

	"github.com/roomrelay/roomrelay/internal/deadline"
	"github.com/roomrelay/roomrelay/internal/wire"
)

const (
	// greetingInterval is short because a greeting is tiny, and the first may
	// reach the host before the news of its seat does.
	greetingInterval = 40 * time.Millisecond
	// The host counts as out of reach when it has acknowledged nothing for a
	// quarter of the room's timeout, in which each side owes four keepalives, or
	// for maxHostSilence.
	silencesPerTimeout = 4
	maxHostSilence     = 4 * time.Second
)

// clientRole greets the host until it has a link, and leaves when that ends.
type clientRole struct {
	match *match
	// host is nil until the host has answered.
	host *remote
	// began is the first greeting, greeted the latest.
	began, greeted time.Time
	routed         bool
	detoured       time.Time
}

func (c *clientRole) ready() bool { return c.host != nil }

func (c *clientRole) roomChanged(time.Time) {}

// stranger takes the host's first packet on the link as its answer.
func (c *clientRole) stranger(from UID, e wire.Envelope, now time.Time) {
	m := c.match
	linkID := wire.LinkID(m.room.Term, m.self.Incarnation)
	host, seated := m.room.Member(from)
	if c.host != nil || m.leaving != NoReason || !seated || from != ServerClientID || e.Content != wire.LinkPacket || e.Scope != linkID {
		return
	}
	c.host = m.links.connect(host, linkID, m.room.Timeout(), now)
	_ = c.host.link.Receive(e.Body, now) // A bad packet changes nothing.
}

func (c *clientRole) linkEnded(r *remote, why Reason, message []byte, now time.Time) {
	m := c.match
	if m.leaving != NoReason {
		why, message = m.leaving, nil
	}
	r.disconnect(why, message)
	m.farewell = message
	c.giveUp(why, now)
}

func (c *clientRole) giveUp(why Reason, now time.Time) {
	if why == RelayLost {
		c.match.close(why)
	} else {
		c.match.leave(why, now)
	}
}

func (c *clientRole) advance(now time.Time) time.Time {
	m := c.match
	if m.leaving != NoReason {
		return time.Time{}
	}
	if c.host != nil {
		return c.watchHost(c.host.link.Answered(), now)
	}
	if c.began.IsZero() {
		c.began = now
	}
	if now.Sub(c.began) >= m.room.Timeout() {
		c.giveUp(TimedOut, now)
		return time.Time{}
	}
	status := m.uplink.Status()
	interval := greetingInterval + status.RTT
	// The answer to a greeting that overtook the commit had no route.
	if now.Sub(c.greeted) >= interval || status.Committed != c.routed {
		c.greeted, c.routed = now, status.Committed
		m.uplink.Send(wire.Frame{Kind: wire.Data, Body: wire.Greet(m.room.Term, m.self.Incarnation).Append(nil)})
	}
	return deadline.Earliest(c.greeted.Add(interval), c.watchHost(c.began, now))
}

// watchHost looks for another way to a host that is out of reach.
func (c *clientRole) watchHost(heard, now time.Time) time.Time {
	m := c.match
	patience := min(m.room.Timeout()/silencesPerTimeout, maxHostSilence)
	if heard.Before(c.detoured) {
		heard = c.detoured
	}
	if now.Sub(heard) >= patience {
		m.uplink.Detour(now)
		c.detoured, heard = now, now
	}
	return heard.Add(patience)
}
