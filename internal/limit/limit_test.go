package limit

import (
	"net/netip"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFloodOfKeysNeitherGrowsTheTableNorResetsACount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := NewRate[int](30, 100)
		for r.Take(0) == 0 {
			continue
		}
		for key := range 100_000 {
			r.Take(key)
		}
		if wait := r.Take(0); len(r.buckets) != 100 || wait != 4*time.Second {
			t.Errorf("the table has %d keys, and the first must wait %v", len(r.buckets), wait)
		}
		time.Sleep(2 * time.Minute)
		if wait := r.Take(-1); wait != 0 || len(r.buckets) != 1 {
			t.Errorf("later the table has %d keys, and a new one must wait %v", len(r.buckets), wait)
		}
	})
}

func TestOneSourceGetsAnEighthOfTheSlots(t *testing.T) {
	s, greedy := NewSlots(16), SourceOf(netip.MustParseAddr("192.0.2.1"))
	takeAll := func(source Source) (n int) {
		for s.Take(source) {
			n++
		}
		return n
	}
	if own, rest := takeAll(greedy), takeAll(Source{}); own != 2 || rest != 14 {
		t.Errorf("one source got %d slots, and loopback %d", own, rest)
	}
	if s.Free(greedy); takeAll(greedy) != 1 {
		t.Error("a freed slot cannot be taken again")
	}
}
