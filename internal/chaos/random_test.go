//go:build unix

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/redistest"
	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random schedule; 0 draws one")
	steps = flag.Int("steps", len(actions), "the length of the random schedule")
)

// scheduleTimeout leaves a client time for three detours around a cut.
const scheduleTimeout = 8 * time.Second

// schedule does random things to a cluster while its matches stream.
type schedule struct {
	*cluster
	random  *rand.Rand
	proxy   *redistest.Proxy
	matches []rig.Match
	// computers are those of the clients that are playing.
	computers map[*rig.Player]*computer
	everyone  []*rig.Player

	faults []fault
	// disturbed is when relays last came, went, or got in touch again.
	disturbed time.Time
	// rotations counts the steps by which the secret has been rotated.
	rotations int
	story     []string
}

type action struct {
	name string
	do   func(*schedule, *rig.Match)
}

var actions = []action{
	{"join", (*schedule).join},
	{"join", (*schedule).join},
	{"join", (*schedule).join},
	{"leave", (*schedule).leave},
	{"kick", (*schedule).kick},
	{"crash", (*schedule).crash},
	{"kill", (*schedule).killRelay},
	{"kill", (*schedule).killRelay},
	{"drain", (*schedule).drainRelay},
	{"freeze", (*schedule).freezeRelay},
	{"stop Redis", (*schedule).stopRedis},
	{"stop Redis", (*schedule).stopRedis},
	{"slow Redis", (*schedule).slowRedis},
	{"cut", (*schedule).cutMesh},
	{"cut", (*schedule).cutMesh},
	{"rotate", (*schedule).rotate},
}

func followRandomSchedule(t testing.TB, program string) time.Duration {
	drawn := *seed
	if drawn == 0 {
		drawn = rand.Uint64()
	}
	s := newSchedule(t, program, drawn)
	defer func() {
		if t.Failed() || testing.Verbose() {
			t.Logf("repeat this with -seed=%d -steps=%d; it went:\n%s", drawn, *steps, strings.Join(s.story, "\n"))
		}
	}()
	deck := slices.Clone(actions)
	for step := range *steps {
		// Dealt as from a deck, so that a short schedule has every action too.
		if step%len(deck) == 0 {
			s.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		next := deck[step%len(deck)]
		s.tell(next.name)
		next.do(s, &s.matches[s.random.IntN(len(s.matches))])
		for _, match := range s.matches {
			match.Flow()
			if story := match.Host.Story(); strings.Contains(story, "Closed") {
				t.Fatal("a host saw", story)
			}
		}
		s.ageFaults()
	}
	s.heal(frozenRelay, stoppedRedis, slowRedis, cutInMesh)
	s.check()
	return 0
}

func newSchedule(t testing.TB, program string, seed uint64) *schedule {
	s := &schedule{cluster: newCluster(t, program, 0), random: rand.New(rand.NewPCG(seed, 0)), computers: map[*rig.Player]*computer{}}
	s.proxy, s.mesh = redistest.Delay(t, s.redis.Addr()), newSwitchboard(t)
	s.redisURL, s.secrets = "redis://"+s.proxy.Addr(), secretsAfter(0)
	s.replenish()
	for _, r := range s.relays {
		host := rig.Open(t, via(r), netcode.RoomOptions{MaxPeers: 256, Timeout: scheduleTimeout})
		host.Stream(rig.Frame)
		s.matches, s.everyone = append(s.matches, rig.Match{Host: host}), append(s.everyone, host)
		s.join(&s.matches[len(s.matches)-1])
	}
	return s
}

// tell adds to the story, with the time as the relays log it.
func (s *schedule) tell(what string) {
	s.story = append(s.story, fmt.Sprintf("%s %s, during %v", time.Now().Format("15:04:05.000"), what, s.faults))
}

func (s *schedule) join(match *rig.Match) {
	s.heal(stoppedRedis)
	machine := pinnedTo(s.anyRelay(), netcode.Network(s.random.IntN(3)))
	if s.suffers(cutInMesh) {
		machine.unpin()
	}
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
