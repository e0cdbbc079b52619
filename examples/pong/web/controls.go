//go:build js

package main

import (
	"syscall/js"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
)

// directions has the keys by their place on the keyboard, whatever its layout.
var directions = map[string]float64{"ArrowUp": -1, "KeyW": -1, "ArrowDown": 1, "KeyS": 1}

// controls follow the keys or the pointer, whichever was used last.
type controls struct {
	held     map[string]bool
	pointing bool
	pointerY float64
}

func newControls() *controls {
	c := &controls{held: map[string]bool{}}
	window.on("keydown", func(event js.Value) {
		key := event.Get("code").String()
		typing := event.Get("target").Get("type").Equal(js.ValueOf("text"))
		chord := event.Get("ctrlKey").Truthy() || event.Get("metaKey").Truthy()
		if directions[key] != 0 && !chord && (!typing || key == "ArrowUp" || key == "ArrowDown") {
			event.Call("preventDefault")
			c.held[key], c.pointing = true, false
		}
	})
	window.on("keyup", func(event js.Value) { delete(c.held, event.Get("code").String()) })
	window.on("blur", func(js.Value) { clear(c.held) })

	canvas := byID("court")
	point := func(event js.Value) {
		c.pointing, c.pointerY = true, event.Get("offsetY").Float()/canvas.Get("clientHeight").Float()*game.Height
	}
	canvas.on("pointerdown", point)
	canvas.on("pointermove", point)
	// A hidden tab's view is stale, so its paddle would never arrive.
	element{document}.on("visibilitychange", func(js.Value) { c.pointing = false })
	return c
}

// reach returns how far down the player wants a paddle that is at y to go.
func (c *controls) reach(y float64) (reach float64) {
	if c.pointing && len(c.held) == 0 {
		return c.pointerY - y
	}
	for key := range c.held {
		reach += directions[key] * game.Height
	}
	return reach
}
