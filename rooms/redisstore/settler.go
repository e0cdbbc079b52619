package redisstore

import (
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	// settleTime lets every relay notice a loss, which takes each up to half a
	// second, and write its rooms back.
	settleTime = 3 * time.Second
	// settleTrips is added for a slow server: a write-back takes up to ten round
	// trips, with the handshakes of new connections.
	settleTrips = 12
	// maxRoundTrip is the slowest server to which a room can be written back at all.
	maxRoundTrip = time.Second
	// aftermath is how long write-backs are put down to the last loss: two rounds
	// of a relay's checks after settling, in case the first one fails.
	aftermath = settleTime + 10*time.Second
)

var errSettling = errors.New("data may have been lost, and the relays are writing their rooms back: retry in a moment")

// settler knows when data was last lost, and tells those who watch.
type settler struct {
	mu       sync.Mutex
	noticed  time.Time // zero before the first loss
	watchers map[chan<- struct{}]struct{}
	// trips are the latest round trips. The least counts, so that a hiccup or a
	// handshake does not.
	trips [3]time.Duration
	// slowest is the longest that the round trip has been while settling.
	slowest time.Duration
}

func newSettler() *settler { return &settler{watchers: map[chan<- struct{}]struct{}{}} }

// noteLoss starts to settle.
func (s *settler) noteLoss() { s.noteLossSince(time.Now()) }

// noteLossSince reports that something has gone that was there at the given
// time. It starts to settle, unless a loss noticed since then explains it.
func (s *settler) noteLossSince(intact time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.noticed.After(intact) {
		return
	}
	s.noticed, s.slowest = time.Now(), slices.Min(s.trips[:])
	for watcher := range s.watchers {
		select {
		case watcher <- struct{}{}:
		default:
		}
	}
}

// noteWriteBack reports that a room had to be restored.
func (s *settler) noteWriteBack() { s.noteLossSince(time.Now().Add(-aftermath)) }

func (s *settler) settling() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settlingLocked()
}

func (s *settler) settlingLocked() bool {
	return time.Since(s.noticed) < settleTime+settleTrips*s.slowest
}

// noteRoundTrip reports how long the server took to answer one command.
func (s *settler) noteRoundTrip(took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	copy(s.trips[1:], s.trips[:])
	if s.trips[0] = min(took, maxRoundTrip); s.settlingLocked() {
		s.slowest = max(s.slowest, slices.Min(s.trips[:]))
	}
}

// watch returns a channel that signals losses until stop is called.
func (s *settler) watch() (losses <-chan struct{}, stop func()) {
	watcher := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers[watcher] = struct{}{}
	return watcher, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, watcher)
	}
}

// settlingFlag is a script's argument that says whether the store is settling.
// go-redis marshals it as it writes the command, so that it reflects what the
// handshake of that very connection has revealed.
type settlingFlag struct{ settler *settler }

func (f settlingFlag) MarshalBinary() ([]byte, error) {
	if f.settler.settling() {
		return []byte("1"), nil
	}
	return []byte("0"), nil
}
