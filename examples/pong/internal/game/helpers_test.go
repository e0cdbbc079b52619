package game

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
	"github.com/roomrelay/roomrelay/sdk/go/netcode/netcodetest"
)

const frame = time.Second / 60

// rough is a client's connection: a round trip of about 100 ms, with loss.
var rough = netcodetest.Conditions{Loss: 0.05, Delay: 45 * time.Millisecond, Jitter: 10 * time.Millisecond}

// player is a real game on a machine in memory.
type player struct {
	*Game
	machine *netcodetest.Machine
	// reach is what the player's hand does, and broken what OnBreak has counted.
	reach   float64
	broken  int
	crashed bool
}

func (p *player) crash() {
	p.machine.Crash()
	p.crashed = true
}

func (p *player) paddleY(side Side) float64 { return p.View().Paddles[side].Y }

// table is a room in virtual time, with the host on the left and a guest on the right.
type table struct {
	t           *testing.T
	network     *netcodetest.Network
	players     []*player
	host, guest *player
}

func atTable(t *testing.T, test func(*testing.T, *table)) {
	synctest.Test(t, func(t *testing.T) {
		tb := &table{t: t, network: netcodetest.New(t, netcodetest.Options{Seed: 1})}
		tb.host = tb.join(Options{Name: "Left"})
		tb.until("the host sits", func() bool { return tb.host.View().Paddles[Left].Player == tb.host.self })
		tb.guest = tb.join(Options{Name: "Right"})
		tb.until("the guest sits", func() bool { return tb.guest.View().Paddles[Right].Player == tb.guest.self })
		test(t, tb)
	})
}

func (tb *table) join(o Options) *player {
	p := &player{machine: tb.network.Machine()}
	o.OnBreak = func(Brick) { p.broken++ }
	if tb.host != nil {
		o.Code = tb.host.roster.code
		p.machine.SetConditions(rough)
	}
	var err error
	if p.Game, err = Start(tb.t.Context(), p.machine.Config, o); err != nil {
		tb.t.Fatal(err)
	}
	tb.t.Cleanup(p.Close)
	tb.players = append(tb.players, p)
	return p
}

// until plays frames on every peer, for at most two minutes.
func (tb *table) until(what string, done func() bool) {
	tb.t.Helper()
	for start := time.Now(); !done(); {
		if time.Since(start) > 2*time.Minute {
			tb.t.Fatalf("waited in vain until %s", what)
		}
		time.Sleep(frame)
		for _, p := range tb.players {
			if p.crashed {
				continue
			}
			if err := p.Frame(p.reach); err != nil {
				tb.t.Fatal(err)
			}
		}
	}
}

func (tb *table) wait(d time.Duration) {
	tb.t.Helper()
	end := time.Now().Add(d)
	tb.until("time passes", func() bool { return time.Now().After(end) })
}

func (tb *table) untilPhase(p *player, phase Phase) Match {
	tb.t.Helper()
	tb.until("the phase changes", func() bool { return p.View().Match.Phase == phase })
	return p.View().Match
}

// shoot waits for a rally, and swaps its balls for one of the left side's.
func (tb *table) shoot(from, velocity geom.Vec) {
	tb.t.Helper()
	tb.untilPhase(tb.host, Rally)
	r := tb.host.referee
	destroyAll(r, r.balls)
	spawn(r, r.balls, Ball{At: from, Velocity: velocity, Hitter: Left})
}

// scoreFor shoots past the other side's paddle.
func (tb *table) scoreFor(side Side) {
	tb.t.Helper()
	tb.shoot(geom.Vec{X: Width/2 + 400*side.Forward(), Y: 50}, geom.Vec{X: maxSpeed * side.Forward()})
	tb.until("the point is over", func() bool { return tb.host.View().Match.Phase != Rally })
}
