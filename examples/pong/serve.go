package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
	"github.com/roomrelay/roomrelay/examples/pong/internal/site"
	"github.com/roomrelay/roomrelay/relay"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/transport"
)

const (
	// peerTimeout is how long a game stands still when its host crashes.
	peerTimeout = 5 * time.Second
	// patience is for a relay's first answer, and for a browser's request.
	patience = 5 * time.Second
)

// serve runs the page's site until ctx ends, and a relay too if url is empty.
func serve(ctx context.Context, url, listen string, out io.Writer) error {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	address := listener.Addr().(*net.TCPAddr)

	if url == "" {
		if !address.IP.IsLoopback() {
			return errors.New("other machines cannot reach this command's own relay: run one for them, and give its --url")
		}
		var server *relay.Server
		if server, url, err = startRelay(); err != nil {
			return fmt.Errorf("start a relay: %w", err)
		}
		defer server.Close()
	} else if err := checkRelay(ctx, url); err != nil {
		return fmt.Errorf("the relay at --url %s: %w", url, err)
	}

	fmt.Fprintln(out, "Building the WebAssembly…")
	pages, err := site.New(ctx, url)
	if err != nil {
		return err
	}
	defer pages.Close()
	link := address.String()
	if address.IP.IsUnspecified() {
		link = net.JoinHostPort("localhost", strconv.Itoa(address.Port))
	}
	fmt.Fprintf(out, "\n  Play at http://%s/\n\nThe page can add a bot, and so can:\n  go run ./examples/pong --url %s --bot CODE\n", link, url)

	server := &http.Server{Handler: pages, ReadTimeout: patience}
	context.AfterFunc(ctx, func() { server.Close() })
	return server.Serve(listener)
}

// startRelay runs a relay on free ports of the loopback.
func startRelay() (server *relay.Server, url string, err error) {
	config := relay.Config{PeerTimeout: peerTimeout}
	if config.HTTP, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, "", err
	}
	if config.UDP, err = transport.ListenUDP("127.0.0.1:0", transport.UDPOptions{}); err != nil {
		return nil, "", err
	}
	server, err = relay.Start(config)
	return server, "http://" + config.HTTP.Addr().String(), err
}

// checkRelay finds a wrong URL here, where the cause is known. A browser hides it.
func checkRelay(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := netcode.ListRooms(ctx, netcode.Config{URL: url, App: game.App}, netcode.RoomQuery{})
	return err
}
