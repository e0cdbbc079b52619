package redisstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/roomrelay/roomrelay/rooms"
)

// Create implements rooms.Store. It takes the claims first, so that no room is
// ever stored whose code is another's.
func (s *Store) Create(ctx context.Context, room rooms.Room) error {
	return s.do(ctx, func() error {
		for _, c := range s.claimsOf(room) {
			if taken, err := s.take(ctx, c, room, spareClaims); err != nil {
				return err
			} else if !taken {
				return s.refuseCreate(ctx, room, c)
			}
		}
		outcome, code, err := s.write(ctx, createScript, room)
		if err != nil {
			return err
		}
		if s.release(ctx, room, code); outcome == kept {
			return rooms.ErrExists
		}
		if room.Public {
			s.shelve(ctx, s.client, room)
		}
		return nil
	})
}

// refuseCreate says why a room whose code or name is taken cannot be created.
func (s *Store) refuseCreate(ctx context.Context, room rooms.Room, taken claim) error {
	_, exists, err := s.codeOf(ctx, room.ID)
	switch {
	case err != nil:
		return err
	case exists:
		return rooms.ErrExists
	case taken.code == "":
		return rooms.ErrNameTaken
	}
	return rooms.ErrCodeTaken
}

// Load implements rooms.Store.
func (s *Store) Load(ctx context.Context, id rooms.ID) (rooms.Room, error) {
	return call(ctx, s, func() (rooms.Room, error) {
		record, err := s.client.HGet(ctx, s.keys.room(id), recordField).Bytes()
		if errors.Is(err, redis.Nil) {
			err = rooms.ErrNotFound
		}
		if err != nil {
			return rooms.Room{}, err
		}
		return rooms.Decode(record)
	})
}

// Swap implements rooms.Store. While the store settles, a swap that would
// succeed fails, since some relay may yet restore a newer version.
func (s *Store) Swap(ctx context.Context, from uint64, room rooms.Room) error {
	return s.do(ctx, func() error {
		outcome, _, err := s.write(ctx, swapScript, room, from, settlingFlag{s.settler})
		switch {
		case err != nil:
			return err
		case outcome == missing:
			return rooms.ErrNotFound
		case outcome == kept:
			return rooms.ErrConflict
		case outcome == withheld:
			return errSettling
		case room.Closed != "":
			s.release(ctx, room, "")
		}
		s.shelve(ctx, s.client, room)
		return nil
	})
}

// Restore implements rooms.Store. It also gives an open room its code back,
// unless another room has taken it.
func (s *Store) Restore(ctx context.Context, room rooms.Room) error {
	return s.do(ctx, func() error {
		outcome, code, err := s.write(ctx, restoreScript, room)
		if err != nil {
			return err
		}
		if outcome == written {
			s.settler.noteWriteBack()
			s.shelve(ctx, s.client, room)
		}
		if code != room.Code {
			s.release(ctx, room, code)
			return nil
		}
		return s.reclaim(ctx, room)
	})
}

// write runs a roomScript, and returns what it did and the stored room's code.
func (s *Store) write(ctx context.Context, script string, room rooms.Room, more ...any) (string, rooms.Code, error) {
	record, err := rooms.Encode(room)
	if err != nil {
		return "", "", err
	}
	code := string(room.Code)
	if room.Closed != "" {
		code = ""
	}
	notice := formatNotice(rooms.Notice{Room: room.ID, Version: room.Version})
	args := []any{room.Version, code, record, room.Lifetime().Milliseconds(), s.keys.notices(), notice}
	reply, err := s.client.Eval(ctx, script, []string{s.keys.room(room.ID)}, append(args, more...)...).StringSlice()
	if err != nil {
		return "", "", err
	}
	if len(reply) != 2 {
		return "", "", fmt.Errorf("a script answered %q", reply)
	}
	return reply[0], rooms.Code(reply[1]), nil
}
