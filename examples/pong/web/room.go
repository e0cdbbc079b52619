//go:build js

package main

import (
	"syscall/js"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
)

const (
	// minFrame keeps a fast display from sending more than 125 ticks a second.
	minFrame = 8 * time.Millisecond
	// After unseen without an animation frame, the metronome drives the game.
	unseen = 50 * time.Millisecond
)

// room is the page while the player is in a room. It runs the frames.
type room struct {
	// game is nil between visits, and view is its latest.
	game  *game.Game
	view  game.View
	ended chan error

	controls *controls
	court    *court
	panel    panel
	speaker  speaker

	played, drawn time.Time
}

func newRoom() *room {
	r := &room{ended: make(chan error, 1), controls: newControls(), court: newCourt(), panel: panel{texts: map[string]string{}}}
	r.connectButtons()
	var animate js.Func
	animate = callback(func(js.Value) {
		window.Call("requestAnimationFrame", animate)
		r.frame()
		r.draw()
	})
	window.Call("requestAnimationFrame", animate)
	element{window.Get("Worker").New("metronome.js")}.on("message", func(js.Value) {
		if time.Since(r.drawn) > unseen {
			r.frame()
		}
	})
	return r
}

// play shows a game until it ends, and returns why it did.
func (r *room) play(g *game.Game) error {
	r.game, r.view = g, g.View()
	window.Get("history").Call("replaceState", nil, "", "#"+r.view.Code)
	byID("code").setText(r.view.Code)
	byID("link").setText(location.Get("href").String())
	byID("link").Set("href", location.Get("href"))
	byID("room").show(true)
	defer byID("room").show(false)
	return <-r.ended
}

func (r *room) frame() {
	if r.game == nil || time.Since(r.played) < minFrame {
		return
	}
	r.played = time.Now()
	paddle, _ := r.view.PaddleOf(r.view.Self)
	if err := r.game.Frame(r.controls.reach(paddle.Y)); err != nil {
		r.game = nil
		r.ended <- err
	}
}

func (r *room) draw() {
	if r.game == nil {
		return
	}
	before, elapsed := r.view, time.Since(r.drawn)
	r.view, r.drawn = r.game.View(), time.Now()
	r.celebrate(&before, &r.view)
	r.court.draw(&r.view, elapsed.Seconds())
	r.panel.show(&r.view)
}
