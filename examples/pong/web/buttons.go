//go:build js

package main

import (
	"syscall/js"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
)

func (r *room) connectButtons() {
	on := func(e element, event string, act func(*game.Game)) {
		e.on(event, func(event js.Value) {
			event.Call("preventDefault")
			if r.game != nil {
				act(r.game)
			}
		})
	}
	on(byID("begin"), "click", (*game.Game).Begin)
	on(byID("play"), "click", (*game.Game).Play)
	on(byID("watch"), "click", (*game.Game).Watch)
	on(byID("add-bot"), "click", func(*game.Game) { addBot(r.view.Code) })
	on(byID("copy"), "click", func(*game.Game) { copyLink() })
	on(window, "pagehide", (*game.Game).Leave)

	line := byID("line")
	line.Set("maxLength", game.MaxLine)
	on(byID("say"), "submit", func(g *game.Game) {
		g.Say(line.value())
		line.Set("value", "")
	})
}

// addBot asks the site for a native player.
func addBot(code string) {
	button := byID("add-bot")
	button.Set("disabled", true)
	finish := func(problem string) {
		button.Set("disabled", false)
		byID("bot-problem").setText(problem)
	}
	await(window.Call("fetch", "bots/"+code, map[string]any{"method": "POST"}), func(response js.Value, answered bool) {
		switch {
		case !answered:
			finish("No bot came: the site does not answer.")
		case response.Get("ok").Bool():
			finish("")
		default:
			await(response.Call("text"), func(why js.Value, _ bool) { finish("No bot came: " + why.String()) })
		}
	})
}

// copyLink also selects the link, since a page without TLS has no clipboard.
func copyLink() {
	window.Call("getSelection").Call("selectAllChildren", byID("link").Value)
	if clipboard := window.Get("navigator").Get("clipboard"); clipboard.Truthy() {
		await(clipboard.Call("writeText", location.Get("href")), func(js.Value, bool) {})
	}
}
