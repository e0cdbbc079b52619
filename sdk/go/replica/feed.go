package replica

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// feed is what a host knows of one client's world.
type feed struct {
	host   *host
	client netcode.UID
	// changes counts those received from the client.
	changes uint64

	// copies has the index of the table. held counts those that the client may
	// hold; with the removals, that is at most maxObjects.
	copies   []remoteCopy
	held     int
	removals map[ID]removal
	// cursor is the index at which the last tick ran out of packets.
	cursor int

	// packets are the latest, by number modulo window. Numbers count from 1.
	packets      [window]sentPacket
	last, newest uint64 // sent, and acknowledged
	lastAt       time.Duration
	// spare are the contents of acknowledged packets, so that a feed needs only as
	// many as it has in flight.
	spare *contents
	// lag is the smoothed time to an ack, with both games' frames.
	lag time.Duration
}

// remoteCopy is a client's copy of an object. Its numbers are ticks, or 0 for none.
type remoteCopy struct {
	held bool
	// Acks of ticks before first are of an earlier object or an earlier showing.
	first, sent, acknowledged uint64
	// touched follows the client's last attempt to change the object.
	touched uint64
	sentAt  time.Duration
}

// removal is an object that the client must drop, and has not acknowledged dropping.
type removal struct {
	// proven is false for an object that is hidden or unknown, not destroyed.
	proven bool
	proof  uint64
	// first and sent are the ticks that first and last carried it, or 0.
	first, sent uint64
	sentAt      time.Duration
}

type sentPacket struct {
	// number is 0 once the packet is acknowledged.
	number, tick uint64
	at           time.Duration
	*contents
}

// contents are the objects that a packet carries, and those that it removes.
type contents struct {
	indexes []uint16
	removed []ID
	// next links the spare ones.
	next *contents
}

func newFeed(h *host, client netcode.UID) *feed {
	return &feed{
		host: h, client: client, removals: map[ID]removal{},
		lastAt: -heartbeat, lag: h.world.net.RTT(client) + 50*time.Millisecond,
	}
}

func (f *feed) copyOf(o *object) *remoteCopy {
	for len(f.copies) <= o.index {
		f.copies = append(f.copies, remoteCopy{})
	}
	return &f.copies[o.index]
}

// assume notes an object that the client has from an earlier host.
func (f *feed) assume(id ID) {
	w := f.host.world
	if o := w.objects.byID[id]; o != nil {
		f.hold(o)
	} else {
		proof, proven := w.proofs.byID[id]
		f.removals[id] = removal{proof: proof, proven: proven}
	}
}

// hold reports whether the client may be sent o, and if so counts it.
func (f *feed) hold(o *object) bool {
	c := f.copyOf(o)
	if !c.held {
		if f.removals[o.id].sent == f.host.tick {
			return false // the packets of one tick arrive in any order
		}
		delete(f.removals, o.id)
		if f.held+len(f.removals) >= maxObjects {
			return false
		}
		c.held = true
		f.held++
	}
	return true
}

// withdraw takes o out of the client's world.
func (f *feed) withdraw(o *object, r removal) {
	c := f.copyOf(o)
	if c.held {
		f.held--
		f.removals[o.id] = r
	} else if _, hiding := f.removals[o.id]; hiding && r.proven {
		f.removals[o.id] = r
	}
	*c = remoteCopy{}
}

func (f *feed) receiveAck(r *bitpack.Reader) error {
	newest, applied := r.ReadUvarint(), ^r.ReadUvarint()
	if err := r.Finish(); err != nil {
		return err
	}
	if newest > f.last {
		return fmt.Errorf("an ack of packet %d, when %d have been sent", newest, f.last)
	}
	f.newest = max(f.newest, newest)
	if p := &f.packets[newest%window]; p.number == newest && newest != 0 {
		f.lag += (min(f.host.world.local()-p.at, time.Second) - f.lag) / 8
	}
	for ; applied != 0; applied &= applied - 1 {
		number := newest - uint64(bits.TrailingZeros64(applied))
		if p := &f.packets[number%window]; p.number == number && number != 0 {
			f.acknowledge(p)
		}
	}
	return nil
}

func (f *feed) acknowledge(p *sentPacket) {
	p.number = 0
	for _, i := range p.indexes {
		if c := &f.copies[i]; c.first != 0 && c.first <= p.tick {
			c.acknowledged = max(c.acknowledged, p.tick)
		}
	}
	for _, id := range p.removed {
		if r := f.removals[id]; r.first != 0 && r.first <= p.tick {
			delete(f.removals, id)
		}
	}
	f.recycle(p)
}

func (f *feed) recycle(p *sentPacket) {
	if c := p.contents; c != nil {
		*c = contents{indexes: c.indexes[:0], removed: c.removed[:0], next: f.spare}
		f.spare, p.contents = c, nil
	}
}

func (f *feed) takeContents() *contents {
	c := f.spare
	if c == nil {
		return &contents{indexes: make([]uint16, 0, usualRecords)}
	}
	f.spare = c.next
	return c
}
