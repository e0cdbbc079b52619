package transport

import (
	"encoding/binary"
	"math/bits"
)

const (
	// queueLimit is 100 ms of a 20 Mbit/s transfer, and far more of a game's
	// usual traffic than is worth delivering late. It is a power of two.
	queueLimit = 256 << 10
	// queueKept is the memory that an empty queue may keep: enough for one full
	// datagram, so that a peer that keeps up costs no allocation.
	queueKept = 2 << 10
	// lengthSize is the size of the length that precedes each datagram.
	lengthSize = 2
)

// A datagramQueue is a ring of bytes that grows as it is used, up to
// queueLimit, and then drops its oldest datagrams. The zero value is empty.
type datagramQueue struct {
	ring  []byte // its length is zero or a power of two
	start int
	used  int
}

func (q *datagramQueue) empty() bool { return q.used == 0 }

// push copies a datagram in, and returns how many it dropped to make room.
func (q *datagramQueue) push(datagram []byte) (dropped int) {
	size := lengthSize + len(datagram)
	for ; q.used+size > queueLimit; dropped++ {
		q.pop()
	}
	if need := q.used + size; need > len(q.ring) {
		q.resize(1 << bits.Len(uint(need-1)))
	}
	var length [lengthSize]byte
	binary.LittleEndian.PutUint16(length[:], uint16(len(datagram)))
	q.put(length[:])
	q.put(datagram)
	return dropped
}

// pop removes the oldest datagram. It comes in two parts, since it may wrap
// around the ring, and is valid until the next push.
func (q *datagramQueue) pop() (front, back []byte) {
	var length [lengthSize]byte
	front, back = q.take(lengthSize)
	copy(length[copy(length[:], front):], back)
	return q.take(int(binary.LittleEndian.Uint16(length[:])))
}

// shrink gives back the memory of a burst that has passed.
func (q *datagramQueue) shrink() {
	if q.empty() && len(q.ring) > queueKept {
		*q = datagramQueue{}
	}
}

func (q *datagramQueue) put(p []byte) {
	end := (q.start + q.used) & (len(q.ring) - 1)
	copy(q.ring, p[copy(q.ring[end:], p):])
	q.used += len(p)
}

func (q *datagramQueue) take(n int) (front, back []byte) {
	front = q.ring[q.start:min(q.start+n, len(q.ring))]
	back = q.ring[:n-len(front)]
	q.start = (q.start + n) & (len(q.ring) - 1)
	q.used -= n
	return front, back
}

func (q *datagramQueue) resize(size int) {
	front, back := q.take(q.used)
	*q = datagramQueue{ring: make([]byte, size)}
	q.put(front)
	q.put(back)
}
