package relay_test

import (
	"fmt"
	"log"
	"net"

	"github.com/roomrelay/roomrelay/relay"
	"github.com/roomrelay/roomrelay/transport"
)

func ExampleStart() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	sockets, err := transport.ListenUDP("127.0.0.1:0", transport.UDPOptions{})
	if err != nil {
		log.Fatal(err)
	}
	server, err := relay.Start(relay.Config{HTTP: listener, UDP: sockets})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	// Games now play with netcode.Config{URL: listener.Addr().String()}.
	fmt.Println(server.Stats().Rooms, "rooms")
	// Output: 0 rooms
}
