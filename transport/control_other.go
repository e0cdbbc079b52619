//go:build !linux && !darwin && !windows

package transport

import (
	"net/netip"
	"syscall"
)

// On these systems Datagram.Local stays zero, and routing picks the source.

func askForLocalAddresses(syscall.RawConn) {}

func parseLocal([]byte) netip.Addr { return netip.Addr{} }

func marshalLocal(*controlBuffer, netip.Addr) []byte { return nil }
