package transport

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"

	"github.com/gorilla/websocket"
	"golang.org/x/sys/unix"
)

// A rawStream is a server's TCP connection, with calls that skip the scheduler's
// bookkeeping as a batchSocket's do. That bookkeeping wakes the runtime's monitor
// thread whenever the process was idle, which a relay is between any two messages.
type rawStream struct {
	*net.TCPConn
	raw syscall.RawConn

	// These belong to the goroutine that reads.
	into  []byte
	size  int
	errno syscall.Errno
	try   func(fd uintptr) (done bool) // tryOn, bound once so that Read does not allocate
}

// quicken returns conn, or an equivalent that costs less and is a frameOfferer.
func quicken(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	s := &rawStream{TCPConn: tcp, raw: raw}
	s.try = s.tryOn
	return s
}

func (s *rawStream) Read(p []byte) (int, error) {
	s.into = p
	switch err := s.raw.Read(s.try); {
	case err != nil:
		return 0, err
	case s.errno != 0:
		return 0, os.NewSyscallError("recvfrom", s.errno)
	case s.size == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return s.size, nil
}

func (s *rawStream) tryOn(fd uintptr) (done bool) {
	s.size, s.errno = transfer(unix.SYS_RECVFROM, fd, s.into)
	return s.errno != unix.EAGAIN
}

func (s *rawStream) offer(datagram []byte) (rest []byte, taken bool) {
	o := offers.Get().(*offer)
	defer offers.Put(o)
	o.frame, o.sent = appendFrame(o.frame[:0], serverSide, websocket.BinaryMessage, datagram, nil), 0
	_ = s.raw.Control(o.send) // Whatever fails here fails the next blocking write too.
	if o.sent == 0 {
		return nil, false
	}
	return append(rest, o.frame[o.sent:]...), true
}

// An offer holds the argument and the outcome of one sendto call.
type offer struct {
	frame []byte
	sent  int
	send  func(fd uintptr)
}

var offers = sync.Pool{New: func() any {
	o := new(offer)
	o.send = func(fd uintptr) { o.sent, _ = transfer(unix.SYS_SENDTO, fd, o.frame) }
	return o
}}

// transfer makes a recvfrom or sendto call that does not block.
func transfer(call, fd uintptr, p []byte) (int, syscall.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(call, fd,
			uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0)
		switch errno {
		case 0:
			return int(n), 0
		case unix.EINTR:
		default:
			return 0, errno
		}
	}
}
