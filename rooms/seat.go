package rooms

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/google/uuid"

	"github.com/roomrelay/roomrelay/idmap"
)

// Seat is one membership of a room.
type Seat struct {
	ID  SeatID    `json:"id"`
	PID idmap.PID `json:"pid"`
	UID idmap.UID `json:"uid"`
	// Incarnation counts the processes that have held the seat, from 1.
	Incarnation uint64 `json:"incarnation"`
	// Arrived is false until this incarnation has bound to a relay.
	Arrived bool `json:"arrived"`
	// Request is a digest of the request that took the seat, by which a repeat
	// is recognised.
	Request string `json:"request"`

	unknown unknownFields
}

// SeatID tells a seat from every other, also from a later one of the same PID.
type SeatID [8]byte

// NewSeatID returns a random SeatID.
func NewSeatID() (id SeatID) {
	rand.Read(id[:])
	return id
}

// String returns the ID in hexadecimal.
func (id SeatID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements encoding.TextMarshaler.
func (id SeatID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *SeatID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("a seat ID is %d hexadecimal digits", hex.EncodedLen(len(id)))
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Applicant is a player who asks for a seat.
type Applicant struct {
	PID         idmap.PID
	GameVersion string
	// RequestKey is a random secret of the player's choosing. A request that
	// repeats it gets the same seat.
	RequestKey string
	// Seat is the ID that a new seat will have; see NewSeatID.
	Seat SeatID
}

func (a Applicant) validate() error {
	if n := len(a.RequestKey); n < minRequestKey || n > maxRequestKey {
		return fmt.Errorf("a request key is %d to %d random characters, not %d", minRequestKey, maxRequestKey, n)
	}
	if err := validateName("the game version", a.GameVersion); err != nil {
		return err
	}
	return a.PID.Validate()
}

func (a Applicant) seat(uid idmap.UID) Seat {
	return Seat{ID: a.Seat, PID: a.PID, UID: uid, Incarnation: 1, Request: a.digest()}
}

// digest stands for the request in the store, which must not learn its key.
func (a Applicant) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "seat %q %q", a.PID, a.RequestKey))
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}

// roomID is as random as the request key. Deriving it lets a repeated create
// find its room with no index.
func (a Applicant) roomID(app string) ID {
	name := fmt.Appendf(nil, "room %q %q %q", app, a.PID, a.RequestKey)
	return uuid.NewHash(sha256.New(), uuid.Nil, name, 4)
}

// Actor is a peer that gives a command, as its ticket and its request name it.
type Actor struct {
	Seat        SeatID
	Incarnation uint64
	// Term is the term in which the peer believes that it acts.
	Term uint64
}
