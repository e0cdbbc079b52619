package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/roomrelay/roomrelay/rooms"
)

// In a Cluster, a code's key and its room's cannot be written together. So the
// code's key is only a claim, which counts while the room's key agrees with it.
// A claim that a crash leaves behind finds nothing, and expires.

// Find implements rooms.Store. While the store settles, an unknown code is a
// failure and not ErrNotFound.
func (s *Store) Find(ctx context.Context, app string, code rooms.Code) (rooms.ID, error) {
	return call(ctx, s, func() (rooms.ID, error) {
		id, err := s.find(ctx, app, code)
		if errors.Is(err, rooms.ErrNotFound) {
			err = cmp.Or(s.checkIntact(ctx), err)
		}
		return id, err
	})
}

func (s *Store) find(ctx context.Context, app string, code rooms.Code) (rooms.ID, error) {
	id, err := parseOwner(s.client.Get(ctx, s.keys.code(app, code)).Result())
	if errors.Is(err, redis.Nil) {
		err = rooms.ErrNotFound
	}
	if err != nil {
		return rooms.ID{}, err
	}
	actual, _, err := s.codeOf(ctx, id)
	if err == nil && actual != code {
		err = rooms.ErrNotFound
	}
	if err != nil {
		return rooms.ID{}, err
	}
	return id, nil
}

// claimPolicy says what becomes of a claim whose room is not stored.
type claimPolicy bool

const (
	// spareClaims is for a new room: the other may be about to be stored.
	spareClaims claimPolicy = false
	// oustClaims is for a stored room, whose players already know the code.
	oustClaims claimPolicy = true
)

// claimCode reports whether the room has its code, now for a full Lifetime.
func (s *Store) claimCode(ctx context.Context, room rooms.Room, policy claimPolicy) (bool, error) {
	claim := func(ousted rooms.ID) (rooms.ID, error) {
		key := []string{s.keys.code(room.App, room.Code)}
		return parseOwner(s.client.Eval(ctx, claimScript, key,
			room.ID.String(), room.Lifetime().Milliseconds(), ousted.String()).Text())
	}
	owner, err := claim(room.ID)
	if err != nil || owner == room.ID {
		return err == nil, err
	}
	code, exists, err := s.codeOf(ctx, owner)
	if err != nil || code == room.Code || !exists && policy == spareClaims {
		return false, err
	}
	owner, err = claim(owner)
	return owner == room.ID, err
}

// releaseCode only tidies up, so it may fail: the claim no longer counts.
func (s *Store) releaseCode(ctx context.Context, room rooms.Room) {
	s.client.Eval(ctx, releaseScript, []string{s.keys.code(room.App, room.Code)}, room.ID.String())
}

// codeOf returns a stored room's code. A tombstone exists and has none.
func (s *Store) codeOf(ctx context.Context, id rooms.ID) (code rooms.Code, exists bool, err error) {
	text, err := s.client.HGet(ctx, s.keys.room(id), codeField).Result()
	if errors.Is(err, redis.Nil) {
		return "", false, nil
	}
	return rooms.Code(text), err == nil, err
}

// parseOwner reads the answer to a command that returns a code's key.
func parseOwner(text string, err error) (rooms.ID, error) {
	if err != nil {
		return rooms.ID{}, err
	}
	id, err := uuid.Parse(text)
	if err != nil {
		return rooms.ID{}, fmt.Errorf("a code's key holds no room ID: %w", err)
	}
	return id, nil
}
