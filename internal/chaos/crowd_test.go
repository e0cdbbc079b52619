//go:build unix

package chaos

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// A room of eight at 60 Hz is 840 messages a second. The default is what two cores
// carry when they run the peers too.
var busyRooms = flag.Int("busy-rooms", 25, "how many of the crowded relay's 250 rooms stream at 60 Hz; the rest stream at 1 Hz")

// killCrowdedRelay has rooms of eight, in which every link streams both ways. A peer
// of a slow room takes longest to notice that its relay has gone.
func killCrowdedRelay(t testing.TB, program string) time.Duration {
	roomCount, busy := 12, 1
	if _, measuring := t.(*testing.B); measuring {
		roomCount, busy = 250, *busyRooms
	}
	c := newCluster(t, program, 3)
	crowded := c.relays[0]
	matches := make([]rig.Match, roomCount)
	var machines []*computer
	for i := range matches {
		machine := pinnedTo(crowded, netcode.Auto)
		machines = append(machines, machine)
		matches[i].Host = rig.Open(t, machine.config, netcode.RoomOptions{Timeout: 30 * time.Second})
		configs := slices.Repeat([]netcode.Config{machine.config}, 7)
		matches[i].Clients = rig.StartAll(t, configs, func(ctx context.Context, config netcode.Config) (*netcode.Peer, error) {
			return netcode.StartClient(ctx, config, matches[i].Host.Room().Code, netcode.JoinOptions{})
		})
	}
	for i, match := range matches {
		period := time.Second
		if i < busy {
			period = rig.Frame
		}
		for _, p := range match.Players() {
			p.Stream(period)
		}
	}
	time.Sleep(2 * time.Second)
	var before time.Duration
	for i, match := range matches {
		before = max(before, match.Stall())
		machines[i].unpin()
	}

	crowded.Kill()
	killed := time.Now()
	for _, match := range matches {
		for _, p := range match.Players() {
			rig.Eventually(t, func() error {
				if p.Stats().Relay == crowded.ID {
					return fmt.Errorf("UID %d has not moved: %s", p.LocalClientID(), p.Story())
				}
				return nil
			})
		}
	}
	took := time.Since(killed)
	t.Logf("%d rooms at 60 Hz and %d at 1 Hz; the longest stall was %v, and %v before the kill",
		busy, roomCount-busy, finish(matches...).Round(ms), before.Round(ms))
	shutDown(matches...)
	return took
}
