package rooms

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/roomrelay/roomrelay/idmap"
)

// New returns the first version of a room, with host in seat 0. The same
// request always yields the same room ID.
func New(code Code, settings Settings, host Applicant) (Room, error) {
	if err := settings.validate(); err != nil {
		return Room{}, invalid(err)
	}
	if err := host.validate(); err != nil {
		return Room{}, invalid(err)
	}
	settings.Properties = maps.Clone(settings.Properties)
	return Room{
		ID:       host.roomID(settings.App),
		Code:     code,
		Version:  1,
		Term:     1,
		Settings: settings,
		Seats:    []Seat{host.seat(idmap.Host)},
		NextUID:  1,
	}, nil
}

// Join seats a under the next UID. SeatOf finds the seat.
func (r Room) Join(a Applicant) (Room, error) {
	if err := a.validate(); err != nil {
		return r, invalid(err)
	}
	if r.Closed != "" {
		return r, errClosed
	}
	if _, repeated := r.SeatOf(a); repeated {
		return r, nil
	}
	if a.GameVersion != r.GameVersion {
		return r, fmt.Errorf("%w: %q, not %q", ErrVersionMismatch, r.GameVersion, a.GameVersion)
	}
	if _, taken := r.seatWhere(func(s Seat) bool { return s.PID == a.PID }); taken {
		return r, ErrPIDInUse
	}
	if len(r.Seats) >= r.MaxPeers || r.NextUID > maxUID {
		return r, fmt.Errorf("%w: it holds %d peers", ErrFull, len(r.Seats))
	}
	r = r.next()
	r.Seats = append(r.Seats, a.seat(r.NextUID))
	r.NextUID++
	return r, nil
}

// Arrive notes that the given incarnation of a seat has bound to a relay.
func (r Room) Arrive(id SeatID, incarnation uint64) Room {
	i := r.indexOf(id, incarnation)
	if i < 0 || r.Seats[i].Arrived {
		return r
	}
	r = r.next()
	r.Seats[i].Arrived = true
	return r
}

// Vacate frees a seat, unless a later incarnation holds it. The room closes
// when its host goes.
func (r Room) Vacate(id SeatID, incarnation uint64, why Reason) Room {
	i := r.indexOf(id, incarnation)
	if i < 0 {
		return r
	}
	r = r.next()
	forgotten := max(0, len(r.Departures)+1-maxDepartures)
	r.Departures = slices.Concat(r.Departures[forgotten:], []Departure{{Seat: id, Reason: why}})
	if r.Seats[i].UID == idmap.Host {
		r.Seats, r.Closed = nil, HostLeft
	} else {
		r.Seats = slices.Delete(r.Seats, i, i+1)
	}
	return r
}

// Kick frees a client's seat on the host's command.
func (r Room) Kick(by Actor, client idmap.UID) (Room, error) {
	if err := r.requireHost(by); err != nil {
		return r, err
	}
	if client == idmap.Host {
		return r, invalid(errors.New("the host cannot kick itself; it can leave"))
	}
	seat, ok := r.seatWhere(func(s Seat) bool { return s.UID == client })
	if !ok {
		return r, nil
	}
	return r.Vacate(seat.ID, seat.Incarnation, Kicked), nil
}

func (r Room) requireHost(by Actor) error {
	i := r.indexOf(by.Seat, by.Incarnation)
	switch {
	case i < 0:
		return ErrNotSeated
	case r.Seats[i].UID != idmap.Host:
		return ErrNotHost
	case by.Term != r.Term:
		return fmt.Errorf("%w: the command is of term %d, and the room is in term %d", ErrNotHost, by.Term, r.Term)
	}
	return nil
}

func (r Room) indexOf(id SeatID, incarnation uint64) int {
	return slices.IndexFunc(r.Seats, func(s Seat) bool { return s.ID == id && s.Incarnation == incarnation })
}

// next returns the following version, with seats that may be changed.
func (r Room) next() Room {
	r.Version++
	r.Seats = slices.Clone(r.Seats)
	return r
}
