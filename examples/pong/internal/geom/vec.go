// Package geom is the plane geometry of Pong: vectors, convex polygons, and how a
// ball overlaps one.
package geom

import "math"

// Vec is a point or a direction. Y grows downwards, as on a canvas.
type Vec struct{ X, Y float64 }

// Polar returns the vector of a length at an angle, in radians from the X axis.
func Polar(length, angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{length * cos, length * sin}
}

// Add returns v + w.
func (v Vec) Add(w Vec) Vec { return Vec{v.X + w.X, v.Y + w.Y} }

// Sub returns v - w.
func (v Vec) Sub(w Vec) Vec { return Vec{v.X - w.X, v.Y - w.Y} }

// Times returns v scaled by f.
func (v Vec) Times(f float64) Vec { return Vec{v.X * f, v.Y * f} }

// Dot returns the dot product.
func (v Vec) Dot(w Vec) float64 { return v.X*w.X + v.Y*w.Y }

// Len returns the length.
func (v Vec) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Turn returns v turned about the origin, by radians.
func (v Vec) Turn(angle float64) Vec {
	sin, cos := math.Sincos(angle)
	return Vec{v.X*cos - v.Y*sin, v.X*sin + v.Y*cos}
}

// Bounce returns a velocity after it meets a surface with a unit normal. One that
// already leads away stays as it is.
func (v Vec) Bounce(normal Vec) Vec { return v.Sub(normal.Times(2 * min(v.Dot(normal), 0))) }
