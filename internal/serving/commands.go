package serving

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/ticket"
	"github.com/roomrelay/roomrelay/rooms"
)

// Create opens a room with host in seat 0. A repeat gets the same room.
func (g *Registry) Create(ctx context.Context, settings rooms.Settings, host rooms.Applicant) (api.Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	for range codeAttempts {
		state, err := rooms.New(rooms.NewCode(), settings, host)
		if err != nil {
			return api.Grant{}, err
		}
		switch err = g.config.Store.Create(ctx, state); {
		case errors.Is(err, rooms.ErrCodeTaken):
			continue
		case errors.Is(err, rooms.ErrExists):
			state, err = g.config.Store.Load(ctx, state.ID)
		case err == nil:
			g.config.Log.Info("room created", zap.Stringer("room", state.ID),
				zap.String("app", state.App), zap.String("pid", string(host.PID)))
		}
		if err != nil {
			return api.Grant{}, err
		}
		g.serve(state)
		return g.grant(state, host, g.config.Cluster.Endpoints(state.ID, g.config.Cluster.Self()))
	}
	return api.Grant{}, errors.New("found no free code")
}

// Join seats a in the room that has the code. A repeat gets the same seat.
func (g *Registry) Join(ctx context.Context, app string, code rooms.Code, a rooms.Applicant) (api.Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	id, err := g.config.Store.Find(ctx, app, code)
	if errors.Is(err, rooms.ErrNotFound) {
		err = fmt.Errorf("%w: no open room of app %q has the code %s", err, app, code)
	}
	if err != nil {
		return api.Grant{}, err
	}
	room, err := g.Acquire(ctx, id, 1)
	if err != nil {
		return api.Grant{}, err
	}
	state, err := room.changes.submit(ctx, func(r rooms.Room) (rooms.Room, error) { return r.Join(a) })
	if err != nil {
		return api.Grant{}, err
	}
	if host, _ := state.Host(); host.Arrived {
		select {
		case <-room.hostFound:
		case <-time.After(hostRelayPatience):
		}
	}
	return g.grant(state, a, room.endpoints())
}

// Command applies a change to the room that a ticket names.
func (g *Registry) Command(ctx context.Context, t ticket.Ticket, change Change) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	room, err := g.Acquire(ctx, t.Room, t.Version)
	if err == nil {
		_, err = room.changes.submit(ctx, change)
	}
	return err
}

func (g *Registry) grant(state rooms.Room, a rooms.Applicant, endpoints []api.Endpoint) (api.Grant, error) {
	seat, ok := state.SeatOf(a)
	if !ok {
		return api.Grant{}, rooms.ErrNotSeated
	}
	t := ticket.Issue(state, seat)
	return api.Grant{
		Room:      api.RoomOf(state),
		Seat:      api.MemberOf(seat),
		Ticket:    t.Seal(g.config.Keys),
		Secret:    t.Secret[:],
		Endpoints: endpoints,
	}, nil
}
