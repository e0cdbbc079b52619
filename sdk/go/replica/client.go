package replica

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// client is a world's side of its link to one host.
type client struct {
	world     *World
	connected bool

	// newest is the highest packet applied, and bit i of applied is set if packet
	// newest-i was. tickStart is the first packet of the newest tick.
	newest, applied, tickStart uint64
	unacknowledged             int

	// changes counts those sent, and pending those that objects still hold.
	changes uint64
	pending int
}

// change is a Set or an input that has been sent.
type change struct {
	number  uint64
	message []byte
}

// header is what a state packet says of all its records.
type header struct {
	number uint64
	at     time.Duration
	// changes is how many of this client's the records include.
	changes uint64
}

// connect says hello, which starts the host's packets.
func (c *client) connect() {
	w := c.world
	c.connected = true
	// An ID takes up to 10 bytes, and a proof 8.
	out := bitpack.NewWriter(make([]byte, 16+10*len(w.objects.byID)+18*len(w.proofs.order)))
	writeType(out, msgHello)
	out.WriteBits(hash64(w.schema), 64)
	var ids idRun
	out.WriteInt(int64(len(w.proofs.order)), 0, maxProofs)
	for _, p := range w.proofs.order {
		ids.write(out, p.id)
		out.WriteBits(w.proofs.byID[p.id], 64)
	}
	out.WriteInt(int64(len(w.objects.byID)), 0, maxObjects)
	for o := range w.objects.all {
		ids.write(out, o.id)
	}
	// A new link refuses only if it has ended, and then the next one says hello.
	_ = w.send(netcode.ServerClientID, netcode.ReliableSequenced, out)
}

func (c *client) receive(message uint64, r *bitpack.Reader) error {
	switch message {
	case msgState:
		return c.receiveState(r)
	case msgSeals:
		return c.receiveSeals(r)
	case msgMismatch:
		return ErrMismatch
	default:
		return errUnexpected
	}
}

func (c *client) receiveState(r *bitpack.Reader) error {
	w := c.world
	number, place := r.ReadUvarint(), r.ReadBits(8)
	micros, changes := r.ReadUvarint(), r.ReadUvarint()
	switch {
	case r.Err() != nil:
		return r.Err()
	case place >= number || micros > maxMicros || changes > c.changes:
		return fmt.Errorf("impossible header: packet %d, place %d, time %d µs, %d of %d changes", number, place, micros, changes, c.changes)
	case number < c.tickStart:
		// It could undo a later tick. Within a tick, no two packets share an object.
		return nil
	}
	h := header{number: number, at: time.Duration(micros) * time.Microsecond, changes: changes}
	c.tickStart = number - place
	w.clock.observe(h.at, w.net.RTT(netcode.ServerClientID), w.local())

	var ids idRun
	for record := r.ReadBits(recordBits); record != recordEnd; record = r.ReadBits(recordBits) {
		id := ids.read(r)
		if err := c.applyRecord(r, record, id, h); err != nil {
			return fmt.Errorf("object %d: %w", id, err)
		}
	}
	if err := r.Finish(); err != nil {
		return err
	}
	if number > c.newest {
		c.newest, c.applied = number, c.applied<<(number-c.newest)
	}
	c.applied |= 1 << (c.newest - number)
	if c.unacknowledged++; c.unacknowledged >= ackEvery {
		c.acknowledge()
	}
	return nil
}

func (c *client) applyRecord(r *bitpack.Reader, record uint64, id ID, h header) error {
	w := c.world
	o := w.objects.byID[id]
	switch {
	case r.Err() != nil:
	case o != nil && o.heard == h.number:
		// Each record replays the pending changes, so repeats could stall the game.
		return errRepeated
	case record == recordWhole:
		return c.applyWhole(r, id, o, h)
	case record == recordRemove:
		if r.ReadBool() {
			if proof := r.ReadBits(64); r.Err() == nil {
				w.proofs.add(id, proof, w.local())
			}
		}
		if o != nil && r.Err() == nil {
			c.remove(o)
		}
	case o == nil:
		r.Fail(ErrNotFound)
	default:
		owner := o.owner
		if r.ReadBool() {
			owner = netcode.UID(r.ReadUvarint())
		}
		if o.kind.readDelta(r, o); r.Err() == nil {
			c.confirm(o, owner, h)
		}
	}
	return r.Err()
}

func (c *client) applyWhole(r *bitpack.Reader, id ID, old *object, h header) error {
	w := c.world
	seal, owner, number := r.ReadBits(64), netcode.UID(r.ReadUvarint()), int(r.ReadInt(0, maxKinds-1))
	switch {
	case r.Err() != nil:
		return r.Err()
	case id == 0 || number >= len(w.kinds):
		return fmt.Errorf("its ID is 0, or its kind %d is not registered", number)
	case old == nil && len(w.objects.byID) == maxObjects:
		return ErrFull
	}
	o := w.kinds[number].readWhole(r, id, old)
	if r.Err() != nil {
		return r.Err()
	}
	o.seal(seal)
	c.confirm(o, owner, h)
	if o != old {
		if old != nil {
			c.remove(old)
		}
		w.objects.add(o)
		o.kind.added(o)
	}
	return nil
}

// confirm follows the arrival of the host's value of o.
func (c *client) confirm(o *object, owner netcode.UID, h header) {
	o.owner, o.heard = owner, h.number
	c.pending -= len(o.pending)
	o.pending = slices.DeleteFunc(o.pending, func(p change) bool { return p.number <= h.changes || owner != c.world.self })
	c.pending += len(o.pending)
	o.kind.reconcile(o)
	o.kind.remember(o, h.at)
}

func (c *client) remove(o *object) {
	c.pending -= len(o.pending)
	c.world.remove(o)
}

func (c *client) acknowledge() {
	if c.unacknowledged == 0 || !c.connected {
		return
	}
	c.unacknowledged = 0
	out := c.world.out.begin(msgAck)
	out.WriteUvarint(c.newest)
	out.WriteUvarint(^c.applied) // short while nothing is lost
	// A refusal is as good as a loss.
	_ = c.world.send(netcode.ServerClientID, netcode.Unreliable, out)
}

func (c *client) beginChange(o *object, op int) *bitpack.Writer {
	out := c.world.out.begin(msgChange)
	out.WriteUvarint(uint64(o.id))
	out.WriteInt(int64(op), 0, maxInputs)
	return out
}

// sendChange sends a change, and keeps it until the host confirms it.
func (c *client) sendChange(o *object, out *bitpack.Writer) error {
	switch {
	case !c.connected:
		return fmt.Errorf("there is no host just now: %w", netcode.ErrUnknownClient)
	case c.pending == maxPending:
		return fmt.Errorf("the host has yet to confirm %d changes: %w", maxPending, netcode.ErrBacklog)
	}
	if err := c.world.send(netcode.ServerClientID, netcode.ReliableSequenced, out); err != nil {
		return err
	}
	message, _ := out.Finish()
	c.changes++
	c.pending++
	o.pending = append(o.pending, change{c.changes, bytes.Clone(message)})
	return nil
}
