package game

import (
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/replica"
)

const (
	// cushion is how much further back than the trip from the host a client draws:
	// three frames, so that a lost packet or two do not show.
	cushion = 50 * time.Millisecond
	// silence is four of the packets that a host sends even when nothing moves.
	silence = time.Second
	// A trail is where a ball was at this many moments, this far apart.
	trailLength, trailStep = 9, 14 * time.Millisecond
)

// View is what a player sees at one moment.
type View struct {
	Code    string
	Self    netcode.PID
	Players []Player
	Chat    []Line
	// RTT is the round trip to the host. The host's is to its farthest client, or
	// to the relay while it has none.
	RTT time.Duration
	// HostSilent holds while a client waits for its host, or for the next one.
	HostSilent bool

	Match Match
	// Countdown falls from 1 to 0 before a serve.
	Countdown float64
	// Paddles have no Length until the host's have arrived.
	Paddles [2]Paddle
	Balls   []BallView
	Bricks  []Brick
}

// BallView is a ball and where it has been, latest first.
type BallView struct {
	Ball
	ID    replica.ID
	Trail [trailLength]geom.Vec
}

// View returns the player's own paddle as predicted, and what others move as it was
// a moment ago, between two of the host's ticks.
func (g *Game) View() View {
	c := g.court
	v := View{Code: g.roster.code, Self: g.self, Players: g.roster.players, Chat: g.chat, RTT: g.rtt()}
	then := c.Now()
	if !g.isHost() {
		then -= v.RTT/2 + cushion
		v.HostSilent = g.lastFrame.Sub(g.lastEvent) > silence
	}
	if _, v.Match = c.match(); v.Match.Phase == Serving {
		v.Countdown = clamp(float64(v.Match.Until-then)/float64(serveDelay), 0, 1)
	}
	v.Match.LevelName = tidy(v.Match.LevelName, MaxLine)
	for id, paddle := range c.paddles.All() {
		if paddle.Player == g.self {
			paddle.Y = paddle.aim
		} else {
			past, _ := c.paddles.At(id, then)
			paddle.Y = past.Y
		}
		v.Paddles[paddle.Side] = paddle
	}
	// A host that runs other code could send enough balls and bricks to freeze a page.
	for id := range c.balls.All() {
		if len(v.Balls) == maxBalls {
			break
		}
		ball := BallView{ID: id}
		ball.Ball, _ = c.balls.At(id, then)
		for i := range ball.Trail {
			past, _ := c.balls.At(id, then-time.Duration(i)*trailStep)
			ball.Trail[i] = past.At
		}
		v.Balls = append(v.Balls, ball)
	}
	for _, brick := range c.bricks.All() {
		if v.Bricks = append(v.Bricks, brick); len(v.Bricks) == maxBricks {
			break
		}
	}
	return v
}

func (g *Game) rtt() (farthest time.Duration) {
	stats := g.peer.Stats()
	if len(stats.Links) == 0 {
		return stats.RelayRTT
	}
	for _, link := range stats.Links {
		farthest = max(farthest, link.RTT)
	}
	return farthest
}

// PaddleOf returns a player's paddle, or false for a spectator.
func (v *View) PaddleOf(player netcode.PID) (Paddle, bool) {
	for _, paddle := range v.Paddles {
		if paddle.Player == player {
			return paddle, true
		}
	}
	return Paddle{}, false
}

// NameOn returns who plays a side, or "" for nobody.
func (v *View) NameOn(side Side) string {
	player, _ := roster{players: v.Players}.find(v.Paddles[side].Player)
	return player.Name
}
