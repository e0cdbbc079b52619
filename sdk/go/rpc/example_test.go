package rpc_test

import (
	"context"
	"fmt"
	"log"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

var chat = rpc.NewCall[string]("chat", netcode.ReliableSequenced)

// Host and clients run the same code once they have a peer.
func Example() {
	ctx := context.Background()
	peer, err := netcode.StartHost(ctx, netcode.Config{URL: "localhost:8080"}, netcode.RoomOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer peer.Shutdown()

	calls := rpc.New(peer, rpc.Options{})
	chat.On(calls, func(from netcode.UID, line string) { fmt.Printf("%d: %q\n", from, line) })
	chat.PassOn(calls, func(_ netcode.UID, _ rpc.Target, line string) bool { return len(line) <= 200 })
	if err := chat.Send(calls, rpc.All(), "hello"); err != nil {
		log.Print(err)
	}
	for event, err := peer.NextEvent(ctx); err == nil; event, err = peer.NextEvent(ctx) {
		if !calls.Handle(event) {
			fmt.Println("for the game:", event.Type)
		}
	}
}
