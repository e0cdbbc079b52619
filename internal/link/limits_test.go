package link

import (
	"errors"
	"testing"
)

func TestTheBacklogTakesItsLastByteAndNotOneMore(t *testing.T) {
	l, payload := New(Config{}, epoch), make([]byte, MaxReliable)
	for _, c := range []struct {
		delivery Delivery
		cost     int
		want     error
	}{
		{Reliable, 16 << 20, nil},
		{Reliable, 14<<20 + 1, ErrBacklog},
		{Reliable, 14 << 20, nil},
		{ReliableSequenced, 2<<20 + 1, ErrBacklog},
		{ReliableSequenced, 2 << 20, nil},
	} {
		if err := l.Send(Message{Delivery: c.delivery, Payload: payload[:c.cost-64]}, epoch); !errors.Is(err, c.want) {
			t.Fatalf("%+v: %v", c, err)
		}
	}
}

func TestTheUnreliableQueueTakesItsLastByteAndThenDropsItsOldest(t *testing.T) {
	for past := range 2 {
		l, payload := New(Config{}, epoch), make([]byte, MaxUnreliable)
		for n := range 64 {
			if err := l.Send(Message{Payload: payload[:64<<10-64+past*(n/63)]}, epoch); err != nil {
				t.Fatal(err)
			}
		}
		if dropped := int(l.Stats().Dropped); dropped != past {
			t.Errorf("%d bytes past the limit, %d are dropped", past, dropped)
		}
	}
}
