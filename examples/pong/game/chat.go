package game

import (
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

const (
	// MaxLine is a line's length, in characters.
	MaxLine = 200
	// keptLines is how far back the chat goes.
	keptLines = 50
)

var say = rpc.NewCall[string]("say", netcode.ReliableSequenced)

// Line is a line of chat. One that is From nobody is news from the game.
type Line struct{ From, Text string }

// chat is the latest lines. Adding one leaves earlier slices of it as they were.
type chat []Line

func (c *chat) add(line Line) { *c = append((*c)[max(0, len(*c)+1-keptLines):], line) }

func (g *Game) handleChat() {
	say.PassOn(g.calls, func(_ netcode.UID, text string) bool { return text != "" && text == tidy(text, MaxLine) })
	say.On(g.calls, func(from netcode.UID, text string) {
		pid, _ := g.peer.PIDOf(from)
		speaker, _ := g.roster.find(pid)
		g.chat.add(Line{From: nameFrom(speaker.Name), Text: tidy(text, MaxLine)})
	})
}

// Say sends a line to everyone, the speaker included, so that all see one order.
func (g *Game) Say(text string) {
	if text = tidy(text, MaxLine); text != "" && say.Send(g.calls, rpc.All(), text) != nil {
		g.chat.add(Line{Text: "Not sent, as there is no host just now: " + text})
	}
}
