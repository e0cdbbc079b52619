package redisstore

import (
	"context"
	"time"

	"github.com/roomrelay/roomrelay/rooms"
)

// Point implements rooms.Store, in one script.
func (s *Store) Point(ctx context.Context, key string, from, to rooms.ID, ttl time.Duration) (rooms.ID, error) {
	return call(ctx, s, func() (rooms.ID, error) {
		keys := []string{s.keys.pointer(key)}
		return parseOwner(s.client.Eval(ctx, pointScript, keys, from.String(), to.String(), ttl.Milliseconds(), rooms.ID{}.String()).Text())
	})
}
