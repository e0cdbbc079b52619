package rpc_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"time"

	"github.com/roomrelay/roomrelay/relay"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

var (
	chat = rpc.NewCall[string]("chat", netcode.ReliableSequenced)
	sum  = rpc.NewRequest[[]int, int]("sum", time.Minute)
)

// play is the same on every peer, since any of them may become the host.
func play(peer *netcode.Peer, heard chan<- string) *rpc.Endpoint {
	calls := rpc.New(peer, rpc.Options{})
	chat.On(calls, func(from netcode.UID, line string) { heard <- fmt.Sprintf("UID %d says %q", from, line) })
	chat.PassOn(calls, func(_ netcode.UID, _ rpc.Target, line string) bool { return len(line) <= 200 })
	sum.On(calls, func(_ netcode.UID, terms []int) (total int, err error) {
		for _, term := range terms {
			total += term
		}
		return total, nil
	})
	go func() {
		ctx := context.Background()
		for event, err := peer.NextEvent(ctx); err == nil; event, err = peer.NextEvent(ctx) {
			calls.Handle(event)
		}
	}()
	return calls
}

// A client says something to all others, and asks the host a question.
func Example() {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer must(relay.Start(relay.Config{HTTP: listener})).Close()
	ctx, config := context.Background(), netcode.Config{URL: listener.Addr().String()}
	host := must(netcode.StartHost(ctx, config, netcode.RoomOptions{}))
	defer host.Shutdown()
	client := must(netcode.StartClient(ctx, config, host.Room().Code, netcode.JoinOptions{}))
	defer client.Shutdown()

	heard := make(chan string, 1)
	play(host, heard)
	calls := play(client, heard)
	if err := chat.Send(calls, rpc.All(client.LocalClientID()), "hello"); err != nil {
		log.Print(err)
	}
	fmt.Println(<-heard)

	pending := sum.Ask(calls, netcode.ServerClientID, []int{20, 22})
	<-pending.Done() // A frame loop would poll Result instead.
	fmt.Println(pending.Result())
	// Output:
	// UID 1 says "hello"
	// 42 <nil>
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
