package replica

import (
	"cmp"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// packer cuts one client's tick into packets, each of which stands alone.
type packer struct {
	*feed
	local, now time.Duration
	// overdue is the local time before which an unacknowledged record counts as lost.
	overdue time.Duration
	// place counts the tick's finished packets, up to budget.
	place, budget uint64
	// packet is the one being written, if any.
	packet *sentPacket
	ids    idRun
}

func (f *feed) sendTick(local, now time.Duration) {
	p := packer{feed: f, local: local, now: now, overdue: local - f.lag*3/2 - time.Millisecond}
	p.budget = min(uint64(f.host.world.options.packetsPerTick), window-min(f.last-f.newest, window))
	quiet := local-f.lastAt >= heartbeat
	if quiet {
		p.budget = max(p.budget, 1)
		p.open()
	}
	if p.packRemovals() {
		p.packObjects()
	}
	p.flush()
}

// packRemovals reports whether the budget held them all.
func (p *packer) packRemovals() bool {
	for id, r := range p.removals {
		if r.first != 0 && r.sentAt > p.overdue || r.proven && p.host.withholds(id) {
			continue
		}
		fits := p.pack(recordRemove, id, func(out *bitpack.Writer) {
			if out.WriteBool(r.proven); r.proven {
				out.WriteBits(r.proof, 64)
			}
		})
		if !fits {
			return false
		}
		r.first, r.sent, r.sentAt = cmp.Or(r.first, p.host.tick), p.host.tick, p.local
		p.removals[id] = r
		p.packet.removed = append(p.packet.removed, id)
	}
	return true
}

// packObjects goes once round the table, from where it last had to stop, so that
// busy objects starve no others.
func (p *packer) packObjects() {
	w := p.host.world
	slots, visible := w.objects.slots, w.options.Visible
	for n := range slots {
		i := p.cursor + n
		if i >= len(slots) {
			i -= len(slots)
		}
		o := slots[i]
		if o == nil {
			continue
		}
		if visible != nil && o.owner != p.client && !visible(p.client, o.id) {
			if p.copyOf(o).held {
				p.withdraw(o, removal{})
			}
			continue
		}
		c := p.copyOf(o)
		changed := max(o.changed, c.touched)
		if changed <= c.acknowledged || changed <= c.sent && c.sentAt > p.overdue {
			continue
		}
		if !c.held && p.host.withholds(o.id) || !p.hold(o) {
			continue
		}
		if !p.packObject(o, c.acknowledged) {
			p.cursor = i
			return
		}
		c.first, c.sent, c.sentAt = cmp.Or(c.first, p.host.tick), p.host.tick, p.local
		p.packet.indexes = append(p.packet.indexes, uint16(i))
	}
}

// packObject writes all that has changed since a tick. That is right for a client
// at any tick from then on, whichever packets it has missed.
func (p *packer) packObject(o *object, since uint64) bool {
	if since == 0 {
		return p.pack(recordWhole, o.id, func(out *bitpack.Writer) {
			out.WriteBits(o.seals[0], 64)
			out.WriteUvarint(uint64(o.owner))
			o.kind.writeWhole(out, o)
		})
	}
	return p.pack(recordDelta, o.id, func(out *bitpack.Writer) {
		if out.WriteBool(o.ownerChanged > since); o.ownerChanged > since {
			out.WriteUvarint(uint64(o.owner))
		}
		o.kind.writeDelta(out, o, o.fieldsChangedAfter(since))
	})
}

// pack adds a record to this packet or the next, and reports whether the budget
// allowed that.
func (p *packer) pack(record uint64, id ID, body func(*bitpack.Writer)) bool {
	out := &p.host.world.out.Writer
	for p.open() {
		mark := *out
		out.WriteBits(record, recordBits)
		p.ids.write(out, id)
		if body(out); out.Err() == nil && out.Len()+recordBits <= maxPacket*8 {
			return true
		}
		*out = mark
		p.flush()
	}
	return false
}

// open reports whether there is a packet to write to, and starts one if it may.
func (p *packer) open() bool {
	if p.packet != nil || p.place == p.budget {
		return p.packet != nil
	}
	p.last++
	p.packet, p.ids = &p.packets[p.last%window], idRun{}
	p.recycle(p.packet)
	*p.packet = sentPacket{number: p.last, tick: p.host.tick, at: p.local, contents: p.takeContents()}
	out := p.host.world.out.begin(msgState)
	out.WriteUvarint(p.last)
	out.WriteBits(p.place, 8)
	out.WriteUvarint(uint64(p.now.Microseconds()))
	out.WriteUvarint(p.changes)
	return true
}

func (p *packer) flush() {
	if p.packet == nil {
		return
	}
	w := p.host.world
	w.out.WriteBits(recordEnd, recordBits)
	// A refusal is as good as a loss, and a Disconnect follows it.
	_ = w.send(p.client, netcode.Unreliable, &w.out.Writer)
	p.packet, p.lastAt = nil, p.local
	p.place++
}
