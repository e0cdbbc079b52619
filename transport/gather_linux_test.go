package transport

import (
	"testing"
	"time"
)

func TestOnlyASustainedLoadIsGathered(t *testing.T) {
	g, now := gatherer{pause: 250 * time.Microsecond}, time.Now()
	offer := func(perSecond, burst int, length time.Duration) (everBusy bool) {
		for end := now.Add(length); now.Before(end); now = now.Add(time.Duration(burst) * time.Second / time.Duration(perSecond)) {
			g.note(burst, now)
			everBusy = everBusy || g.busy
		}
		return everBusy
	}
	if offer(480, 1, time.Second) || offer(7000, 1, time.Second) || offer(3840, batchSize, time.Second) {
		t.Error("a load of under two datagrams a pause was made to wait")
	}
	if offer(9000, 1, 3*rateWindow); !g.busy {
		t.Error("9,000 datagrams a second were not gathered")
	}
	now = now.Add(time.Second)
	if offer(480, 1, time.Second) {
		t.Error("gathering outlasted the load")
	}
}

func TestABusySocketStillDeliversEverythingAndCloses(t *testing.T) {
	server := listen(t, "127.0.0.1:0", UDPOptions{Sockets: 1, Gather: 2 * time.Millisecond})[0]
	client := listen(t, "127.0.0.1:0", UDPOptions{Sockets: 1})[0]
	in := server.(*batchSocket).in
	for round := range 20 {
		// A window that has yet to begin keeps the socket busy at any speed of this test.
		in.gatherer.busy, in.gatherer.windowStart = true, time.Now().Add(time.Hour)
		// The datagram comes before, during or after the pause.
		time.AfterFunc(time.Duration(round)*200*time.Microsecond, func() {
			client.Write([]Datagram{{Data: []byte{byte(round)}, Remote: server.Addr()}})
		})
		if got := read(t, server, 1)[0].Data; got[0] != byte(round) {
			t.Fatalf("round %d read %v", round, got)
		}
	}
	time.AfterFunc(time.Millisecond, func() { server.Close() })
	if _, err := server.Read(); err == nil {
		t.Fatal("a closed socket was read")
	}
}
