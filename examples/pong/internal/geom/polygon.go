package geom

import "math"

// MaxCorners bounds a polygon.
const MaxCorners = 8

// Polygon is a convex shape. It holds an array, not a slice, so that it can be
// copied and compared as a replicated field must be.
type Polygon struct {
	Count   int
	Corners [MaxCorners]Vec
}

// Regular returns a polygon of 3 to MaxCorners sides whose corners lie on an
// ellipse with the given radii, turned by radians.
func Regular(centre, radii Vec, sides int, turn float64) Polygon {
	p := Polygon{Count: sides}
	for i := range sides {
		corner := Polar(1, 2*math.Pi*float64(i)/float64(sides))
		p.Corners[i] = centre.Add(Vec{corner.X * radii.X, corner.Y * radii.Y}.Turn(turn))
	}
	return p
}

// Box returns an upright rectangle.
func Box(centre Vec, width, height float64) Polygon {
	left, right, top, bottom := centre.X-width/2, centre.X+width/2, centre.Y-height/2, centre.Y+height/2
	return Polygon{Count: 4, Corners: [MaxCorners]Vec{{left, top}, {right, top}, {right, bottom}, {left, bottom}}}
}

// Outline returns the corners in order.
func (p *Polygon) Outline() []Vec { return p.Corners[:p.Count] }

// Centre returns the mean of the corners.
func (p *Polygon) Centre() (centre Vec) {
	for _, corner := range p.Outline() {
		centre = centre.Add(corner.Times(1 / float64(p.Count)))
	}
	return centre
}
