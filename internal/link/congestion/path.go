package congestion

import "time"

// A calm round takes two rounds: one to send, and one to hear the acks.
type calmStage uint8

const (
	calmOver calmStage = iota
	calmSending
	calmListening
)

// Growth speeds up with the number of rounds in a row that showed no congestion.
const (
	briskRound = 3 // from here on, it risks growthQueue
	boldRound  = 9 // from here on, the path is clearly much wider than the window
)

// A path is what the controller believes of the route when it is not congested.
type path struct {
	rtt     time.Duration
	jitter  time.Duration // the mean change from one RTT to the next
	lastRTT time.Duration
	emptyAt time.Duration // when an RTT last showed no queue

	loss   tally // in calm rounds
	recent tally // in the rounds since the last verdict

	calmWindow int
	period     uint32 // of calmEvery, in which the last calm round began
	calm       calmStage
	quiet      uint8 // rounds in a row without congestion
	strikes    uint8 // rounds in a row with much of it
	drowned    bool  // the last round lost more than floodLoss
}

// target returns the queue to aim for.
func (p *path) target() time.Duration { return targetQueue + 2*p.jitter }

// timed takes in an RTT, and reports whether the queue was short just now.
func (p *path) timed(rtt, now time.Duration) bool {
	if p.rtt == 0 {
		p.rtt, p.lastRTT, p.calmWindow = rtt, rtt, maxWindow
	}
	p.rtt = min(p.rtt, rtt)
	p.jitter += ((rtt - p.lastRTT).Abs() - p.jitter) / 16
	p.lastRTT = rtt
	if rtt <= p.rtt+p.target() {
		p.emptyAt = now
	}
	return now-p.emptyAt <= min(4*p.jitter, p.rtt/2)
}

// gain returns by what share of itself the window may grow in a round.
func (p *path) gain() float64 {
	brisk := min(max(float64(growthQueue)/float64(p.rtt), 0.125), 1)
	switch {
	case p.quiet < briskRound:
		return min(brisk, float64(int(1)<<p.quiet)/32)
	case p.quiet < boldRound:
		return brisk
	}
	return min(1, brisk*float64(2+p.quiet-boldRound))
}

// score keeps count of good and bad rounds.
func (p *path) score(lossy, queued, suspect bool) {
	switch {
	case lossy:
		p.quiet = 0
	case queued:
		p.quiet = min(p.quiet, 1)
	case suspect:
		p.quiet = min(p.quiet+1, briskRound)
	default:
		p.quiet = min(p.quiet+1, 2*boldRound)
	}
	if lossy {
		p.recent = tally{}
	} else if p.recent.all > 100 {
		p.recent = p.recent.times(0.5)
	}
	if p.strikes++; !suspect {
		p.strikes = 0
	}
}

func (p *path) beginCalm() { p.calm, p.strikes = calmSending, 0 }

// learn takes the acks of a calm round as the truth about the path.
func (p *path) learn(r *round) {
	p.rtt = r.rtt
	if r.fates.exceeds(p.loss) || p.loss.exceeds(r.fates) {
		p.loss = tally{}
	}
	p.loss = p.loss.times(0.75).plus(r.fates)
	p.recent, p.calm, p.strikes = tally{}, calmOver, 0
}
