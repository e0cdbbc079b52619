package redisstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/roomrelay/roomrelay/rooms"
)

// shelf is the public rooms of one app and game version. Its keys are not in the
// rooms' slots, so they are written just after a room; if that is lost, the
// room's next renewal mends it.
type shelf struct{ app, gameVersion string }

func shelfOf(room rooms.Room) shelf { return shelf{room.App, room.GameVersion} }

// List implements rooms.Store, with one script for each scan.
func (s *Store) List(ctx context.Context, query rooms.Query) (rooms.Page, error) {
	keys, tags := s.keys.shelf(shelf{query.App, query.GameVersion}), hashTags(query.Tags())
	return query.Collect(func(after rooms.ID, n int) (rooms.Scan, error) {
		return call(ctx, s, func() (rooms.Scan, error) {
			reply, err := s.client.Eval(ctx, scanScript, keys, tags, after.String(), n).StringSlice()
			if err != nil {
				return rooms.Scan{}, err
			}
			return parseScan(reply)
		})
	})
}

func parseScan(reply []string) (scan rooms.Scan, err error) {
	if len(reply) == 0 {
		return scan, errors.New("the scan script answered nothing")
	}
	if reply[0] != "" {
		if scan.Last, err = uuid.Parse(reply[0]); err != nil {
			return scan, err
		}
	}
	scan.Rooms = make([]rooms.Listing, len(reply)-1)
	for i, text := range reply[1:] {
		if err := json.Unmarshal([]byte(text), &scan.Rooms[i]); err != nil {
			return scan, fmt.Errorf("read a room's listing: %w", err)
		}
	}
	return scan, nil
}

// hashTags gives each tag 16 hexadecimal digits. Tags that collide only share an
// index, since every listing is matched against the query.
func hashTags(tags []string) string {
	var hashes strings.Builder
	for _, tag := range tags {
		sum := sha256.Sum256([]byte(tag))
		fmt.Fprintf(&hashes, "%x", sum[:8])
	}
	return hashes.String()
}

// shelve brings a room's listing up to date. It may fail, since renewals mend it.
func (s *Store) shelve(ctx context.Context, to redis.Scripter, room rooms.Room) {
	var tags string
	var text []byte
	if listing, public := room.Listing(); public {
		tags = hashTags(listing.Tags())
		text, _ = json.Marshal(listing) // Fails for no value of these types.
	}
	to.Eval(ctx, shelveScript, s.keys.shelf(shelfOf(room)), room.ID.String(), room.Version, room.Lifetime().Milliseconds(), tags, text)
}

// renewListings renews public rooms with one script for each shelf, and writes
// the listings that are missing or older.
func (s *Store) renewListings(ctx context.Context, public []rooms.Room) error {
	byID, args := map[string]rooms.Room{}, map[shelf][]any{}
	for _, room := range public {
		byID[room.ID.String()] = room
		args[shelfOf(room)] = append(args[shelfOf(room)], room.ID.String(), room.Version, room.Lifetime().Milliseconds())
	}
	pipe := s.client.Pipeline()
	var renewals []*redis.Cmd
	for shelf, triples := range args {
		renewals = append(renewals, pipe.Eval(ctx, renewShelfScript, s.keys.shelf(shelf), triples...))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for _, renewal := range renewals {
		stale, _ := renewal.StringSlice()
		for _, id := range stale {
			s.shelve(ctx, pipe, byID[id])
		}
	}
	_, err := pipe.Exec(ctx)
	return err
}
