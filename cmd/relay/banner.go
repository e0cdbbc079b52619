package main

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"strconv"

	"github.com/roomrelay/roomrelay/internal/cli"
)

// printBanner says where the relay listens, and what to try next.
func printBanner(out io.Writer, id string, p ports, publicURL, store string) {
	fmt.Fprintf(out, "Roomrelay %s, relay %s\n", cli.Version(), id)
	fmt.Fprintf(out, "  http   %s\n", p.http.Addr())
	fmt.Fprintf(out, "  udp    %s\n", p.udp[0].Addr())
	if len(p.mesh) > 0 {
		fmt.Fprintf(out, "  mesh   %s\n", p.advertise)
	}
	fmt.Fprintf(out, "  admin  %s\n", p.admin.Addr())
	fmt.Fprintf(out, "  rooms  %s\n", store)
	fmt.Fprintf(out, "Host a room from another terminal:\n  go run ./examples/chat --url %s\n", cmp.Or(publicURL, localURL(p.http.Addr())))
}

func localURL(listening net.Addr) string {
	if tcp, ok := listening.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return "http://" + net.JoinHostPort("localhost", strconv.Itoa(tcp.Port))
	}
	return "http://" + listening.String()
}
