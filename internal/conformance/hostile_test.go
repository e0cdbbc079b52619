package conformance

import (
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

func TestAnSDKHostFreesTheSeatOfAClientThatClosesItsLinkAndStaysBound(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		_, client := w.sdkHostWithClient(udp)
		k := client.greet()
		k.send(k.packet(closeFrame, []byte{left}))
		keepAlive(15*time.Second, client)
		time.Sleep(4 * time.Second)
		w.machine().wantSeatEnded(udp, client.grant, kicked)
	})
}

func TestAClientThatClaimsMoveAfterMoveDrawsFewResends(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		host, client := w.sdkHostWithClient(udp)
		k := client.greet()
		check(t, host.Send(1, make([]byte, 20_000), netcode.ReliableSequenced))
		const pathShift = 3
		drawn := 0
		for i := range 1000 {
			header := k.header(0)
			header[0] |= byte(i&1) << pathShift
			k.send(header)
			for time.Sleep(2 * time.Millisecond); len(client.packets) > 0; {
				drawn += len(<-client.packets)
			}
		}
		if drawn < 20_000 || drawn > 300_000 {
			t.Errorf("in 2 s the client drew %d bytes", drawn)
		}
	})
}
