package replica

import (
	"errors"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
)

// A message's first byte is wireVersion<<4 | its type. See docs/replica.md.
const wireVersion = 1

const (
	msgHello    = iota // client, reliable: its kinds, its objects and its proofs
	msgMismatch        // host, reliable: the answer to a hello of other kinds
	msgState           // host, unreliable: records
	msgAck             // client, unreliable
	msgChange          // client, reliable: a Set or an input
	msgSeals           // new host, reliable: its seals of what a hello listed
	msgSealed          // client, reliable: the answer to those
)

// A record starts with its type, in recordBits.
const (
	recordEnd = iota
	recordWhole
	recordDelta
	recordRemove

	recordBits = 2
)

// opSet is the change that Kind.Set makes. A kind's inputs follow it.
const opSet = 0

var (
	errUnexpected = errors.New("a message of that type is not expected now")
	errRepeated   = errors.New("it is in the packet twice")
)

// encoder is a Writer with a packet's worth of buffer.
type encoder struct {
	bitpack.Writer
	buf [maxPacket]byte
}

func (e *encoder) begin(message uint64) *bitpack.Writer {
	e.Reset(e.buf[:])
	writeType(&e.Writer, message)
	return &e.Writer
}

func writeType(w *bitpack.Writer, message uint64) { w.WriteBits(wireVersion<<4|message, 8) }

// idRun codes each ID of a list as its distance from the one before.
type idRun struct{ last ID }

func (run *idRun) write(w *bitpack.Writer, id ID) {
	w.WriteVarint(int64(id - run.last))
	run.last = id
}

func (run *idRun) read(r *bitpack.Reader) ID {
	run.last += ID(r.ReadVarint())
	return run.last
}
