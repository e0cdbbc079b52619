//go:build js

// Command web is Pong's page, as WebAssembly. The browser runs one callback at a
// time, and none here blocks, so they share the game without a lock.
package main

import (
	"context"
	"os"
	"strings"
	"syscall/js"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

const startTimeout = 20 * time.Second

func main() {
	name, code, button := byID("name"), byID("room-code"), byID("go")
	label := func(js.Value) {
		if strings.TrimSpace(code.value()) == "" {
			button.setText("Open a room")
		} else {
			button.setText("Join")
		}
	}
	name.Set("maxLength", game.MaxName)
	code.Set("value", strings.TrimPrefix(location.Get("hash").String(), "#"))
	code.on("input", label)
	label(js.Null())

	entered := make(chan game.Options, 1)
	byID("enter").on("submit", func(event js.Value) {
		event.Call("preventDefault")
		byID("entries").Set("disabled", true)
		entered <- game.Options{Name: name.value(), Code: strings.TrimSpace(code.value())}
	})
	room := newRoom()
	for {
		byID("entries").Set("disabled", false)
		name.Call("focus")
		options := <-entered
		byID("problem").setText("")
		byID("problem").setText("Sorry, " + visit(room, options).Error())
	}
}

// visit plays in a room, and returns why that has ended.
func visit(room *room, options game.Options) error {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	options.OnBreak = room.shatter
	g, err := game.Start(ctx, netcode.Config{URL: os.Getenv("RELAY_URL")}, options)
	if err != nil {
		return err
	}
	defer g.Close()
	byID("door").show(false)
	defer byID("door").show(true)
	return room.play(g)
}
