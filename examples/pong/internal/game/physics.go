package game

import (
	"math"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
)

const (
	// Each return is faster, so that every rally ends. Speeds are a second.
	serveSpeed, speedUp, maxSpeed = 420.0, 1.07, 1100.0
	// maxAngle is that of a return from a paddle's very end. No bounce is steeper,
	// or a ball could go up and down for ever.
	maxAngle = 55 * math.Pi / 180
	// runOff is how far a ball flies beyond the court before it counts, so that
	// clients, who draw it in the past, see it leave.
	runOff = 70.0
	// maxStep moves the fastest ball by half its radius, so that it passes through nothing.
	maxStep = 4 * time.Millisecond
)

// fly moves a ball, and bounces it off the top and the bottom.
func (b *Ball) fly(step time.Duration) {
	b.At = b.At.Add(b.Velocity.Times(step.Seconds()))
	if inside := clamp(b.At.Y, BallRadius, Height-BallRadius); inside != b.At.Y {
		b.Velocity.Y = math.Copysign(b.Velocity.Y, inside-b.At.Y)
		b.At.Y = inside
	}
}

// meetPaddle returns a ball that touches a paddle. The further from the paddle's
// middle, the steeper: that is how players aim.
func (b *Ball) meetPaddle(p Paddle) {
	shape := geom.Box(p.Centre(), PaddleWidth, p.Length)
	if _, touching := shape.Touch(b.At, BallRadius); !touching || b.Velocity.X*p.Side.Forward() > 0 {
		return
	}
	offset := clamp((b.At.Y-p.Y)/(p.Length/2), -1, 1)
	b.Velocity = geom.Polar(min(b.Velocity.Len()*speedUp, maxSpeed), offset*maxAngle)
	b.Velocity.X *= p.Side.Forward()
	b.Hitter = p.Side
}

// meetBrick bounces a ball off a brick, and reports whether that was a hit.
func (b *Ball) meetBrick(brick *Brick) bool {
	contact, touching := brick.Shape.Touch(b.At, BallRadius)
	if !touching {
		return false
	}
	hit := b.Velocity.Dot(contact.Normal) < 0
	b.At = b.At.Add(contact.Normal.Times(contact.Depth))
	b.Velocity = flatten(b.Velocity.Bounce(contact.Normal))
	return hit
}

// flatten holds a velocity within maxAngle of the court's length.
func flatten(v geom.Vec) geom.Vec {
	flat := geom.Polar(v.Len(), clamp(math.Atan2(v.Y, math.Abs(v.X)), -maxAngle, maxAngle))
	flat.X = math.Copysign(flat.X, v.X)
	return flat
}

// scorer returns who wins a ball, once it is out.
func (b *Ball) scorer() (side Side, out bool) {
	if b.At.X < -runOff {
		return Right, true
	}
	return Left, b.At.X > Width+runOff
}
