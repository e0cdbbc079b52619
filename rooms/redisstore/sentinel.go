package redisstore

import "github.com/redis/go-redis/v9"

// newFailoverClient gives up on a sentinel well before it gives up on a dial.
//
// go-redis asks one sentinel for the master within each dial, and turns to the
// others only if that fails while the dial still has time. With one timeout for
// both, it would keep to a sentinel whose machine has died, for good.
func newFailoverClient(options *redis.FailoverOptions) *redis.Client {
	client := redis.NewFailoverClient(options)
	// The master's client has copied its options. The sentinels' are made later.
	options.ReadTimeout, options.DialTimeout, options.MaxRetries = maxRoundTrip, 2*maxRoundTrip, -1
	return client
}
