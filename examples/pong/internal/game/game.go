// Package game is Pong without a screen: the rules, the lobby, and all that goes
// over the network. The web page and the bot both play through it.
//
// Every peer runs the same code, since any of them may become the host.
package game

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/replica"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

const (
	// App and version keep other games, and other releases of this one, out of a room.
	App     = "pong"
	version = "1"

	maxPeers = 16
	// maxFrame is the most time that one frame plays. A host that stalls for longer
	// slows the game down, rather than deciding points that nobody saw.
	maxFrame = 100 * time.Millisecond
)

// Options say who plays, and where.
type Options struct {
	// Code is the room to join. Without one, the player opens a room.
	Code string
	Name string
	// Bot marks a player who gives way to people.
	Bot bool
	// OnBreak, if set, hears of each brick that goes. It runs inside Frame.
	OnBreak func(Brick)
}

// Game is one player's part in a room. Use it from one goroutine at a time.
type Game struct {
	peer    *netcode.Peer
	calls   *rpc.Endpoint
	court   *court
	referee *referee
	self    netcode.PID

	roster roster
	chat   chat
	pace   pace
	seat   seat

	lastFrame, lastEvent time.Time
}

// Start opens or joins a room on the relay that config names.
func Start(ctx context.Context, config netcode.Config, o Options) (*Game, error) {
	config.App, config.Version, config.MemberProperties = App, version, profile(o)
	var peer *netcode.Peer
	var err error
	if o.Code == "" {
		peer, err = netcode.StartHost(ctx, config, netcode.RoomOptions{MaxPeers: maxPeers, HostMigration: true})
	} else {
		peer, err = netcode.StartClient(ctx, config, o.Code, netcode.JoinOptions{})
	}
	if err != nil {
		return nil, err
	}

	g := &Game{peer: peer, calls: rpc.New(peer, rpc.Options{}), roster: newRoster(peer.Room()), pace: pace{}}
	g.lastFrame, g.lastEvent = time.Now(), time.Now()
	g.self, _ = peer.PIDOf(peer.LocalClientID())
	g.court = newCourt(peer, func(_ replica.ID, b Brick) {
		if o.OnBreak != nil {
			o.OnBreak(b)
		}
	})
	g.referee = &referee{court: g.court}
	g.handleChat()
	g.handleSeats()
	return g, nil
}

// Frame plays the time since the last. The player's paddle moves down by reach, or
// as much of that as its speed allows. After an error, call Close.
func (g *Game) Frame(reach float64) error {
	now := time.Now()
	elapsed := min(now.Sub(g.lastFrame), maxFrame)
	g.lastFrame = now

	for e := g.peer.PollEvent(); e.Type != netcode.Nothing; e = g.peer.PollEvent() {
		g.lastEvent = now
		if g.court.Handle(e) || g.calls.Handle(e) || e.Type == netcode.Data {
			continue
		}
		if e.Type == netcode.Closed {
			return fmt.Errorf("you are out of the room (%v)", e.Reason)
		}
		g.follow(e)
	}
	g.seekSeat()
	err := g.steer(reach, elapsed)
	if g.isHost() {
		g.matchPaddlesToPlayers()
		g.referee.judge(elapsed)
	}
	g.court.Tick()
	return errors.Join(err, g.referee.err)
}

// follow keeps up with who is in the room, and who hosts it.
func (g *Game) follow(e netcode.Event) {
	if e.Type == netcode.HostChanged && g.isHost() {
		g.referee.takeOver()
	}
	before := g.roster
	g.roster = newRoster(g.peer.Room())
	for _, news := range g.roster.changesSince(before) {
		g.chat.add(Line{Text: news})
	}
}

// steer moves the player's paddle at once, and has the host do the same.
func (g *Game) steer(reach float64, elapsed time.Duration) error {
	id, paddle := g.court.paddleOf(g.self)
	limit := paddleSpeed * elapsed.Seconds()
	s, moved := stride{By: clamp(reach, -limit, limit)}, paddle
	if moved.step(s); id == 0 || math.Abs(moved.aim-paddle.aim) < grain {
		return nil
	}
	err := g.court.move.Apply(id, s)
	if errors.Is(err, netcode.ErrUnknownClient) || errors.Is(err, netcode.ErrBacklog) ||
		errors.Is(err, netcode.ErrClosed) || errors.Is(err, replica.ErrNotOwner) {
		return nil // The paddle waits while the host is away.
	}
	return err
}

func (g *Game) isHost() bool { return g.peer.LocalClientID() == netcode.ServerClientID }

// Leave starts to leave the room, and does not wait.
func (g *Game) Leave() { _ = g.peer.DisconnectLocalClient() }

// Close leaves the room, and waits until that is done.
func (g *Game) Close() { g.peer.Shutdown() }
