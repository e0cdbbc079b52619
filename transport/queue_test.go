package transport

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestQueueKeepsTheNewestDatagramsThatFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var q datagramQueue
		var model [][]byte
		held, serial := 0, byte(0)
		shift := func() []byte {
			oldest := model[0]
			model, held = model[1:], held-lengthSize-len(oldest)
			return oldest
		}
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				size := rapid.IntRange(0, MaxDatagram).Draw(t, "size")
				for range rapid.IntRange(1, 250).Draw(t, "count") {
					serial++
					datagram := bytes.Repeat([]byte{serial, ^serial, 7}, MaxDatagram/3)[:size]
					model, held = append(model, datagram), held+lengthSize+size
					want := 0
					for ; held > queueLimit; want++ {
						shift()
					}
					if dropped := q.push(datagram); dropped != want {
						t.Fatalf("dropped %d, want %d", dropped, want)
					}
				}
			},
			"pop": func(t *rapid.T) {
				for range rapid.IntRange(0, len(model)).Draw(t, "count") {
					if got, want := slices.Concat(q.pop()), shift(); !bytes.Equal(got, want) {
						t.Fatalf("popped %v, want %v", got, want)
					}
				}
			},
			"shrink": func(*rapid.T) { q.shrink() },
			"": func(t *rapid.T) {
				if q.empty() != (len(model) == 0) || len(q.ring) > queueLimit {
					t.Fatalf("%d of %d bytes used for %d datagrams", q.used, len(q.ring), len(model))
				}
			},
		})
	})
}

func TestQueueGivesBackABurstsSpace(t *testing.T) {
	var q datagramQueue
	for range 100 {
		q.push(make([]byte, MaxDatagram))
	}
	for !q.empty() {
		q.pop()
	}
	if q.shrink(); len(q.ring) > queueKept {
		t.Fatalf("an empty queue holds %d bytes", len(q.ring))
	}
}
