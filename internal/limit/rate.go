// Package limit bounds what one source may ask of a relay, in bounded memory.
package limit

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"
)

const (
	// sharedBuckets take the keys that find the table full. Sharing is harsh on
	// them, but evicting would let a flood of addresses reset a guesser's count.
	sharedBuckets = 1024
	// sweepInterval spaces the scans of a full table.
	sweepInterval = time.Second
)

// Rate allows each key a number of uses in any minute, half of them at once. It
// is safe for concurrent use.
type Rate[Key comparable] struct {
	// Each use puts a key's bucket one interval further behind.
	interval, burst time.Duration
	maxKeys         int
	seed            maphash.Seed

	mu sync.Mutex
	// A bucket is the time at which it will be as good as new.
	buckets map[Key]time.Time
	shared  [sharedBuckets]time.Time
	swept   time.Time
}

// NewRate returns a rate that keeps up to maxKeys keys apart.
func NewRate[Key comparable](perMinute, maxKeys int) *Rate[Key] {
	atOnce := (perMinute + 1) / 2
	interval := time.Minute / time.Duration(max(perMinute-atOnce, 1))
	return &Rate[Key]{
		interval: interval, burst: time.Duration(atOnce) * interval,
		maxKeys: maxKeys, seed: maphash.MakeSeed(), buckets: map[Key]time.Time{},
	}
}

// Take counts one use and returns 0, or returns how long the key must wait.
func (r *Rate[Key]) Take(key Key) time.Duration { return r.Check(key, true) }

// Check is Take, but counts the use only if asked to.
func (r *Rate[Key]) Check(key Key, count bool) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	shared := &r.shared[maphash.Comparable(r.seed, key)%sharedBuckets]
	bucket, own := r.buckets[key]
	if !own {
		bucket, own = *shared, r.hasRoomLocked(now)
	}
	owed := max(bucket.Sub(now), 0) + r.interval
	switch {
	case owed > r.burst:
		return owed - r.burst
	case count && own:
		r.buckets[key] = now.Add(owed)
	case count:
		*shared = now.Add(owed)
	}
	return 0
}

func (r *Rate[Key]) hasRoomLocked(now time.Time) bool {
	if len(r.buckets) >= r.maxKeys && now.Sub(r.swept) >= sweepInterval {
		r.swept = now
		maps.DeleteFunc(r.buckets, func(_ Key, bucket time.Time) bool { return bucket.Before(now) })
	}
	return len(r.buckets) < r.maxKeys
}
