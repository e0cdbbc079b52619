package relay_test

import (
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
