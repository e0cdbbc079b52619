package replica

import (
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// object is what all kinds of object have in common.
type object struct {
	id    ID
	kind  kind
	owner netcode.UID
	// index is the object's place in the table.
	index int
	// state is a *state[T] of the object's kind.
	state any
	// seals are those of the object's latest hosts, newest first.
	seals [3]uint64

	// On the host: the ticks that first carry the latest change of anything, of
	// the owner, and of each field.
	changed, ownerChanged uint64
	fieldChanged          []uint64

	// On a client: its changes that the host has not confirmed, oldest first, and
	// the packet of the latest record.
	pending []change
	heard   uint64
}

func (o *object) fieldsChangedAfter(tick uint64) (set fieldSet) {
	for i, changed := range o.fieldChanged {
		if changed > tick {
			set |= 1 << i
		}
	}
	return set
}

// table holds the objects. Each keeps its index for life, so that a host can track
// clients in slices, and a loop survives spawns and destructions.
type table struct {
	slots []*object // nil where free
	free  []int
	byID  map[ID]*object
}

func (t *table) add(o *object) {
	if n := len(t.free); n > 0 {
		o.index, t.free = t.free[n-1], t.free[:n-1]
	} else {
		o.index, t.slots = len(t.slots), append(t.slots, nil)
	}
	t.slots[o.index], t.byID[o.id] = o, o
}

func (t *table) remove(o *object) {
	t.slots[o.index] = nil
	t.free = append(t.free, o.index)
	delete(t.byID, o.id)
}

func (t *table) all(yield func(*object) bool) {
	for i := range len(t.slots) {
		if o := t.slots[i]; o != nil && !yield(o) {
			return
		}
	}
}
