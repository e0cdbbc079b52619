package transport_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/roomrelay/roomrelay/transport"
)

func ExampleListenUDP() {
	sockets, err := transport.ListenUDP("127.0.0.1:0", transport.UDPOptions{Sockets: 1})
	if err != nil {
		panic(err)
	}
	socket := sockets[0]
	defer socket.Close()

	socket.Write([]transport.Datagram{{Data: []byte("to myself"), Remote: socket.Addr()}})
	batch, err := socket.Read()
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s\n", batch[0].Data)
	// Output: to myself
}

func ExampleDialWebSocket() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, err := transport.AcceptWebSocket(w, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		go func() {
			defer socket.Close()
			for datagram, err := socket.Read(); err == nil; datagram, err = socket.Read() {
				socket.Write(datagram)
			}
		}()
	}))
	defer server.Close()

	socket, err := transport.DialWebSocket(context.Background(), "ws://"+server.Listener.Addr().String(), transport.DialOptions{})
	if err != nil {
		panic(err)
	}
	defer socket.Close()
	socket.Write([]byte("echo"))
	datagram, err := socket.Read()
	fmt.Println(string(datagram), err)
	// Output: echo <nil>
}
