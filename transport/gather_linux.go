package transport

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// rateWindow is long enough that a few hosts' ticks do not look like load, and
	// short enough that gathering ends soon after the load does.
	rateWindow = 20 * time.Millisecond
	// worthGathering is the least that a pause must be expected to collect. A
	// pause costs about as much as being woken once.
	worthGathering = 2
)

// A gatherer decides when a socket is busy enough to pause before it waits, so
// that one wake-up serves many datagrams. The zero value never pauses.
type gatherer struct {
	pause time.Duration

	windowStart time.Time
	arrivals    int
	busy        bool
}

// note counts datagrams that were read at the given time.
func (g *gatherer) note(arrivals int, now time.Time) {
	if elapsed := now.Sub(g.windowStart); elapsed >= rateWindow {
		g.busy = time.Duration(g.arrivals)*g.pause/worthGathering >= elapsed
		g.windowStart, g.arrivals = now, 0
	}
	g.arrivals += arrivals
}

// sleepInPlace keeps the thread and its scheduler slot. With time.Sleep, or a call
// that the scheduler knows of, the poller would still wake for every datagram.
// A signal, as when the runtime needs the slot, ends it early.
func sleepInPlace(d time.Duration) {
	duration := unix.NsecToTimespec(int64(d))
	_, _, _ = unix.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&duration)), 0, 0)
}
