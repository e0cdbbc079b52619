package bot

import (
	"math"
	"math/rand/v2"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
)

const (
	// sight is how many seconds before a ball arrives the bot starts for it.
	sight = 0.9
	// sloppiness times a ball's speed is the most by which the bot misjudges it. A
	// serve is always within the paddle, and a fast ball often is not.
	sloppiness = 0.115
	// eagerness is the share of the way that the bot tries to go in a frame.
	eagerness = 0.15
)

// eye decides where the paddle goes.
type eye struct {
	// watched is the velocity for which misjudgment was drawn. A bounce draws another.
	watched     geom.Vec
	misjudgment float64
}

// reach returns how far to move: to meet the next ball, or else back to the middle.
func (e *eye) reach(view *game.View) float64 {
	paddle, playing := view.PaddleOf(view.Self)
	if !playing {
		return 0
	}
	target, soonest := game.Height/2, sight
	var next game.Ball
	for _, ball := range view.Balls {
		seconds := (paddle.Centre().X - ball.At.X) / ball.Velocity.X
		if ball.Velocity.X*paddle.Side.Forward() < 0 && seconds > 0 && seconds < soonest {
			next, soonest = ball.Ball, seconds
		}
	}
	if next.Velocity != e.watched {
		e.watched, e.misjudgment = next.Velocity, (2*rand.Float64()-1)*sloppiness*next.Velocity.Len()
	}
	if soonest < sight {
		target = fold(next.At.Y+next.Velocity.Y*soonest) + e.misjudgment
	}
	return (target - paddle.Y) * eagerness
}

// fold returns where a ball is, after the top and the bottom have turned it back
// from y.
func fold(y float64) float64 {
	const span = game.Height - 2*game.BallRadius
	return game.BallRadius + math.Abs(math.Remainder(y-game.BallRadius, 2*span))
}
