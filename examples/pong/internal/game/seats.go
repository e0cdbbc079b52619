package game

import (
	"errors"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/replica"
	"github.com/roomrelay/roomrelay/sdk/go/rpc"
)

const askTimeout = 5 * time.Second

type none = struct{}

// What players ask of the host. The host asks itself in the same way.
var (
	// sit's argument says whether a bot must make room.
	sit   = rpc.NewRequest[bool, none]("sit", askTimeout)
	stand = rpc.NewRequest[none, none]("stand", askTimeout)
	begin = rpc.NewRequest[none, none]("begin", askTimeout)
)

// seat is what a player wants of the paddles.
type seat struct {
	// watching is false for a player who takes the next paddle that is free.
	watching bool
	// sought is the game's own latest request, and asked the player's.
	sought, asked *rpc.Pending[none]
}

// Play asks for a free paddle, or a bot's. Failing that, the player gets the next.
func (g *Game) Play() {
	g.seat.watching, g.seat.asked = false, sit.Ask(g.calls, netcode.ServerClientID, true)
}

// Watch gives up the player's paddle, and takes no other.
func (g *Game) Watch() {
	g.seat.watching, g.seat.asked = true, stand.Ask(g.calls, netcode.ServerClientID, none{})
}

// Begin asks for the match to start.
func (g *Game) Begin() { g.seat.asked = begin.Ask(g.calls, netcode.ServerClientID, none{}) }

// seekSeat asks for a paddle that is free, and tells the player of a refusal.
func (g *Game) seekSeat() {
	s := &g.seat
	if id, _ := g.court.paddleOf(g.self); id == 0 && !s.watching && g.court.hasVacancy() && !waiting(s.sought) {
		s.sought = sit.Ask(g.calls, netcode.ServerClientID, false)
	}
	if s.asked == nil || waiting(s.asked) {
		return
	}
	_, err := s.asked.Result()
	if refusal, refused := errors.AsType[rpc.RemoteError](err); refused {
		g.chat.add(Line{Text: "Sorry, " + tidy(refusal.Error(), MaxLine)})
	} else if err != nil {
		g.chat.add(Line{Text: "The host did not answer. Try again."})
	}
	s.asked = nil
}

func waiting(request *rpc.Pending[none]) bool {
	if request == nil {
		return false
	}
	_, err := request.Result()
	return errors.Is(err, rpc.ErrPending)
}

// handleSeats sets the host's answers.
func (g *Game) handleSeats() {
	sit.On(g.calls, func(from netcode.UID, oustBot bool) (none, error) {
		return none{}, g.givePaddle(from, oustBot)
	})
	stand.On(g.calls, func(from netcode.UID, _ none) (none, error) {
		if id := g.paddleHeldBy(from); id != 0 {
			return none{}, g.assign(id, "", netcode.ServerClientID)
		}
		return none{}, nil
	})
	begin.On(g.calls, func(from netcode.UID, _ none) (none, error) {
		if !g.isHost() || g.paddleHeldBy(from) == 0 {
			return none{}, errors.New("only a player can start the match")
		}
		return none{}, g.referee.begin()
	})
}

func (g *Game) givePaddle(to netcode.UID, oustBot bool) error {
	player, _ := g.peer.PIDOf(to)
	id, _ := g.court.paddleOf("")
	if id == 0 && oustBot {
		id, _ = g.court.paddle(func(p Paddle) bool {
			holder, _ := g.roster.find(p.Player)
			return holder.Bot
		})
	}
	switch {
	case g.paddleHeldBy(to) != 0:
		return nil
	case id == 0:
		return errors.New("both paddles are taken: you get the next that is free")
	default:
		return g.assign(id, player, to)
	}
}

func (g *Game) paddleHeldBy(uid netcode.UID) (id replica.ID) {
	if player, here := g.peer.PIDOf(uid); here {
		id, _ = g.court.paddleOf(player)
	}
	return id
}

// matchPaddlesToPlayers frees the paddles of players who have left, and follows the
// others' UIDs, which a change of host can alter.
func (g *Game) matchPaddlesToPlayers() {
	for id, p := range g.court.paddles.All() {
		if uid, here := g.peer.UIDOf(p.Player); here {
			g.referee.check(g.court.SetOwner(id, uid))
		} else {
			g.referee.check(g.assign(id, "", netcode.ServerClientID))
		}
	}
}

// assign gives a paddle to a player, whose peer alone may then move it.
func (g *Game) assign(id replica.ID, player netcode.PID, owner netcode.UID) error {
	if err := g.court.SetOwner(id, owner); err != nil {
		return err
	}
	paddle, _ := g.court.paddles.Get(id)
	paddle.Player = player
	return g.court.paddles.Set(id, paddle)
}
