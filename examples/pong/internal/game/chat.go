package game

import (
	"maps"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

const (
	// MaxLine is a line's length, in characters.
	MaxLine = 200
	// keptLines is how far back the chat goes.
	keptLines = 50
	// A client may say chatBurst lines at once, and then one every chatInterval:
	// more than anyone types.
	chatBurst    = 8
	chatInterval = time.Second / 2
)

var say = rpc.NewCall[string]("say", netcode.ReliableSequenced)

// Line is a line of chat. One that is From nobody is news from the game.
type Line struct{ From, Text string }

// chat is the latest lines. Adding one leaves earlier slices of it as they were.
type chat []Line

func (c *chat) add(line Line) { *c = append((*c)[max(0, len(*c)+1-keptLines):], line) }

// pace has, for each client that has spoken lately, when its lines will be paid for.
type pace map[netcode.UID]time.Time

func (p pace) allow(speaker netcode.UID) bool {
	now := time.Now()
	maps.DeleteFunc(p, func(_ netcode.UID, paid time.Time) bool { return paid.Before(now) })
	owed := max(p[speaker].Sub(now), 0) + chatInterval
	if owed > chatBurst*chatInterval {
		return false
	}
	p[speaker] = now.Add(owed)
	return true
}

func (g *Game) handleChat() {
	say.PassOn(g.calls, func(from netcode.UID, _ rpc.Target, text string) bool {
		return g.pace.allow(from) && text != "" && text == tidy(text, MaxLine)
	})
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
