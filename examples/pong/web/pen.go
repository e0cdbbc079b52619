//go:build js

package main

import (
	"math"
	"syscall/js"

	"github.com/roomrelay/roomrelay/examples/pong/internal/geom"
)

// pen draws on a canvas: start a path with line, outline or arc, then stroke or fill it.
type pen struct {
	canvas  element
	context js.Value
}

func newPen(canvas element) pen { return pen{canvas, canvas.Call("getContext", "2d")} }

// fit makes the canvas show a picture of a size at the screen's own resolution, and
// reports whether that has emptied it.
func (p pen) fit(width, height float64) bool {
	pixels := math.Round(p.canvas.Get("clientWidth").Float() * window.Get("devicePixelRatio").Float())
	if pixels == p.canvas.Get("width").Float() {
		return false
	}
	scale := pixels / width
	p.canvas.Set("width", pixels)
	p.canvas.Set("height", math.Floor(height*scale))
	p.context.Call("scale", scale, scale)
	p.context.Set("lineCap", "round")
	p.context.Set("lineJoin", "round")
	return true
}

func (p pen) clear(width, height float64) { p.context.Call("clearRect", 0, 0, width, height) }

func (p pen) line(points ...geom.Vec) pen {
	p.context.Call("beginPath")
	for _, point := range points {
		p.context.Call("lineTo", point.X, point.Y)
	}
	return p
}

func (p pen) outline(corners []geom.Vec) pen {
	p.line(corners...).context.Call("closePath")
	return p
}

// arc is a share of a circle, clockwise from its top.
func (p pen) arc(centre geom.Vec, radius, share float64) pen {
	p.context.Call("beginPath")
	p.context.Call("arc", centre.X, centre.Y, radius, -math.Pi/2, -math.Pi/2+2*math.Pi*share)
	return p
}

func (p pen) stroke(colour string, opacity, width float64) pen {
	p.context.Set("strokeStyle", colour)
	p.context.Set("globalAlpha", opacity)
	p.context.Set("lineWidth", width)
	p.context.Call("stroke")
	return p
}

func (p pen) fill(colour string, opacity float64) pen {
	p.context.Set("fillStyle", colour)
	p.context.Set("globalAlpha", opacity)
	p.context.Call("fill")
	return p
}
