package redisstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

// connector makes a client's connections, and notes how far they have ever got.
// That shows a URL which is wrong about TLS, as no one error does: a plain server
// takes a handshake for the start of a command and waits for the rest, and a TLS
// server hangs up on a command.
type connector struct {
	tls *tls.Config // nil without TLS
	// accepted: the latest TCP connection was made.
	accepted atomic.Bool
	// understood: a server has shown that it agrees about TLS.
	understood atomic.Bool
}

func (c *connector) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	conn, err := redis.NewDialer(&redis.Options{})(ctx, network, addr)
	if c.accepted.Store(err == nil); err != nil || c.tls == nil {
		return conn, err
	}
	config := c.tls
	if config.ServerName == "" {
		config = config.Clone()
		config.ServerName, _, _ = net.SplitHostPort(addr) // It has just been dialled.
	}
	secure := tls.Client(conn, config)
	err = secure.HandshakeContext(ctx)
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); !notTLS && !isTimeout(err) && !isHangUp(err) && ctx.Err() == nil {
		c.understood.Store(true)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return secure, nil
}

// explain adds advice to the cause of a failed call, if TLS may be to blame.
func (c *connector) explain(cause error) error {
	switch {
	case !c.accepted.Load() || c.understood.Load():
		return cause
	case c.tls != nil:
		return fmt.Errorf("the server takes connections but has completed no TLS handshake; if it has no TLS, write redis in place of rediss: %w", cause)
	case isHangUp(cause):
		return fmt.Errorf("the server hangs up without an answer; if it needs TLS, write rediss in place of redis: %w", cause)
	default:
		return cause
	}
}

// isHangUp is for the errors of a connection that has been made.
func isHangUp(err error) bool {
	_, reset := errors.AsType[*os.SyscallError](err)
	return reset || errors.Is(err, io.EOF)
}
