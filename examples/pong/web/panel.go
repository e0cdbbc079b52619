//go:build js

package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roomrelay/roomrelay/examples/pong/internal/game"
)

var sideClasses = [2]string{"left", "right"}

// panel is all the text around the court. It touches the page only where that changes.
type panel struct {
	texts   map[string]string
	players []playerRow
	chat    []game.Line
	// rttShown keeps the round trip still for long enough to read.
	rttShown time.Time
}

type playerRow struct{ name, class, notes string }

// put sets an element's text. Without one, the element is hidden.
func (p *panel) put(id, text string) (changed bool) {
	if shown, known := p.texts[id]; known && shown == text {
		return false
	}
	p.texts[id] = text
	byID(id).setText(text)
	byID(id).show(text != "")
	return true
}

func (p *panel) show(v *game.View) {
	m := v.Match
	for _, side := range [...]game.Side{game.Left, game.Right} {
		p.put(fmt.Sprint("name-", side), cmp.Or(v.NameOn(side), "Nobody yet"))
		p.put(fmt.Sprint("points-", side), fmt.Sprint(m.Points[side]))
		p.put(fmt.Sprint("rounds-", side), strings.Repeat("●", m.Rounds[side])+strings.Repeat("○", game.RoundsToWin-m.Rounds[side]))
	}
	p.put("level", fmt.Sprintf("%s · first to %d", m.LevelName, game.PointsToWin))
	if time.Since(p.rttShown) > time.Second/2 {
		p.rttShown = time.Now()
		p.put("rtt", fmt.Sprintf("RTT %d ms", v.RTT.Round(time.Millisecond).Milliseconds()))
	}

	_, playing := v.PaddleOf(v.Self)
	headline, action := banner(v, playing)
	if p.put("headline", headline) {
		byID("banner").show(headline != "")
	}
	p.put("begin", action)
	p.put("play", when(!playing, "Play"))
	p.put("watch", when(playing, "Watch"))
	p.showPlayers(v)
	p.showChat(v.Chat)
}

// banner returns what to say over the court, and the label of the button beside it.
func banner(v *game.View, playing bool) (headline, action string) {
	_, vacancy := v.PaddleOf("")
	winner := cmp.Or(v.NameOn(v.Match.Scorer), "The "+sideClasses[v.Match.Scorer]+" side")
	switch phase := v.Match.Phase; {
	case v.HostSilent:
		return "Waiting for the host, or for the next one…", ""
	case phase == game.RoundOver:
		return winner + " takes the round", ""
	case phase == game.MatchOver:
		return winner + " wins the match!", when(playing && !vacancy, "Play again")
	case phase == game.Paused:
		return "Paused until both paddles have a player", ""
	case phase == game.Lobby && vacancy:
		return "Share the link, or add a bot", ""
	case phase == game.Lobby && playing:
		return "Ready?", "Start the match"
	case phase == game.Lobby:
		return "Waiting for the players to start", ""
	default:
		return "", ""
	}
}

func (p *panel) showPlayers(v *game.View) {
	var rows []playerRow
	for _, player := range v.Players {
		paddle, playing := v.PaddleOf(player.PID)
		notes := []string{when(player.PID == v.Self, "you"), when(player.Host, "host"), when(player.Bot, "bot"), when(!playing, "watching")}
		notes = slices.DeleteFunc(notes, func(note string) bool { return note == "" })
		rows = append(rows, playerRow{player.Name, when(playing, sideClasses[paddle.Side]), strings.Join(notes, " · ")})
	}
	if slices.Equal(rows, p.players) {
		return
	}
	p.players = rows
	list := byID("players")
	list.setText("")
	for _, row := range rows {
		item := list.add("li", "", "")
		item.add("bdi", row.class, row.name)
		item.add("span", "", row.notes)
	}
}

func (p *panel) showChat(lines []game.Line) {
	if slices.Equal(lines, p.chat) {
		return
	}
	p.chat = lines
	list := byID("lines")
	list.setText("")
	for _, line := range lines {
		item := list.add("li", when(line.From == "", "news"), "")
		if line.From != "" {
			item.add("bdi", "", line.From)
			item.Call("append", ": ")
		}
		item.add("span", "", line.Text)
	}
	list.Set("scrollTop", list.Get("scrollHeight"))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
