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

// claim is the key of a code or of a name.
type claim struct {
	key string
	// code is empty for a name, which is its room's for as long as that is open.
	code rooms.Code
}

// heldBy reports whether the claim counts for a room with this stored code.
func (c claim) heldBy(stored rooms.Code) bool {
	return stored != "" && (c.code == "" || c.code == stored)
}

// claimsOf returns a room's name, if it has one, and then its code.
func (s *Store) claimsOf(room rooms.Room) (claims []claim) {
	if room.Name != "" {
		claims = append(claims, claim{key: s.keys.name(room.App, room.Name)})
	}
	return append(claims, claim{key: s.keys.code(room.App, room.Code), code: room.Code})
}

// Find implements rooms.Store. While the store settles, an unknown code is a
// failure and not ErrNotFound.
func (s *Store) Find(ctx context.Context, app string, code rooms.Code) (rooms.ID, error) {
	return s.find(ctx, claim{key: s.keys.code(app, code), code: code})
}

// FindNamed implements rooms.Store, as Find does.
func (s *Store) FindNamed(ctx context.Context, app, name string) (rooms.ID, error) {
	return s.find(ctx, claim{key: s.keys.name(app, name)})
}

func (s *Store) find(ctx context.Context, c claim) (rooms.ID, error) {
	return call(ctx, s, func() (rooms.ID, error) {
		var stored rooms.Code
		id, err := parseOwner(s.client.Get(ctx, c.key).Result())
		if err == nil {
			stored, _, err = s.codeOf(ctx, id)
		}
		switch {
		case err != nil && !errors.Is(err, redis.Nil):
			return rooms.ID{}, err
		case !c.heldBy(stored):
			return rooms.ID{}, cmp.Or(s.checkIntact(ctx), rooms.ErrNotFound)
		}
		return id, nil
	})
}

// claimPolicy says what becomes of a claim whose room is not stored.
type claimPolicy bool

const (
	// spareClaims is for a new room: the other may be about to be stored.
	spareClaims claimPolicy = false
	// oustClaims is for a stored room, whose players already know the code.
	oustClaims claimPolicy = true
)

// take reports whether the room has a claim, now for a full Lifetime.
func (s *Store) take(ctx context.Context, c claim, room rooms.Room, policy claimPolicy) (bool, error) {
	oust := func(ousted rooms.ID) (rooms.ID, error) {
		return parseOwner(s.client.Eval(ctx, claimScript, []string{c.key},
			room.ID.String(), room.Lifetime().Milliseconds(), ousted.String()).Text())
	}
	owner, err := oust(room.ID)
	if err != nil || owner == room.ID {
		return err == nil, err
	}
	code, exists, err := s.codeOf(ctx, owner)
	if err != nil || c.heldBy(code) || !exists && policy == spareClaims {
		return false, err
	}
	owner, err = oust(owner)
	return owner == room.ID, err
}

// reclaim gives a stored room its claims, but for those that others have taken.
func (s *Store) reclaim(ctx context.Context, room rooms.Room) error {
	for _, c := range s.claimsOf(room) {
		if _, err := s.take(ctx, c, room, oustClaims); err != nil {
			return err
		}
	}
	return nil
}

// release frees the claims that do not count for a room with this stored code.
// It only tidies up, so it may fail.
func (s *Store) release(ctx context.Context, room rooms.Room, stored rooms.Code) {
	for _, c := range s.claimsOf(room) {
		if !c.heldBy(stored) {
			s.client.Eval(ctx, releaseScript, []string{c.key}, room.ID.String())
		}
	}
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
