package link

import (
	"fmt"
	"time"
)

// A sender holds all that a link has yet to get across.
type sender struct {
	unreliable   unreliableQueue
	lanes        [lanes]outbox
	orderedFirst bool
}

// pushReliable queues m unless the backlog is full.
func (s *sender) pushReliable(m Message) error {
	own, cost := &s.lanes[m.Delivery.lane()], len(m.Payload)+messageCost
	if own.backlog+cost > MaxBacklog-laneReserve || s.backlog()+cost > MaxBacklog {
		return fmt.Errorf("%w: %d bytes; send less, or try again later", ErrBacklog, s.backlog())
	}
	own.push(m)
	return nil
}

func (s *sender) backlog() int { return s.lanes[unordered].backlog + s.lanes[ordered].backlog }

// flushed reports whether every reliable message is acknowledged.
func (s *sender) flushed() bool { return s.backlog() == 0 }

func (s *sender) reliableReady() bool { return s.lanes[unordered].ready() || s.lanes[ordered].ready() }

// bulk reports whether a transfer is under way.
func (s *sender) bulk() bool {
	return s.lanes[unordered].unsent()+s.lanes[ordered].unsent() > bulkBytes
}

// fillReliable adds segments to d. The unordered lane goes first, except after
// a packet that it could not empty itself into, so two transfers take turns.
func (s *sender) fillReliable(d *draft, h *history, lossy bool) {
	first, second, room := unordered, ordered, d.room()
	if s.orderedFirst {
		first, second = second, first
	}
	s.lanes[first].fill(d, h, lossy)
	if d.room() == room && s.lanes[first].ready() {
		return // its turn lasts until a packet has room
	}
	s.lanes[second].fill(d, h, lossy)
	s.orderedFirst = first == unordered && s.lanes[unordered].ready()
}

// repeat adds precautionary copies of small segments to d.
func (s *sender) repeat(d *draft, h *history, copies uint8) {
	end := d.end
	d.end = min(end, len(d.buf)+repeatBudget)
	for i := range s.lanes {
		s.lanes[i].repeat(d, h, copies)
	}
	d.end = end
}

// queued returns the payload bytes held.
func (s *sender) queued() int {
	return s.unreliable.bytes.len() + s.lanes[unordered].bytes.len() + s.lanes[ordered].bytes.len()
}

func (s *sender) tidy() {
	s.unreliable.tidy()
	for i := range s.lanes {
		s.lanes[i].tidy()
	}
}

// discard drops everything but the counts for Stats.
func (s *sender) discard() {
	s.unreliable = unreliableQueue{dropped: s.unreliable.dropped}
	for i := range s.lanes {
		s.lanes[i] = outbox{resent: s.lanes[i].resent}
	}
}

// Send queues a copy of m for AppendPacket. It refuses with ErrDelivery,
// ErrTooLarge, ErrBacklog or ErrClosed, and the link is then as it was.
func (l *Link) Send(m Message, now time.Time) error {
	if err := Check(m); err != nil {
		return err
	}
	if l.state != Open {
		return ErrClosed
	}
	if m.Delivery.reliable() {
		return l.out.pushReliable(m)
	}
	if l.caster == nil {
		l.caster = new(Caster)
	}
	l.out.unreliable.push(m, l.caster.stamp(), l.advance(now))
	return nil
}
