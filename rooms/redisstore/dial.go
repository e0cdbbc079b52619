package redisstore

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
)

// DialHook hides failed dials from go-redis's pool, which after enough of them
// stops dialling and looks for the server only once a second. The failure
// surfaces in the connection's first command instead.
func (*witness) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := next(ctx, network, addr)
		if err != nil {
			conn = failedConn{dialFailure(err)}
		}
		return conn, nil
	}
}

// dialFailure keeps a sentinel's refusal from passing for the master's answer
// to the command that wanted a connection.
func dialFailure(err error) error {
	switch {
	case errors.Is(err, redis.Nil):
		return errors.New("the sentinels know no master of that name")
	case isReply(err):
		return errors.New("the sentinels refuse; check sentinel_password: " + err.Error())
	}
	return err
}

// failedConn is a connection that was never made.
type failedConn struct{ err error }

func (c failedConn) Read([]byte) (int, error)       { return 0, c.err }
func (c failedConn) Write([]byte) (int, error)      { return 0, c.err }
func (failedConn) Close() error                     { return nil }
func (failedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (failedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (failedConn) SetDeadline(time.Time) error      { return nil }
func (failedConn) SetReadDeadline(time.Time) error  { return nil }
func (failedConn) SetWriteDeadline(time.Time) error { return nil }
