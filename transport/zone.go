//go:build linux || darwin || windows

package transport

import (
	"net"
	"net/netip"
	"strconv"
)

// zonedAddr converts an address from the kernel. A link-local one gets its
// interface's number as its zone: unlike a name, that takes no look-up.
func zonedAddr(ip [16]byte, index uint32) netip.Addr {
	addr := netip.AddrFrom16(ip).Unmap()
	if index == 0 || !addr.IsLinkLocalUnicast() {
		return addr
	}
	return addr.WithZone(strconv.FormatUint(uint64(index), 10))
}

// zoneIndex returns the number of the interface in addr's zone, or 0 for none.
func zoneIndex(addr netip.Addr) uint32 {
	zone := addr.Zone()
	if zone == "" {
		return 0
	}
	if index, err := strconv.ParseUint(zone, 10, 32); err == nil {
		return uint32(index)
	}
	if named, err := net.InterfaceByName(zone); err == nil {
		return uint32(named.Index)
	}
	return 0
}
