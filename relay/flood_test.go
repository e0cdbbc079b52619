package relay_test

import (
	"encoding/json"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/internal/simnet"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/relay"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// rawPeer is a binding without the SDK, whose congestion control would end a flood.
type rawPeer struct {
	t      *testing.T
	conn   net.Conn
	sealer *wire.Sealer
	opener *wire.Opener
}

func takeSeat(t *testing.T, m *rig.Machine, host *rig.Player) (grant api.Grant) {
	status, _, body := request(t, m, http.MethodPost, "/v1/rooms/"+host.Room().Code+"/join")
	if status != http.StatusOK {
		t.Fatal(body)
	}
	rig.Must(t, json.Unmarshal([]byte(body), &grant))
	return grant
}

// bindRaw returns nil if the relay does not accept the bind.
func bindRaw(t *testing.T, m *rig.Machine, grant api.Grant) *rawPeer {
	base, err := api.ParseBaseURL(m.Config.URL)
	rig.Must(t, err)
	p := &rawPeer{t: t}
	p.conn, err = m.Dial(t.Context(), "udp", grant.Endpoints[0].Resolve(base).UDP)
	rig.Must(t, err)
	t.Cleanup(func() { p.conn.Close() })

	bind, secret := wire.Bind{Ticket: grant.Ticket}, wire.Secret(grant.Secret)
	p.write(bind.Append(nil, secret))
	challenge, _ := wire.ParseChallenge(p.read())
	bind.Cookie = challenge.Cookie
	p.write(bind.Append(nil, secret))
	answer, _ := wire.ParseAnswer(p.read())
	if answer.Status != wire.Accepted {
		return nil
	}
	keys, _ := answer.Verify(secret)
	p.sealer, p.opener = wire.NewSealer(keys.ToRelay), wire.NewOpener(keys.ToPeer)
	return p
}

func (p *rawPeer) write(packet []byte) {
	_, err := p.conn.Write(packet)
	rig.Must(p.t, err)
}

func (p *rawPeer) read() []byte {
	packet := make([]byte, wire.MaxDatagram)
	rig.Must(p.t, p.conn.SetReadDeadline(time.Now().Add(time.Second)))
	n, err := p.conn.Read(packet)
	rig.Must(p.t, err)
	return packet[:n]
}

func (p *rawPeer) send(f wire.Frame) {
	p.write(p.sealer.Seal(f.Append(make([]byte, wire.SealedHeader, wire.MaxDatagram)), new(wire.Nonce)))
}

func TestAPeerThatFloodsAtTenTimesItsLimitCostsOtherRoomsNothing(t *testing.T) {
	const limit, frames, perFrame, size = 300, 120, 50, 1000
	rig.Run(t, 1, func(t *testing.T, w *rig.World) {
		r := w.Relay(limited(relay.Limits{PeerPackets: limit}))
		// Forwarding the whole flood would fill the relay's own uplink twice over.
		r.Machine.SetUplink(simnet.Conditions{BitsPerSecond: 12_000_000, QueueBytes: 256 << 10})
		host := w.Machine(r, broadband).Open(netcode.RoomOptions{})
		client := w.Machine(r, broadband).Join(host)
		target, flooder := w.Machine(r, broadband), w.Machine(r, broadband)
		grant := takeSeat(t, flooder, target.Open(netcode.RoomOptions{}))
		// A second binding must gain its seat nothing.
		bindings := []*rawPeer{bindRaw(t, flooder, grant), bindRaw(t, flooder, grant)}

		for range frames {
			time.Sleep(rig.Frame)
			for i := range perFrame {
				bindings[i%2].send(wire.Frame{Kind: wire.Data, Body: make([]byte, size)})
			}
			rig.Must(t, client.Send(netcode.ServerClientID, []byte("input"), netcode.Unreliable))
		}
		bindings[1].send(wire.Frame{Kind: wire.Ping})
		if pong, err := bindings[1].opener.Open(bindings[1].read()); err != nil || wire.Kind(pong[0]) != wire.Pong {
			t.Errorf("a ping beyond the limit gets %x, %v", pong, err)
		}
		time.Sleep(time.Second)

		// Two seconds' worth may pass, and half a second's at once.
		passed, dropped := target.Stats().BytesReceived/size, int(r.Stats().Drops["peer_packets"])
		if t.Logf("%d packets passed and %d were dropped", passed, dropped); passed < 2*limit || passed > 3*limit || dropped < frames*perFrame-5*limit/2 {
			t.Fail()
		}
		if got := len(host.Records(netcode.Data)); got != frames || r.Machine.Stats().QueueDrops > 0 {
			t.Errorf("the other room got %d of %d messages", got, frames)
		}
	})
}

func TestASeatsBindsAreLimited(t *testing.T) {
	rig.Run(t, 1, func(t *testing.T, w *rig.World) {
		r := w.Relay(limited(relay.Limits{CommandsPerMinute: 4}))
		m := w.Machine(r, broadband)
		grant := takeSeat(t, m, m.Open(netcode.RoomOptions{}))
		for n := range 3 {
			if accepted := bindRaw(t, m, grant) != nil; accepted != (n < 2) {
				t.Errorf("bind %d: accepted is %v", n, accepted)
			}
		}
		if drops := r.Stats().Drops; drops["seat_binds"] != 1 {
			t.Errorf("the drops are %v", drops)
		}
	})
}
