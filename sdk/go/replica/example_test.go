package replica_test

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/roomrelay/roomrelay/relay"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/replica"
	"github.com/roomrelay/roomrelay/transport"
)

type (
	Ball   struct{ X float64 }
	Paddle struct {
		Player netcode.PID
		Y      float64
		Score  int
	}
	Move struct{ Direction int }
)

// Pong is the same on every peer, since any of them may become the host.
type Pong struct {
	peer    *netcode.Peer
	world   *replica.World
	balls   *replica.Kind[Ball]
	paddles *replica.Kind[Paddle]
	move    *replica.Input[Move]
}

func NewPong(peer *netcode.Peer) *Pong {
	g := &Pong{peer: peer, world: replica.New(peer, replica.Options{})}
	g.balls = replica.Register(g.world, replica.Spec[Ball]{
		Name:   "ball",
		Fields: []replica.Field[Ball]{replica.Float(func(b *Ball) *float64 { return &b.X }, 0, 800, 0.25)},
		Lerp:   func(a, b Ball, f float64) Ball { return Ball{a.X + (b.X-a.X)*f} },
	})
	g.paddles = replica.Register(g.world, replica.Spec[Paddle]{
		Name: "paddle",
		Fields: []replica.Field[Paddle]{
			replica.String(func(p *Paddle) *netcode.PID { return &p.Player }, 64),
			replica.Float(func(p *Paddle) *float64 { return &p.Y }, 0, 600, 0.25),
			replica.Int(func(p *Paddle) *int { return &p.Score }, 0, 99),
		},
	})
	g.move = replica.RegisterInput(g.paddles,
		func(p *Paddle, m Move) { p.Y = min(max(p.Y+8*float64(m.Direction), 0), 600) },
		replica.Int(func(m *Move) *int { return &m.Direction }, -1, 1))
	return g
}

func (g *Pong) Frame() {
	for e := g.peer.PollEvent(); e.Type != netcode.Nothing; e = g.peer.PollEvent() {
		if g.world.Handle(e) {
			continue
		}
		isHost := g.peer.LocalClientID() == netcode.ServerClientID
		if _, _, has := g.PaddleOf(e.PID); e.Type == netcode.Connect && isHost && !has {
			must(g.paddles.Spawn(e.ClientID, Paddle{Player: e.PID, Y: 300}))
		}
	}
	g.world.Tick()
}

func (g *Pong) PaddleOf(player netcode.PID) (replica.ID, Paddle, bool) {
	for id, p := range g.paddles.All() {
		if p.Player == player {
			return id, p, true
		}
	}
	return 0, Paddle{}, false
}

// A guest moves its paddle with prediction, and carries on when the host leaves.
func Example() {
	host, guest, stop := startMatch()
	defer stop()
	playUntil(func() bool { _, _, ok := guest.PaddleOf("guest"); return ok }, host, guest)

	id, _, _ := guest.PaddleOf("guest")
	check(guest.move.Apply(id, Move{Direction: 1}))
	mine, _ := guest.paddles.Get(id)
	theirs, _ := host.paddles.Get(id)
	fmt.Println("at once:", mine.Y, "on the guest,", theirs.Y, "on the host")

	playUntil(func() bool { theirs, _ = host.paddles.Get(id); return theirs.Y == mine.Y }, host, guest)
	theirs.Score++
	check(host.paddles.Set(id, theirs))
	playUntil(func() bool { mine, _ = guest.paddles.Get(id); return mine.Score > 0 }, host, guest)

	host.peer.Shutdown()
	playUntil(func() bool { return guest.peer.LocalClientID() == netcode.ServerClientID }, guest)
	mine, _ = guest.paddles.Get(id)
	fmt.Printf("the new host has %+v\n", mine)
	// Output:
	// at once: 308 on the guest, 300 on the host
	// the new host has {Player:guest Y:308 Score:1}
}

// Objects that others move are drawn a little in the past, between two values.
func ExampleKind_At() {
	host, guest, stop := startMatch()
	defer stop()
	id := must(host.balls.Spawn(netcode.ServerClientID, Ball{X: 100}))
	playUntil(func() bool { _, ok := guest.balls.Get(id); return ok }, host, guest)

	check(host.balls.Set(id, Ball{X: 200}))
	playUntil(func() bool {
		drawn, _ := guest.balls.At(id, guest.world.Now()-100*time.Millisecond)
		return drawn.X == 200
	}, host, guest)
	fmt.Println("the ball has arrived")
	// Output: the ball has arrived
}

// startMatch runs a relay, as "go run ./cmd/relay" would, and two players.
func startMatch() (host, guest *Pong, stop func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := must(relay.Start(relay.Config{HTTP: listener, UDP: must(transport.ListenUDP("127.0.0.1:0", transport.UDPOptions{}))}))
	ctx, url := context.Background(), listener.Addr().String()
	host = NewPong(must(netcode.StartHost(ctx, netcode.Config{URL: url}, netcode.RoomOptions{HostMigration: true})))
	guest = NewPong(must(netcode.StartClient(ctx, netcode.Config{URL: url, PID: "guest"}, host.peer.Room().Code, netcode.JoinOptions{})))
	return host, guest, func() {
		guest.peer.Shutdown()
		host.peer.Shutdown()
		check(server.Close())
	}
}

func playUntil(done func() bool, games ...*Pong) {
	for start := time.Now(); !done(); time.Sleep(time.Second / 60) {
		if time.Since(start) > 20*time.Second {
			panic("the game is stuck")
		}
		for _, g := range games {
			g.Frame()
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
