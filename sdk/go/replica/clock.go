package replica

import "time"

const (
	// clockWindow is long enough to hold a packet that met no queue.
	clockWindow = 2 * time.Second
	// An error of up to clockJump is mended by running 1/clockSlew fast or slow.
	clockJump = 250 * time.Millisecond
	clockSlew = 20
	// maxMicros is 71 years. It keeps sums of times from overflowing.
	maxMicros = 1 << 51
)

// clock estimates the host's time as an offset from the local one.
type clock struct {
	offset time.Duration
	// slewed is the local time up to which offset has moved towards target.
	target, slewed time.Duration
	// set is false until a host has been heard, and heard until the present one has.
	set, heard bool
	// best is the highest offset of this window and of the last. Queues and slow
	// frames only ever lower a sample.
	best  [2]time.Duration
	began time.Duration
}

func (c *clock) at(local time.Duration) time.Duration {
	// Whole steps only, so that frequent calls lose nothing to rounding.
	step := (local - c.slewed) / clockSlew
	c.slewed += step * clockSlew
	c.offset += min(max(c.target-c.offset, -step), step)
	return local + c.offset
}

// observe takes the time of a packet that the host sent half a round trip ago.
func (c *clock) observe(sent, rtt, local time.Duration) {
	c.at(local)
	sample := sent - local
	switch {
	case !c.heard:
		c.best, c.began = [2]time.Duration{sample, sample}, local
	case local-c.began > clockWindow:
		c.best, c.began = [2]time.Duration{sample, c.best[0]}, local
	default:
		c.best[0] = max(c.best[0], sample)
	}
	c.target = max(c.best[0], c.best[1]) + rtt/2
	if !c.set || (c.target-c.offset).Abs() > clockJump {
		c.offset = c.target
	}
	c.set, c.heard = true, true
}
