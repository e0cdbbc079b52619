package relay_test

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/internal/simnet"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// A handshake then takes far longer than the round trip that the peer knows. The same
// happens when a crowd moves at once, and the relay is slow to answer.
func TestAPeerMovesOnAPathThatHasBecomeSlow(t *testing.T) {
	for _, network := range []netcode.Network{netcode.UDP, netcode.WebSocket} {
		t.Run(network.String(), func(t *testing.T) {
			rig.Run(t, 1, func(t *testing.T, w *rig.World) {
				first := w.ClusterRelay()
				w.ClusterRelay()
				fast := simnet.Conditions{Delay: 5 * time.Millisecond}
				laptop := w.Machine(first, fast).Over(network)
				host := w.Machine(first, fast).Open(netcode.RoomOptions{})
				match := rig.Match{Host: host, Clients: []*rig.Player{laptop.Join(host)}}
				match.Stream(rig.Frame)

				laptop.SetLinks(simnet.Conditions{Delay: 300 * time.Millisecond})
				first.Close()
				time.Sleep(15 * time.Second)
				match.Finish()
				if moves := match.Clients[0].Stats().Moves; moves == 0 {
					t.Error("the client did not move")
				}
			})
		})
	}
}

func TestAPeerThatARelayHasChallengedTriesNoOtherMeanwhile(t *testing.T) {
	rig.Run(t, 1, func(t *testing.T, w *rig.World) {
		first := w.ClusterRelay()
		w.ClusterRelay()
		w.ClusterRelay()
		laptop := w.Machine(first, simnet.Conditions{Delay: time.Millisecond})
		var dials atomic.Int32
		laptop.Config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			dials.Add(1)
			return laptop.Dial(ctx, network, address)
		}
		host := laptop.Open(netcode.RoomOptions{})
		time.Sleep(3 * time.Second)

		// The challenge now comes before the next endpoint's turn, and the answer after it.
		laptop.SetLinks(simnet.Conditions{Delay: 30 * time.Millisecond})
		dials.Store(0)
		first.Close()
		time.Sleep(3 * time.Second)
		if moves := host.Stats().Moves; moves != 1 || dials.Load() != 1 {
			t.Errorf("%d moves took %d sockets", moves, dials.Load())
		}
	})
}
