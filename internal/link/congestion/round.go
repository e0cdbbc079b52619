package congestion

import "time"

// A round collects the acks of one round trip. They tell of the packets that
// were sent in the round before.
type round struct {
	began   time.Duration
	rtt     time.Duration // the least: jitter raises some samples, a queue all
	flights int64         // the sum of the acknowledged packets' flights
	count   int32
	fates   tally
}

func (r *round) acked(p Packet) {
	r.flights += int64(p.flight)
	r.count++
	r.fates.all++
}

func (r *round) timed(rtt time.Duration) {
	if r.rtt == 0 || rtt < r.rtt {
		r.rtt = rtt
	}
}

func (r *round) endsWith(p Packet, now time.Duration) bool {
	return p.SentAt >= r.began && now-r.began >= minRound
}

// flight returns the mean of the bytes that were in flight.
func (r *round) flight() float64 { return float64(r.flights) / float64(max(r.count, 1)) }

// judge sets the window by a finished round.
func (c *Controller) judge(r *round) {
	p := &c.path
	if p.calm == calmListening {
		p.learn(r)
		return
	}
	calm := p.calm == calmSending
	flight, queue := r.flight(), r.rtt-p.rtt
	if calm {
		p.calm = calmListening
	} else {
		p.calmWindow = maxWindow
		if flight >= 0.7*float64(c.window) || c.flooding {
			// What arrived, less what stood in a queue, is what the path holds.
			held := flight * (1 - r.fates.rate()) * float64(p.rtt) / float64(r.rtt)
			p.calmWindow = max(minWindow, int(calmGain*held))
		}
	}
	c.judgeFlood(r, queue)
	if flight < float64(c.window)/2 {
		p.strikes, p.recent = 0, tally{}
		return // the game set the pace, so the round says nothing of the window
	}

	p.recent = p.recent.plus(r.fates)
	lossy, queued := p.recent.exceeds(p.loss), queue > p.target()
	suspect := lossy || queue > 2*p.target() || p.recent.rate() > p.loss.rate()+0.05
	window := float64(c.window)
	if queued {
		window = flight*float64(p.rtt+p.target())/float64(r.rtt) + fairShare
	}
	if lossy {
		excess := (1 - p.recent.rate()) / (1 - min(p.loss.rate(), floodLoss))
		window = min(window, flight*max(excess, 0.5))
		c.opening = false
	}
	c.resize(window)
	p.score(lossy, queued, suspect)
	if p.strikes >= maxStrikes && !calm {
		p.beginCalm()
	}
}

// judgeFlood decides whether unreliable data must keep to the window.
func (c *Controller) judgeFlood(r *round, queue time.Duration) {
	unreliable := c.flight - c.reliable
	drowned := r.fates.lost >= 8 && r.fates.rate() > floodLoss
	switch {
	case unreliable > unreliableWindow && (queue > floodQueue || drowned && c.path.drowned):
		c.flooding = true
	case unreliable < max(c.window, unreliableWindow)/2:
		c.flooding = false
	}
	c.path.drowned = drowned
}
