package redisstore

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/roomrelay/roomrelay/rooms"
)

// maxReclaims mends many codes at once, and leaves most of the pool to others.
const maxReclaims = poolSize / 4

// inquiry is the commands that answer one rooms.Check.
type inquiry struct {
	room   *redis.SliceCmd
	owners []*redis.StringCmd // of the claims, if they are renewed
}

// storedState is what a check reads from a room's hash.
type storedState struct {
	Version uint64 `redis:"version"`
	Code    string `redis:"code"`
}

// Check implements rooms.Store, in one round trip, with one command for a room
// and three to renew it, or four if it has a name. Public rooms take one more
// round trip, with a few commands for each app and version. A renewal also gives an open room its code back,
// unless another room has taken it.
func (s *Store) Check(ctx context.Context, checks []rooms.Check) ([]uint64, error) {
	checks = slices.Clone(checks)
	return call(ctx, s, func() ([]uint64, error) {
		inquiries, err := s.inquire(ctx, checks)
		if err != nil {
			return nil, err
		}
		versions := make([]uint64, len(checks))
		var codeless, public []rooms.Room
		for i, answer := range inquiries {
			var stored storedState
			if err := answer.room.Scan(&stored); err != nil {
				return nil, err
			}
			versions[i] = stored.Version
			room := checks[i].Room
			if !checks[i].Renew || stored.Code != string(room.Code) {
				continue
			}
			if slices.ContainsFunc(answer.owners, func(owner *redis.StringCmd) bool { return owner.Val() != room.ID.String() }) {
				codeless = append(codeless, room)
			}
			if room.Public && stored.Version == room.Version {
				public = append(public, room)
			}
		}
		return versions, errors.Join(s.reclaimCodes(ctx, codeless), s.renewListings(ctx, public))
	})
}

func (s *Store) inquire(ctx context.Context, checks []rooms.Check) ([]inquiry, error) {
	inquiries := make([]inquiry, len(checks))
	pipe := s.client.Pipeline()
	for i, check := range checks {
		room, key := check.Room, s.keys.room(check.Room.ID)
		inquiries[i].room = pipe.HMGet(ctx, key, versionField, codeField)
		if check.Renew {
			pipe.PExpire(ctx, key, room.Lifetime())
			// This renews the claim whoever has it, which is harmless and saves a script.
			for _, c := range s.claimsOf(room) {
				inquiries[i].owners = append(inquiries[i].owners, pipe.GetEx(ctx, c.key, room.Lifetime()))
			}
		}
	}
	cmds, err := pipe.Exec(ctx)
	if !errors.Is(err, redis.Nil) {
		return inquiries, err
	}
	// Exec returns the first error, and a missing code's may hide a real one.
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return nil, err
		}
	}
	return inquiries, nil
}

func (s *Store) reclaimCodes(ctx context.Context, codeless []rooms.Room) error {
	var claims errgroup.Group
	claims.SetLimit(maxReclaims)
	for _, room := range codeless {
		claims.Go(func() error { return s.reclaim(ctx, room) })
	}
	return claims.Wait()
}
