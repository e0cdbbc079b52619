package geom

import (
	"math"
	"math/rand/v2"
	"testing"
)

// distance is from a point to a polygon, and negative inside. It uses no axes.
func distance(p Polygon, point Vec) float64 {
	nearest, sign := math.Inf(1), -1.0
	for i, from := range p.Outline() {
		edge, to := p.Corners[(i+1)%p.Count].Sub(from), point.Sub(from)
		along := min(max(to.Dot(edge)/edge.Dot(edge), 0), 1)
		nearest = min(nearest, to.Sub(edge.Times(along)).Len())
		if edge.X*to.Y-edge.Y*to.X < 0 {
			sign = 1
		}
	}
	return sign * nearest
}

func TestTouchAgreesWithTheDistanceAndLeadsOut(t *testing.T) {
	const radius, tolerance = 9, 1e-6
	rng, touches := rand.New(rand.NewPCG(1, 2)), 0
	within := func(low, high float64) Vec {
		return Vec{low + rng.Float64()*(high-low), low + rng.Float64()*(high-low)}
	}
	for range 5000 {
		p, ball := Regular(Vec{}, within(10, 60), 3+rng.IntN(6), rng.Float64()*7), within(-70, 70)
		contact, touching := p.Touch(ball, radius)
		depth := radius - distance(p, ball)
		if touching != (depth > 0) {
			t.Fatalf("%v and a ball at %v: touching is %v at a depth of %v", p, ball, touching, depth)
		}
		if !touching {
			continue
		}
		touches++
		out := ball.Add(contact.Normal.Times(contact.Depth))
		if math.Abs(contact.Depth-depth) > tolerance || math.Abs(distance(p, out)-radius) > tolerance {
			t.Fatalf("%v and a ball at %v: got %+v, want a depth of %v", p, ball, contact, depth)
		}
	}
	if touches < 500 {
		t.Fatalf("only %d balls touched", touches)
	}
}

func TestBounceMirrorsOnlyWhatApproaches(t *testing.T) {
	up := Vec{0, -1}
	if in, out := (Vec{3, 4}).Bounce(up), (Vec{3, -4}).Bounce(up); in != (Vec{3, -4}) || out != in {
		t.Fatalf("got %v and %v", in, out)
	}
}
