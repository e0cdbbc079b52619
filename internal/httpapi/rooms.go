package httpapi

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/roomrelay/roomrelay/idmap"
	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/rooms"
)

func (h *handler) create(w http.ResponseWriter, r *http.Request) error {
	request, err := readJSON[api.CreateRequest](w, r)
	if err != nil {
		return err
	}
	settings := rooms.Settings{
		App:         request.App,
		GameVersion: request.GameVersion,
		MaxPeers:    cmp.Or(request.MaxPeers, rooms.DefaultMaxPeers),
		Timeout:     cmp.Or(time.Duration(request.TimeoutMS)*time.Millisecond, h.PeerTimeout),
		Public:      request.Public,
		Properties:  request.Properties,
	}
	grant, err := h.Registry.Create(r.Context(), settings, applicant(request.Player))
	if err == nil {
		writeJSON(w, http.StatusCreated, grant)
	}
	return err
}

func (h *handler) join(w http.ResponseWriter, r *http.Request) error {
	request, err := readJSON[api.JoinRequest](w, r)
	if err != nil {
		return err
	}
	code, err := rooms.ParseCode(r.PathValue("code"))
	if err != nil {
		return err
	}
	grant, err := h.Registry.Join(r.Context(), request.App, code, applicant(request.Player))
	if err == nil {
		writeJSON(w, http.StatusOK, grant)
	}
	return err
}

// applicant fills in what a player left out. A missing PID follows from the
// request key, so that a repeat is still the same request.
func applicant(p api.Player) rooms.Applicant {
	key := cmp.Or(p.RequestKey, rand.Text())
	return rooms.Applicant{
		PID:         cmp.Or(p.PID, idmap.PID(uuid.NewSHA1(uuid.Nil, []byte(key)).String())),
		GameVersion: p.GameVersion,
		RequestKey:  key,
		Seat:        rooms.NewSeatID(),
	}
}
