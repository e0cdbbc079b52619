package replica

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// idBits is the width of a host's count of spawns. Above it stands the host's
// former UID, which no other host has had.
const idBits = 40

// host is the role of the world that has the last word.
type host struct {
	world  *World
	began  time.Duration
	secret [16]byte
	// This host's own spawns are those after baseID, up to lastID.
	baseID, lastID ID
	// tick is the number of the next tick, from 1.
	tick uint64
	// feeds has a feed for each client that has said hello.
	feeds      []*feed
	succession succession
}

// firstBaseID is for a peer that hosts before it has taken an event. With others in
// the room, it may have become the host on its way in, and does not know its former
// UID. It then starts at random in the upper half, which no UID reaches.
func firstBaseID(room netcode.Room) ID {
	if len(room.Members) <= 1 {
		return 0
	}
	var b [8]byte
	rand.Read(b[:])
	return ID(1<<63 | binary.LittleEndian.Uint64(b[:])>>2)
}

func newHost(w *World, baseID ID) *host {
	h := &host{world: w, began: w.local(), baseID: baseID, lastID: baseID, tick: 1}
	rand.Read(h.secret[:])
	w.clock.set = true
	return h
}

func (h *host) newID() ID {
	// Only a hostile predecessor leaves objects in this host's range.
	for h.lastID++; h.world.objects.byID[h.lastID] != nil; {
		h.lastID++
	}
	return h.lastID
}

// inherit takes over the objects of the last host.
func (h *host) inherit(lastHost netcode.PID) {
	w := h.world
	h.succession = newSuccession(w.net.Room(), lastHost, h.began)
	for o := range w.objects.all {
		h.adopt(o)
	}
	for o := range w.objects.all {
		if err := o.kind.check(o); err != nil {
			h.destroy(o)
			w.report(netcode.ServerClientID, fmt.Errorf("the last host left object %d, which cannot be sent: %w", o.id, err))
		}
	}
}

func (h *host) sealOf(id ID) uint64 { return sealOf(proofOf(&h.secret, id), id) }

func (h *host) adopt(o *object) {
	o.seal(h.sealOf(o.id))
	o.changed, o.ownerChanged = h.tick, 0
	clear(o.fieldChanged)
}

func (h *host) destroy(o *object) {
	w := h.world
	proof := proofOf(&h.secret, o.id)
	w.proofs.add(o.id, proof, w.local())
	for _, f := range h.feeds {
		f.withdraw(o, removal{proof: proof, proven: true})
	}
	w.remove(o)
}

func (h *host) disconnect(client netcode.UID) {
	h.succession.excuse(client)
	h.feeds = slices.DeleteFunc(h.feeds, func(f *feed) bool { return f.client == client })
}

func (h *host) sendTick() {
	w := h.world
	local := w.local()
	now := min(max(w.clock.at(local), 0), maxMicros*time.Microsecond)
	if local >= h.succession.deadline {
		h.succession.awaited = nil
	}
	for o := range w.objects.all {
		if o.changed == h.tick {
			o.kind.remember(o, now)
		}
	}
	for _, f := range h.feeds {
		f.sendTick(local, now)
	}
	h.tick++
}

// receive trusts from, which the relay stamps. No message names its sender.
func (h *host) receive(from netcode.UID, message uint64, r *bitpack.Reader) error {
	i := slices.IndexFunc(h.feeds, func(f *feed) bool { return f.client == from })
	switch {
	case i < 0 && message == msgHello && from != netcode.ServerClientID:
		return h.receiveHello(from, r)
	case i >= 0 && message == msgAck:
		return h.feeds[i].receiveAck(r)
	case i >= 0 && message == msgChange:
		return h.receiveChange(h.feeds[i], r)
	case i >= 0 && message == msgSealed:
		h.succession.excuse(from)
		return r.Finish()
	default:
		return errUnexpected
	}
}

func (h *host) receiveHello(from netcode.UID, r *bitpack.Reader) error {
	w := h.world
	if schema := r.ReadBits(64); r.Err() == nil && schema != hash64(w.schema) {
		h.turnAway(from)
		return ErrMismatch
	}
	// A bad hello can be sent again and again, so it must cost no more than its size.
	var ids idRun
	var claims []claim
	for n := r.ReadInt(0, maxProofs); n > 0 && r.Err() == nil; n-- {
		claims = append(claims, claim{ids.read(r), r.ReadBits(64)})
	}
	var held []ID
	for n := r.ReadInt(0, maxObjects); n > 0 && r.Err() == nil; n-- {
		held = append(held, ids.read(r))
	}
	if err := r.Finish(); err != nil {
		return err
	}
	for _, c := range claims {
		h.heed(from, c)
	}
	f := newFeed(h, from)
	for _, id := range held {
		f.assume(id)
	}
	h.feeds = append(h.feeds, f)
	h.sendSeals(from, held)
	return nil
}

// claim is a client's word that an earlier host has destroyed an object.
type claim struct {
	id    ID
	proof uint64
}

func (h *host) heed(from netcode.UID, c claim) {
	w := h.world
	o := w.objects.byID[c.id]
	if o == nil || w.local()-h.began >= proofAge {
		return
	}
	if slices.Contains(o.seals[:], sealOf(c.proof, c.id)) || from == h.succession.predecessor && h.inherited(c.id) {
		// Clients that have not heard this host yet know the older seal only.
		w.proofs.add(c.id, c.proof, w.local())
		h.destroy(o)
	}
}

// turnAway answers a hello, or the client would wait for ever and not know why.
func (h *host) turnAway(client netcode.UID) {
	h.succession.excuse(client)
	if client != netcode.ServerClientID {
		_ = h.world.send(client, netcode.Reliable, h.world.out.begin(msgMismatch))
	}
}

func (h *host) receiveChange(f *feed, r *bitpack.Reader) error {
	f.changes++
	id := ID(r.ReadUvarint())
	o := h.world.objects.byID[id]
	if o == nil || r.Err() != nil {
		// An honest change can cross the object's destruction.
		return r.Err()
	}
	// Whatever comes of it, the client needs a record to end its prediction.
	f.copyOf(o).touched = h.tick
	err := ErrNotOwner
	if o.owner == f.client {
		err = o.kind.accept(r, o)
	}
	if err != nil {
		return fmt.Errorf("change object %d: %w", id, err)
	}
	return nil
}
