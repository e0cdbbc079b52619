package redisstore

import (
	"context"
	"crypto/tls"
	"net"
	"syscall"
)

// secureConn shows its socket, which a tls.Conn does not. go-redis peeks at that
// to tell that an idle connection has died; otherwise each dead one costs a call
// one of its two tries, and a restart of Redis leaves a pool full of them.
type secureConn struct {
	*tls.Conn
	socket syscall.Conn
}

func (c secureConn) SyscallConn() (syscall.RawConn, error) { return c.socket.SyscallConn() }

// secure starts TLS on a TCP connection, or closes it. The name counts unless the
// config has one.
func secure(ctx context.Context, tcp net.Conn, config *tls.Config, name string) (net.Conn, error) {
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName = name
	}
	conn := tls.Client(tcp, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		tcp.Close()
		return nil, err
	}
	return secureConn{conn, tcp.(syscall.Conn)}, nil
}
