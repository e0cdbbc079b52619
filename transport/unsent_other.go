//go:build !linux

package transport

import "net"

// limitUnsent does nothing: only Linux can cap a stream's unsent data without
// also capping what is in flight.
func limitUnsent(net.Conn) {}
