//go:build !linux

package transport

import "net"

// quicken has nothing to offer on this system.
func quicken(conn net.Conn) net.Conn { return conn }
