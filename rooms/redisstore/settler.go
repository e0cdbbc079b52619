package redisstore

import (
	"errors"
	"sync"
	"time"
)

const (
	// settleTime lets every relay notice a loss, which takes each up to half a
	// second, and write its rooms back.
	settleTime = 3 * time.Second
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
	s.noticed = time.Now()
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
	return time.Since(s.noticed) < settleTime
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
