//go:build !linux

package transport

import "net"

// nativeSockets takes over conn. Only Linux balances a shared port.
func nativeSockets(conn *net.UDPConn, o UDPOptions) ([]Socket, error) {
	return []Socket{FromPacketConn(conn, o)}, nil
}
