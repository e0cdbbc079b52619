package game

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// MaxName is a name's length, in characters.
const MaxName = 16

// Player is someone in the room, with a paddle or without.
type Player struct {
	PID       netcode.PID
	Name      string
	Bot, Host bool
}

// roster is who is in the room. The relay keeps that, so it outlives any host.
type roster struct {
	code    string
	players []Player
}

// profile returns the member properties from which others make a Player.
func profile(o Options) map[string]string {
	properties := map[string]string{"name": nameFrom(o.Name)}
	if o.Bot {
		properties["bot"] = "yes"
	}
	return properties
}

func newRoster(room netcode.Room) roster {
	r := roster{code: room.Code}
	for _, m := range room.Members {
		r.players = append(r.players, Player{
			PID: m.PID, Name: nameFrom(m.Properties["name"]),
			Bot: m.Properties["bot"] != "", Host: m.UID == netcode.ServerClientID,
		})
	}
	return r
}

func (r roster) find(pid netcode.PID) (Player, bool) {
	if i := slices.IndexFunc(r.players, func(p Player) bool { return p.PID == pid }); i >= 0 {
		return r.players[i], true
	}
	return Player{}, false
}

// changesSince says in words who has gone, come, or become the host.
func (r roster) changesSince(before roster) (news []string) {
	for _, p := range before.players {
		if _, stays := r.find(p.PID); !stays {
			news = append(news, p.Name+" left")
		}
	}
	for _, p := range r.players {
		if was, known := before.find(p.PID); !known {
			news = append(news, p.Name+" joined")
		} else if p.Host && !was.Host {
			news = append(news, p.Name+" is now the host")
		}
	}
	return news
}

func nameFrom(text string) string { return cmp.Or(tidy(text, MaxName), "Player") }

// tidy makes one line of up to limit characters. It drops those that would drive a
// terminal, or turn round the text that follows.
func tidy(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
	})
	runes := []rune(strings.Join(words, " "))
	return strings.TrimSpace(string(runes[:min(len(runes), limit)]))
}
