package site

import (
	"context"
	"fmt"
	"log"
	"net/http"

	"github.com/roomrelay/roomrelay/examples/pong/internal/bot"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// maxBots is for all rooms together.
const maxBots = 8

// bots sends a bot to the room that a request names.
type bots struct {
	config netcode.Config
	// running has a token for each bot.
	running chan struct{}
	ctx     context.Context
	stop    context.CancelFunc
}

func newBots(relayURL string) *bots {
	b := &bots{config: netcode.Config{URL: relayURL}, running: make(chan struct{}, maxBots)}
	b.ctx, b.stop = context.WithCancel(context.Background())
	return b
}

func (b *bots) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	select {
	case b.running <- struct{}{}:
	default:
		http.Error(w, fmt.Sprintf("all %d bots are busy", maxBots), http.StatusServiceUnavailable)
		return
	}
	player, err := bot.Join(b.ctx, b.config, r.PathValue("code"))
	if err != nil {
		<-b.running
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	go func() {
		if err := player.Play(b.ctx); err != nil {
			log.Print("pong: a bot has stopped: ", err)
		}
		<-b.running
	}()
}

// close takes every token, so it returns when no bot runs and none can start.
func (b *bots) close() {
	b.stop()
	for range maxBots {
		b.running <- struct{}{}
	}
}
