package redisstore_test

import (
	"fmt"
	"log"

	"github.com/roomrelay/roomrelay/rooms/redisstore"
)

// Relays form a cluster when each has such a store as its relay.Config.Store, with
// a Mesh and the same Secrets.
func ExampleOpen() {
	store, err := redisstore.Open("redis://relay:hunter2@localhost:6379/1", redisstore.Options{Prefix: "staging:"})
	if err != nil {
		log.Fatal(err)
	}
	defer store.Close()
	fmt.Println("rooms are kept in", store) // Nothing has been dialled yet.
	// Output: rooms are kept in redis://localhost:6379/1
}
