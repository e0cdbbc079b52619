//go:build unix

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random schedule; 0 draws one")
	steps = flag.Int("steps", 10, "the length of the random schedule")
)

// scheduleTimeout outlasts any fault of the schedule, which may not overlap.
const scheduleTimeout = 8 * time.Second

// schedule does random things to a cluster while its matches stream.
type schedule struct {
	*cluster
	random  *rand.Rand
	matches []rig.Match
	// computers are those of the clients that are playing.
	computers map[*rig.Player]*computer
	everyone  []*rig.Player
}

func followRandomSchedule(t testing.TB, program string) time.Duration {
	drawn := *seed
	if drawn == 0 {
		drawn = rand.Uint64()
	}
	var story []string
	defer func() {
		if t.Failed() {
			t.Logf("repeat this with -seed=%d -steps=%d; the steps were %v", drawn, *steps, story)
		}
	}()
	s := &schedule{cluster: newCluster(t, program, 3), random: rand.New(rand.NewPCG(drawn, 0)), computers: map[*rig.Player]*computer{}}
	for _, r := range s.relays {
		host := rig.Open(t, via(r), netcode.RoomOptions{MaxPeers: 256, Timeout: scheduleTimeout})
		host.Stream(rig.Frame)
		s.matches, s.everyone = append(s.matches, rig.Match{Host: host}), append(s.everyone, host)
		s.join(&s.matches[len(s.matches)-1])
	}
	actions := []struct {
		name string
		do   func(*rig.Match)
	}{
		{"join", s.join},
		{"join", s.join},
		{"join", s.join},
		{"leave", s.leave},
		{"kick", s.kick},
		{"crash", s.crash},
		{"kill", s.killRelay},
		{"drain", s.drainRelay},
		{"freeze", s.freezeRelay},
		{"empty Redis", s.emptyRedis},
	}
	for step := range *steps {
		// Dealt as from a deck, so that a short schedule has every action too.
		if step%len(actions) == 0 {
			s.random.Shuffle(len(actions), func(i, j int) { actions[i], actions[j] = actions[j], actions[i] })
		}
		action := actions[step%len(actions)]
		story = append(story, action.name)
		action.do(&s.matches[s.random.IntN(len(s.matches))])
		for _, match := range s.matches {
			match.Flow()
		}
	}
	s.check()
	return 0
}

func (s *schedule) anyRelay() int { return s.random.IntN(len(s.relays)) }

func (s *schedule) join(match *rig.Match) {
	machine := pinnedTo(s.relays[s.anyRelay()], netcode.Network(s.random.IntN(3)))
	client := rig.Join(s.t, machine.config, match.Host.Room().Code)
	machine.unpin()
	client.Stream(rig.Frame)
	match.Clients, s.everyone, s.computers[client] = append(match.Clients, client), append(s.everyone, client), machine
}

// remove takes a random client out of the match, and does something to it.
func (s *schedule) remove(match *rig.Match, how func(*rig.Player)) {
	if len(match.Clients) > 0 {
		i := s.random.IntN(len(match.Clients))
		how(match.Clients[i])
		match.Clients = slices.Delete(match.Clients, i, i+1)
	}
}

func (s *schedule) leave(match *rig.Match) { s.remove(match, func(p *rig.Player) { p.Shutdown() }) }

func (s *schedule) crash(match *rig.Match) {
	s.remove(match, func(p *rig.Player) { s.computers[p].crash() })
}

func (s *schedule) kick(match *rig.Match) {
	s.remove(match, func(p *rig.Player) { rig.Must(s.t, match.Host.DisconnectRemoteClient(p.LocalClientID())) })
}

// killRelay first waits for Redis to have every room, since a room outlives the
// loss of either, and not of both at once.
func (s *schedule) killRelay(*rig.Match) {
	for _, match := range s.matches {
		rig.Eventually(s.t, func() error {
			_, err := s.stored(match.Host.Room().Code)
			return err
		})
	}
	i := s.anyRelay()
	s.relays[i].Kill()
	s.relays[i] = s.start()
}

func (s *schedule) drainRelay(*rig.Match) {
	i := s.anyRelay()
	s.relays[i].Signal(syscall.SIGTERM)
	s.relays[i].AwaitExit()
	s.relays[i] = s.start()
}

func (s *schedule) freezeRelay(*rig.Match) {
	r := s.relays[s.anyRelay()]
	r.Signal(syscall.SIGSTOP)
	time.Sleep(time.Duration(s.random.IntN(3000)) * ms)
	r.Signal(syscall.SIGCONT)
}

func (s *schedule) emptyRedis(*rig.Match) {
	s.redis.Stop()
	time.Sleep(time.Duration(s.random.IntN(2000)) * ms)
	s.redis.Restart()
}

// check holds that who stayed lost nothing, that who went left no seat, that
// each Connect got one Disconnect, and that in the end Redis is clean.
func (s *schedule) check() {
	for _, match := range s.matches {
		s.awaitSeats(match)
		match.Finish()
	}
	shutDown(rig.Match{Host: s.everyone[0], Clients: s.everyone[1:]})
	for _, p := range s.everyone {
		p.Await(netcode.Closed, 1)
		rig.Must(s.t, checkPairs(p))
	}
	s.awaitNoRooms()
}

func checkPairs(p *rig.Player) error {
	seen := map[netcode.UID][]netcode.EventType{}
	for _, r := range p.Records(netcode.Connect, netcode.Disconnect) {
		seen[r.ClientID] = append(seen[r.ClientID], r.Type)
	}
	for _, types := range seen {
		if !slices.Equal(types, []netcode.EventType{netcode.Connect, netcode.Disconnect}) {
			return fmt.Errorf("UID %d saw %s", p.LocalClientID(), p.Story())
		}
	}
	return nil
}
