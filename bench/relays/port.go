package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"strconv"
)

// port is one on loopback.
type port int

// Ports count up from firstPort, below those that the system hands to the players.
const firstPort = 21000

var nextPort port = firstPort

// freePort returns a port that neither TCP nor UDP has, and that it has not returned before.
func freePort() port {
	for {
		p := nextPort
		nextPort++
		if !p.taken() {
			return p
		}
	}
}

func (p port) number() string  { return strconv.Itoa(int(p)) }
func (p port) address() string { return net.JoinHostPort("127.0.0.1", p.number()) }

// taken reports whether a socket has the port. It asks the kernel's tables, since
// binding it to find out could get in the way of a server that is about to.
func (p port) taken() bool {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		if sockets, _ := os.ReadFile("/proc/net/" + table); bytes.Contains(sockets, fmt.Appendf(nil, ":%04X ", int(p))) {
			return true
		}
	}
	return false
}
