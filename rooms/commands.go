package rooms

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/roomrelay/roomrelay/idmap"
)

// Amendment is a change to a room's settings. What is nil stays as it is.
type Amendment struct {
	Locked, Public *bool
	// Password is empty to remove it.
	Password *PasswordHash
	// Properties are set one by one; an empty value removes its key.
	Properties map[string]string
}

// Amend changes the room's settings on the host's command.
func (r Room) Amend(by Actor, a Amendment) (Room, error) {
	if err := r.requireHost(by); err != nil {
		return r, err
	}
	next := r.next()
	next.Properties = patched(r.Properties, a.Properties)
	if err := validateProperties(next.Properties, MaxPropertyBytes); err != nil {
		return r, invalid(err)
	}
	assign(&next.Locked, a.Locked)
	assign(&next.Public, a.Public)
	assign(&next.Password, a.Password)
	if next.Locked == r.Locked && next.Public == r.Public && next.Password == r.Password && maps.Equal(next.Properties, r.Properties) {
		return r, nil
	}
	return next, nil
}

func assign[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// SetMemberProperties sets properties of the actor's own seat, as Amend does
// the room's.
func (r Room) SetMemberProperties(by Actor, patch map[string]string) (Room, error) {
	i, err := r.requireSeat(by)
	if err != nil {
		return r, err
	}
	properties := patched(r.Seats[i].Properties, patch)
	if err := validateProperties(properties, MaxMemberPropertyBytes); err != nil {
		return r, invalid(err)
	}
	if !maps.Equal(properties, r.Seats[i].Properties) {
		r = r.next()
		r.Seats[i].Properties = properties
	}
	return r, nil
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

// HandOver makes a client the host. The former host stays, under the next UID.
func (r Room) HandOver(by Actor, to idmap.UID) (Room, error) {
	if r.HandedOverBy == by.Seat && r.Term == by.Term+1 && r.Successor == to {
		return r, nil
	}
	if err := r.requireHost(by); err != nil {
		return r, err
	}
	heir := slices.IndexFunc(r.Seats, func(s Seat) bool { return s.UID == to && to != idmap.Host && s.Connected() })
	if heir < 0 || r.NextUID > maxUID {
		return r, fmt.Errorf("%w: %d", ErrNoSuccessor, to)
	}
	r = r.next()
	r.Seats[r.indexOf(by.Seat, by.Incarnation)].UID = r.NextUID
	r.NextUID++
	r = r.promote(heir)
	r.HandedOverBy = by.Seat
	return r, nil
}

func (r Room) requireSeat(by Actor) (index int, err error) {
	i := r.indexOf(by.Seat, by.Incarnation)
	if i < 0 || r.Seats[i].Away {
		return i, ErrNotSeated
	}
	return i, nil
}

func (r Room) requireHost(by Actor) error {
	switch i, err := r.requireSeat(by); {
	case err != nil:
		return err
	case r.Seats[i].UID != idmap.Host:
		return ErrNotHost
	case by.Term != r.Term:
		return fmt.Errorf("%w: the command is of term %d, and the room is in term %d", ErrNotHost, by.Term, r.Term)
	}
	return nil
}
