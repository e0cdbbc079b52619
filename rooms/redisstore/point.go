package redisstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/roomrelay/roomrelay/rooms"
)

// Point implements rooms.Store.
func (s *Store) Point(ctx context.Context, key string, from, to rooms.ID, ttl time.Duration) (rooms.ID, error) {
	return call(ctx, s, func() (rooms.ID, error) {
		if to == (rooms.ID{}) {
			return s.follow(ctx, s.keys.pointer(key))
		}
		return s.point(ctx, s.keys.pointer(key), from, to, ttl)
	})
}

// point runs pointScript on a pointer or a claim.
func (s *Store) point(ctx context.Context, key string, from, to rooms.ID, ttl time.Duration) (rooms.ID, error) {
	return parseID(s.client.Eval(ctx, pointScript, []string{key}, from.String(), to.String(), max(ttl.Milliseconds(), 1)).Text())
}

// follow returns the room that a pointer or a claim names, or zero.
func (s *Store) follow(ctx context.Context, key string) (rooms.ID, error) {
	id, err := parseID(s.client.Get(ctx, key).Result())
	if errors.Is(err, redis.Nil) {
		err = nil
	}
	return id, err
}

// parseID reads the answer to a command that returns a room's ID.
func parseID(text string, err error) (rooms.ID, error) {
	if err != nil {
		return rooms.ID{}, err
	}
	id, err := uuid.Parse(text)
	if err != nil {
		return rooms.ID{}, fmt.Errorf("a key holds no room ID: %w", err)
	}
	return id, nil
}

// pointScript makes a key name the room to, unless it names one that is neither
// that nor from. It returns the room that the key names then.
const pointScript = `
local from, to, ttl = unpack(ARGV)
local current = redis.call('GET', KEYS[1])
if current and current ~= from and current ~= to then return current end
redis.call('SET', KEYS[1], to, 'PX', ttl)
return to`
