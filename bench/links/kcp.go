package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/xtaci/kcp-go/v5"
)

// kcpSettings are what fast mode leaves open.
type kcpSettings struct {
	// window, in packets, is all that holds the sender back in fast mode.
	window    int
	ackAtOnce bool
	// fitsPath: the window is small enough not to overfill the queue.
	fitsPath bool
	// megabits a second, if any, is the pace at which the payload is written.
	megabits int
	// data and parity are the shards of forward error correction, if any.
	data, parity int
}

// pathWindow is the packets that the path and its queue hold.
const pathWindow = 340

// The settings worth trying for each workload.
var (
	kcpForMessages = []kcpSettings{
		{window: 256},
		{window: 256, ackAtOnce: true},
		{window: 256, data: 1, parity: 1},
		{window: 256, data: 1, parity: 2},
	}
	kcpForTransfers = []kcpSettings{
		{window: 192, ackAtOnce: true, fitsPath: true},
		{window: pathWindow, ackAtOnce: true, fitsPath: true},
		{window: 512, ackAtOnce: true},
		{window: 1024},
		{window: 1024, ackAtOnce: true},
		{window: 2048, ackAtOnce: true},
		{window: 4096, ackAtOnce: true},
		{window: 2048, ackAtOnce: true, megabits: 17},
		{window: 2048, ackAtOnce: true, megabits: 19},
		{window: 2048, ackAtOnce: true, megabits: 21},
		{window: 256, data: 10, parity: 3},
		{window: 512, data: 10, parity: 3},
	}
)

// kcpGo sorts settings into contestants, and leaves out those that get none. Only
// plain fast mode sets a goal: pacing needs to be told the path's rate, and error
// correction is another protocol on top.
func kcpGo(all []kcpSettings) []contestant {
	fast, fitting := contestant{name: "kcp-go", setsGoal: true}, contestant{name: "kcp-go, a window that fits the path", setsGoal: true}
	paced, correcting := contestant{name: "kcp-go, told the rate"}, contestant{name: "kcp-go with FEC"}
	for _, s := range all {
		c := &fast
		switch {
		case s.megabits > 0:
			c = &paced
		case s.parity > 0:
			c = &correcting
		case s.fitsPath:
			c = &fitting
		}
		c.arrangements = append(c.arrangements, s.arrangement())
	}
	return slices.DeleteFunc([]contestant{fast, fitting, paced, correcting}, func(c contestant) bool { return len(c.arrangements) == 0 })
}

func (s kcpSettings) arrangement() arrangement {
	name := fmt.Sprint("window ", s.window)
	if s.ackAtOnce {
		name += ", acks at once"
	}
	if s.megabits > 0 {
		name += fmt.Sprintf(", paced at %d Mbit/s", s.megabits)
	}
	if s.parity > 0 {
		name += fmt.Sprintf(", %d+%d shards", s.data, s.parity)
	}
	return arrangement{name, s.connect}
}

func (s kcpSettings) connect(p *path) (io.Writer, io.Reader, error) {
	scheduleKCP(p)
	near, far, err := p.sockets()
	if err != nil {
		return nil, nil, err
	}
	from, err := kcp.NewConn3(1, far.LocalAddr(), nil, s.data, s.parity, near)
	if err != nil {
		return nil, nil, err
	}
	to, err := kcp.NewConn3(1, near.LocalAddr(), nil, s.data, s.parity, far)
	if err != nil {
		return nil, nil, err
	}
	for _, session := range []*kcp.UDPSession{from, to} {
		session.SetNoDelay(1, 10, 2, 1) // Fast mode, as KCP's manual gives it.
		session.SetWindowSize(s.window, 2*s.window)
		session.SetACKNoDelay(s.ackAtOnce)
		if !session.SetMtu(peersDatagram) {
			return nil, nil, errors.New("kcp-go refuses the datagram size")
		}
		p.atEnd(func() { session.Close() })
	}
	if s.megabits > 0 {
		return pacedWriter{from, s.megabits}, to, nil
	}
	return from, to, nil
}

// scheduleKCP gives kcp-go a scheduler that works in virtual time. Its own spins
// through the last 5 ms before a resend, which would stop the clock, so this one
// pauses in each turn. That also makes kcp-go flush every 5 ms, not every 10.
func scheduleKCP(p *path) {
	scheduler := kcp.NewTimedSched(1)
	kcp.SystemTimedSched = scheduler
	var pause func()
	pause = func() {
		time.Sleep(time.Millisecond)
		if p.ctx.Err() == nil {
			scheduler.Put(pause, time.Now())
		}
	}
	scheduler.Put(pause, time.Now())
	p.atEnd(scheduler.Close)
}

// pacedWriter stands in for congestion control, by knowing the path's rate. The
// limiter in kcp-go would let the first second's worth through at once.
type pacedWriter struct {
	to       io.Writer
	megabits int
}

func (w pacedWriter) Write(data []byte) (written int, err error) {
	for segment := range slices.Chunk(data, peersDatagram-kcp.IKCP_OVERHEAD) {
		n, err := w.to.Write(segment)
		if written += n; err != nil {
			return written, err
		}
		time.Sleep(time.Duration(8*n) * time.Microsecond / time.Duration(w.megabits))
	}
	return written, nil
}
