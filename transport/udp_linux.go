package transport

import (
	"fmt"
	"net"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// nativeSockets takes over first, and opens more sockets on its port.
func nativeSockets(first *net.UDPConn, o UDPOptions) ([]Socket, error) {
	count := o.Sockets
	if count <= 0 {
		count = runtime.GOMAXPROCS(0)
	}
	conns, err := sharePort(first, count)
	sockets := make([]Socket, len(conns))
	for i := 0; i < len(conns) && err == nil; i++ {
		sockets[i], err = newBatchSocket(conns[i], o)
	}
	if err != nil {
		for _, conn := range conns {
			_ = conn.Close()
		}
		return nil, fmt.Errorf("open %d UDP sockets on %v: %w", count, first.LocalAddr(), err)
	}
	return sockets, nil
}

// sharePort returns first and the sockets that it opened, even with an error.
//
// The first socket turns SO_REUSEPORT on only after it is bound. Binding with
// the option would succeed on the port of another relay, and take half of that
// relay's peers.
func sharePort(first *net.UDPConn, count int) ([]*net.UDPConn, error) {
	conns := []*net.UDPConn{first}
	if count == 1 {
		return conns, nil
	}
	raw, err := first.SyscallConn()
	if err != nil {
		return conns, err
	}
	if err := setOption(raw, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1); err != nil {
		return conns, err
	}
	shared := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return setOption(raw, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1)
	}}
	for len(conns) < count {
		conn, err := listenUDP(shared, first.LocalAddr().String())
		if err != nil {
			return conns, err
		}
		conns = append(conns, conn)
	}
	return conns, nil
}
