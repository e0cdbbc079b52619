package transport

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// KernelDrops returns how many datagrams the kernel has dropped on their way to
// the socket, nearly always because its buffer was full. The count wraps. It is
// unknown after Close, and before Linux 4.12. Any goroutine may call it.
func (s *batchSocket) KernelDrops() (count uint32, known bool) {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	var errno unix.Errno
	err := s.raw.Control(func(fd uintptr) {
		_, _, errno = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	})
	return info[unix.SK_MEMINFO_DROPS], err == nil && errno == 0
}
