package httpapi

import (
	"crypto/subtle"
	"net/http"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/serving"
	"github.com/roomrelay/roomrelay/internal/ticket"
	"github.com/roomrelay/roomrelay/rooms"
)

// authenticate returns the ticket of the seat that gives a command.
func (h *handler) authenticate(r *http.Request) (ticket.Ticket, error) {
	credentials, ok := api.ParseAuthorization(r.Header.Get("Authorization"))
	if !ok {
		return ticket.Ticket{}, refuse(api.CodeUnauthorized, `a command needs the header "Authorization: Seat TICKET.SECRET"`)
	}
	t, err := ticket.Open(h.Keys, credentials.Ticket)
	if err != nil {
		return ticket.Ticket{}, refuse(api.CodeUnauthorized, "%v", err)
	}
	if subtle.ConstantTimeCompare(t.Secret[:], credentials.Secret[:]) != 1 {
		return ticket.Ticket{}, refuse(api.CodeUnauthorized, "the secret does not belong to the ticket")
	}
	return t, nil
}

func (h *handler) command(w http.ResponseWriter, r *http.Request, t ticket.Ticket, change serving.Change) error {
	err := h.Registry.Command(r.Context(), t, change)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (h *handler) leave(w http.ResponseWriter, r *http.Request) error {
	t, err := h.authenticate(r)
	if err != nil {
		return err
	}
	return h.command(w, r, t, func(room rooms.Room) (rooms.Room, error) {
		return room.Vacate(t.Seat, t.Incarnation, rooms.Left), nil
	})
}

func (h *handler) kick(w http.ResponseWriter, r *http.Request) error {
	t, err := h.authenticate(r)
	if err != nil {
		return err
	}
	request, err := readJSON[api.KickRequest](w, r)
	if err != nil {
		return err
	}
	actor := rooms.Actor{Seat: t.Seat, Incarnation: t.Incarnation, Term: request.Term}
	return h.command(w, r, t, func(room rooms.Room) (rooms.Room, error) { return room.Kick(actor, request.UID) })
}
