package transport

import (
	"encoding/binary"
	"net/netip"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// batchSize is the most datagrams in one system call. By then the cost of the
// call is a small part of theirs, and a socket's buffers are still under 100 KiB.
const batchSize = 64

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	unix.Msghdr
	received uint32
}

// messages is the memory that recvmmsg and sendmmsg work on.
type messages struct {
	headers  [batchSize]mmsghdr
	vectors  [batchSize]unix.Iovec
	controls [batchSize]controlBuffer
	names    [batchSize]sockaddr
}

// point makes header i refer to data, and to its own name and control buffer.
func (m *messages) point(i int, data []byte, nameSize uint32, controlLen int) {
	m.vectors[i].Base = unsafe.SliceData(data)
	m.vectors[i].SetLen(len(data))
	h := &m.headers[i]
	h.Iov, h.Iovlen = &m.vectors[i], 1
	h.Name, h.Namelen = &m.names[i][0], nameSize
	h.Control = &m.controls[i][0]
	h.SetControllen(controlLen)
}

// mmsg makes a recvmmsg or sendmmsg call that does not block.
func mmsg(call, fd uintptr, headers []mmsghdr) (int, syscall.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(call, fd,
			uintptr(unsafe.Pointer(&headers[0])), uintptr(len(headers)), unix.MSG_DONTWAIT, 0, 0)
		if errno != unix.EINTR {
			return int(n), errno
		}
	}
}

// A sockaddr holds either of the kernel's two structs:
//
//	sockaddr_in:  family(2) port(2) address(4) zero(8)
//	sockaddr_in6: family(2) port(2) flow(4) address(16) interface(4)
type sockaddr [unix.SizeofSockaddrInet6]byte

func (s *sockaddr) addrPort() netip.AddrPort {
	port := binary.BigEndian.Uint16(s[2:])
	if binary.NativeEndian.Uint16(s[:]) == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(s[4:])), port)
	}
	return netip.AddrPortFrom(zonedAddr([16]byte(s[8:]), binary.NativeEndian.Uint32(s[24:])), port)
}

// set stores to, and reports false if the socket has no way to name it.
func (s *sockaddr) set(to netip.AddrPort, ipv4Socket bool) (size uint32, ok bool) {
	addr := to.Addr().Unmap()
	*s = sockaddr{}
	binary.BigEndian.PutUint16(s[2:], to.Port())
	switch {
	case ipv4Socket && addr.Is4():
		binary.NativeEndian.PutUint16(s[:], unix.AF_INET)
		*(*[4]byte)(s[4:]) = addr.As4()
		return unix.SizeofSockaddrInet4, true
	case !ipv4Socket && addr.IsValid():
		binary.NativeEndian.PutUint16(s[:], unix.AF_INET6)
		*(*[16]byte)(s[8:]) = addr.As16()
		binary.NativeEndian.PutUint32(s[24:], zoneIndex(addr))
		return unix.SizeofSockaddrInet6, true
	default:
		return 0, false
	}
}
