package netcode

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"net/http"
	"net/url"
	"time"
	"unicode/utf8"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/apiclient"
	"github.com/roomrelay/roomrelay/internal/uplink"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
)

const (
	// bindTimeout is how long the relay holds a seat for a peer that has not bound.
	bindTimeout = 15 * time.Second
	// maxGuessedRTT keeps a slow request from making the first bind patient.
	maxGuessedRTT = 150 * time.Millisecond
)

// StartHost opens a room, and returns its host once that can send. Other players
// join with the Code of [Peer.Room].
//
// It retries what can be retried until ctx ends. ctx bounds the start only.
func StartHost(ctx context.Context, c Config, o RoomOptions) (*Peer, error) {
	if o.Password != "" || o.HostMigration || o.RejoinWindow != 0 {
		return nil, namef(errors.ErrUnsupported, "this release has no passwords, host migration or rejoining")
	}
	for key, value := range o.Properties {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, namef(ErrInvalid, "property %q is not valid UTF-8", key)
		}
	}
	request := api.CreateRequest{
		Player:     c.player(),
		MaxPeers:   o.MaxPeers,
		TimeoutMS:  milliseconds(o.Timeout),
		Public:     o.Public,
		Properties: o.Properties,
	}
	return start(ctx, c, api.PathRooms, request)
}

// StartClient joins the room that has the code, as people type or paste it, and
// returns once the client can send. Its first event is the host's [Connect].
//
// It retries what can be retried until ctx ends. ctx bounds the start only.
func StartClient(ctx context.Context, c Config, code string, o JoinOptions) (*Peer, error) {
	if o != (JoinOptions{}) {
		return nil, namef(errors.ErrUnsupported, "this release has no passwords or rejoining")
	}
	canonical, err := rooms.ParseCode(code)
	if err != nil {
		return nil, namedError{name: ErrRoomNotFound, cause: err}
	}
	return start(ctx, c, api.PathJoin(canonical), api.JoinRequest{Player: c.player()})
}

// milliseconds rounds away from zero, which would ask for the default.
func milliseconds(d time.Duration) int32 {
	ms := d.Milliseconds()
	if ms == 0 && d != 0 {
		ms = 1
	}
	return int32(max(min(ms, math.MaxInt32), math.MinInt32))
}

func (c Config) player() api.Player {
	return api.Player{App: c.App, GameVersion: c.Version, PID: c.PID, RequestKey: rand.Text()}
}

// check returns the relay's base URL. It refuses here what JSON would silently
// repair on the way to the relay.
func (c Config) check() (*url.URL, error) {
	if err := c.PID.Validate(); err != nil && c.PID != "" {
		return nil, namedError{name: ErrInvalid, cause: err}
	}
	if !utf8.ValidString(c.App) || !utf8.ValidString(c.Version) {
		return nil, namef(ErrInvalid, "the app and the version must be valid UTF-8")
	}
	if c.Network > WebSocket {
		return nil, namef(ErrInvalid, "%v is not Auto, UDP or WebSocket", c.Network)
	}
	base, err := api.ParseBaseURL(c.URL)
	if err != nil {
		return nil, namedError{name: ErrInvalid, cause: err}
	}
	return base, nil
}

func (c Config) client() apiclient.Client { return apiclient.Client{Dial: c.Dial, TLS: c.TLS} }

// start takes a seat, binds, and waits until the peer can send.
func start[Request any](ctx context.Context, c Config, path string, request Request) (*Peer, error) {
	base, err := c.check()
	if err != nil {
		return nil, err
	}
	route := func() ([]string, string) { return []string{base.String()}, "" }
	asked := time.Now()
	grant, err := apiclient.Call[api.Grant](ctx, c.client(), apiclient.Request{Method: http.MethodPost, Path: path, Route: route}, request)
	if err != nil {
		return nil, apiError(err)
	}
	if len(grant.Secret) != len(wire.Secret{}) || !grant.Room.Holds(grant.Seat) || grant.Room.Timeout() <= 0 {
		return nil, namef(ErrUnavailable, "%s does not answer as a Roomrelay relay; check the URL", base)
	}
	p := newPeer(c, base, grant)
	// A request takes two round trips or more.
	if err := p.connect(ctx, min(time.Since(asked)/2, maxGuessedRTT)); err != nil {
		p.abort(ctx)
		return nil, err
	}
	return p, nil
}

func newPeer(c Config, base *url.URL, grant api.Grant) *Peer {
	p := &Peer{events: eventQueue{pushed: make(chan struct{}, 1)}, view: view{self: grant.Seat, room: &grant.Room}}
	m := &match{events: &p.events, self: grant.Seat, room: &grant.Room}
	p.match, p.driver = m, newDriver(m)
	m.commands = &commander{client: c.client(), driver: p.driver}
	m.uplink = uplink.New(uplink.Config{
		Base:        base,
		Credentials: api.Credentials{Ticket: grant.Ticket, Secret: wire.Secret(grant.Secret)},
		Endpoints:   grant.Endpoints,
		UDP:         c.Network != WebSocket,
		WebSocket:   c.Network != UDP,
		Dialer:      uplink.Dialer{Dial: c.Dial, TLS: c.TLS},
		Timeout:     grant.Room.Timeout(),
		Tasks:       p.driver.tasks,
		Turns:       p.driver,
		Handler:     m,
	})
	m.links = linkTable{uplink: m.uplink, events: m.events, ended: m.linkEnded}
	if m.self.UID == ServerClientID {
		m.role = newHostRole(m)
	} else {
		m.role = &clientRole{match: m}
	}
	return p
}

func (p *Peer) connect(ctx context.Context, rtt time.Duration) error {
	bindCtx, cancel := context.WithTimeout(ctx, bindTimeout)
	defer cancel()
	err := p.match.uplink.Connect(bindCtx, rtt)
	if ended, ok := errors.AsType[*uplink.SeatEndedError](err); ok {
		return startEnded(Reason(ended.Reason))
	} else if err != nil {
		return unavailable(ctx, "cannot bind to a relay", err)
	}
	select {
	case <-p.driver.ready:
	case <-p.driver.closed:
	case <-ctx.Done():
		return namef(ErrUnavailable, "the room's host has not answered: %w", ctx.Err())
	}
	p.driver.mu.Lock()
	defer p.driver.mu.Unlock()
	if !isClosed(p.driver.ready) {
		return startEnded(p.match.leaving)
	}
	// What happened to the room before the game had a peer is no event to it.
	for p.events.peek() == RoomChanged {
		p.takeLocked()
	}
	return nil
}

func unavailable(ctx context.Context, what string, cause error) error {
	if ctx.Err() != nil {
		return namef(ErrUnavailable, "%s: %w (%w)", what, cause, ctx.Err())
	}
	return namef(ErrUnavailable, "%s: %w", what, cause)
}

// startEnded explains a seat that ended before its peer could send.
func startEnded(why Reason) error {
	switch why {
	case HostLeft, RoomClosed:
		return namef(ErrRoomNotFound, "the room has closed")
	case Kicked:
		return namef(ErrUnauthorized, "the host has turned this player away")
	case TimedOut:
		return namef(ErrUnavailable, "the room's host has not answered")
	default:
		return namef(ErrUnavailable, "the seat was lost before the peer could start: %v", why)
	}
}

func (p *Peer) abort(ctx context.Context) {
	p.driver.Begin()
	seated := !p.match.closed
	p.match.close(Left)
	p.driver.End()
	p.driver.tasks.Stop()
	if seated {
		p.match.commands.abandon(ctx)
	}
}
