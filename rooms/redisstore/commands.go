package redisstore

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// Every script keeps to one slot, so it runs in a Cluster, and is harmless to run
// twice. They are short and sent whole with EVAL, which needs no second round
// trip to a server whose script cache is empty.

// clockScript starts the scripts that need now, in Unix milliseconds by Redis's clock.
const clockScript = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`

// execute sends a pipeline in which a missing key is no failure.
func execute(ctx context.Context, pipe redis.Pipeliner) error {
	cmds, err := pipe.Exec(ctx)
	if !errors.Is(err, redis.Nil) {
		return err
	}
	// Exec returns the first error, and a missing key's may hide a real one.
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
	return nil
}
