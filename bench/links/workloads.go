package main

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	transferSize = 5_000_000
	messageSize  = 100
	rate         = 60
	// messageCount, a minute's worth, leaves 36 messages beyond the p99.
	messageCount = 3600
	// patience is several times what the slowest contestant needs.
	patience = 10 * time.Minute
)

// A workload sends pieces on a schedule, and is judged by their p99 delay. With one
// piece, that is the time of the transfer.
type workload struct {
	title        string
	pieces, size int
	// unit is that in which times are shown.
	unit     time.Duration
	decimals int
	// maxWire is the goal for Roomrelay's wire bytes, if there is one.
	maxWire float64
	kcp     []kcpSettings
}

var workloads = []workload{
	{title: "p99 delay at 60 Hz, ms", pieces: messageCount, size: messageSize, unit: time.Millisecond, kcp: kcpForMessages},
	{title: "time for 5 MB, s", pieces: 1, size: transferSize, unit: time.Second, decimals: 2, maxWire: 1.3, kcp: kcpForTransfers},
}

type result struct {
	delay time.Duration
	// wire is the bytes on the wire, both ways, for each byte of payload.
	wire float64
}

// measure runs the workload once, on a path of its own.
func (w workload) measure(a arrangement, loss float64, seed uint64) (result, error) {
	p := newPath(seed)
	defer p.close()
	from, to, err := a.connect(p)
	if err != nil {
		return result{}, err
	}
	// One message gives each contestant an RTT.
	if _, err := (workload{pieces: 1, size: messageSize}).deliver(from, to); err != nil {
		return result{}, err
	}
	// The seed sets the phase of the clock, by which some timers go.
	const cycle = 2 * time.Second
	phase := time.Duration(rand.New(rand.NewPCG(seed, 0)).Int64N(int64(cycle)))
	time.Sleep(time.Until(time.Now().Truncate(cycle).Add(2*cycle + phase)))

	p.setLoss(loss)
	p.wire.Store(0)
	delays, err := w.deliver(from, to)
	if err != nil {
		return result{}, err
	}
	// What is sent before the sender can know that all has arrived counts too.
	time.Sleep(roundTrip)
	if p.sender.Stats().Lost == 0 {
		return result{}, errors.New("the path lost nothing")
	}
	return result{delays[len(delays)*99/100], float64(p.wire.Load()) / float64(w.pieces*w.size)}, nil
}

// deliver checks every byte, and returns how long after its scheduled time each
// piece had arrived, the least first.
func (w workload) deliver(from io.Writer, to io.Reader) ([]time.Duration, error) {
	payload := make([]byte, w.pieces*w.size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(payload) // It never fails.
	began := time.Now()
	due := func(piece int) time.Time { return began.Add(time.Duration(piece) * time.Second / rate) }

	done := make(chan error, 2)
	go func() {
		var err error
		for i := 0; i < w.pieces && err == nil; i++ {
			time.Sleep(time.Until(due(i)))
			_, err = from.Write(payload[i*w.size:][:w.size])
		}
		done <- err
	}()
	got, delays := make([]byte, len(payload)), make([]time.Duration, w.pieces)
	go func() {
		var err error
		for i := 0; i < w.pieces && err == nil; i++ {
			_, err = io.ReadFull(to, got[i*w.size:][:w.size])
			delays[i] = time.Since(due(i))
		}
		done <- err
	}()
	for range 2 {
		select {
		case err := <-done:
			if err != nil {
				return nil, err
			}
		case <-time.After(patience):
			return nil, errors.New("the payload did not arrive")
		}
	}
	if !bytes.Equal(got, payload) {
		return nil, errors.New("the payload arrived changed")
	}
	slices.Sort(delays)
	return delays, nil
}
