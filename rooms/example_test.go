package rooms_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"time"

	"github.com/roomrelay/roomrelay/rooms"
)

// A change to a room is a rule between a Load and a Swap.
func Example() {
	ctx, store := context.Background(), rooms.NewMemoryStore()
	host := rooms.Applicant{PID: "ada", RequestKey: rand.Text(), Seat: rooms.NewSeatID()}
	room, err := rooms.New(rooms.NewCode(), rooms.Settings{MaxPeers: 2, Timeout: 10 * time.Second}, host)
	if err != nil {
		log.Fatal(err)
	}
	if err := store.Create(ctx, room); err != nil {
		log.Fatal(err)
	}

	join := func(player rooms.Applicant) error {
		before, err := store.Load(ctx, room.ID)
		if err != nil {
			return err
		}
		after, err := before.Join(player)
		if err != nil {
			return err
		}
		return store.Swap(ctx, before.Version, after) // After ErrConflict, start again.
	}
	fmt.Println(join(rooms.Applicant{PID: "grace", RequestKey: rand.Text(), Seat: rooms.NewSeatID()}))
	fmt.Println(join(rooms.Applicant{PID: "edsger", RequestKey: rand.Text(), Seat: rooms.NewSeatID()}))
	// Output:
	// <nil>
	// the room is full: it holds 2 peers
}

func ExampleParseCode() {
	fmt.Println(rooms.ParseCode(" bcd-fgh\n"))
	// Output: BCDFGH <nil>
}
