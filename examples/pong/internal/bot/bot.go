// Package bot is a native Pong player. It sees what a person would, and can be beaten.
package bot

import (
	"context"
	"slices"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

const (
	frame       = time.Second / 60
	joinTimeout = 10 * time.Second
)

// Bot has a seat in a room.
type Bot struct{ game *game.Game }

// Join enters the room that has a code. Call Play next.
func Join(ctx context.Context, config netcode.Config, code string) (*Bot, error) {
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	g, err := game.Start(ctx, config, game.Options{Code: code, Name: "Bot", Bot: true})
	if err != nil {
		return nil, err
	}
	return &Bot{game: g}, nil
}

// Play takes a paddle whenever one is free. It leaves when ctx ends, or when only
// bots remain.
func (b *Bot) Play(ctx context.Context) error {
	defer b.game.Close()
	frames := time.NewTicker(frame)
	defer frames.Stop()
	var eye eye
	for {
		view := b.game.View()
		if !slices.ContainsFunc(view.Players, func(p game.Player) bool { return !p.Bot }) {
			return nil
		}
		if err := b.game.Frame(eye.reach(&view)); err != nil {
			return err
		}
		select {
		case <-frames.C:
		case <-ctx.Done():
			return nil
		}
	}
}
