package geom

import "math"

// Contact is the shortest way out of an overlap: Depth along the unit Normal.
type Contact struct {
	Normal Vec
	Depth  float64
}

// Touch reports whether a circle overlaps the polygon, and how it gets out.
//
// Two convex shapes are apart exactly if their shadows on some axis are. For a
// circle, the axes to try are the edges' normals and the line to the nearest corner.
func (p *Polygon) Touch(centre Vec, radius float64) (Contact, bool) {
	best := Contact{Depth: math.Inf(1)}
	for _, axis := range p.axes(centre, make([]Vec, 0, MaxCorners+1)) {
		length := axis.Len()
		if length == 0 {
			continue
		}
		axis = axis.Times(1 / length)
		low, high := p.shadow(axis)
		at := centre.Dot(axis)
		for _, way := range [...]Contact{{axis, high - (at - radius)}, {axis.Times(-1), at + radius - low}} {
			if way.Depth <= 0 {
				return Contact{}, false
			}
			if way.Depth < best.Depth {
				best = way
			}
		}
	}
	return best, best.Normal != Vec{}
}

// axes appends those that could separate the polygon from a circle.
func (p *Polygon) axes(centre Vec, axes []Vec) []Vec {
	nearest := p.Corners[0]
	for i, corner := range p.Outline() {
		edge := p.Corners[(i+1)%p.Count].Sub(corner)
		axes = append(axes, Vec{edge.Y, -edge.X})
		if corner.Sub(centre).Len() < nearest.Sub(centre).Len() {
			nearest = corner
		}
	}
	return append(axes, centre.Sub(nearest))
}

func (p *Polygon) shadow(axis Vec) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, corner := range p.Outline() {
		low, high = min(low, corner.Dot(axis)), max(high, corner.Dot(axis))
	}
	return low, high
}
