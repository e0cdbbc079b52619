//go:build unix

package chaos

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/internal/uplink"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

func postJoin(t testing.TB, r *rig.RelayProcess, code, body string) (status int, grant api.Grant) {
	response, err := http.Post("http://"+r.HTTP+api.PathJoin(rooms.Code(code)), "application/json", strings.NewReader(body))
	rig.Must(t, err)
	defer response.Body.Close()
	rig.Must(t, json.NewDecoder(response.Body).Decode(&grant))
	return response.StatusCode, grant
}

// rush makes n clients join at once, through all of the cluster's relays.
func (c *cluster) rush(host *rig.Player, n int) (match rig.Match, refusals []error) {
	peers, errs := make([]*netcode.Peer, n), make([]error, n)
	ctx, code := rig.Context(c.t), host.Room().Code
	var joining sync.WaitGroup
	for i := range n {
		joining.Go(func() {
			peers[i], errs[i] = netcode.StartClient(ctx, via(c.relays[i%len(c.relays)]), code, netcode.JoinOptions{})
		})
	}
	joining.Wait()
	match.Host = host
	for i, peer := range peers {
		if errs[i] != nil {
			refusals = append(refusals, errs[i])
		} else {
			match.Clients = append(match.Clients, rig.Watch(c.t, peer))
		}
	}
	return match, refusals
}

func raceForLastSeat(t testing.TB, program string) time.Duration {
	c := newCluster(t, program, 3)
	for range 5 {
		match, refusals := c.rush(rig.Open(t, via(c.relays[0]), netcode.RoomOptions{MaxPeers: 2}), 20)
		if len(match.Clients) != 1 {
			t.Errorf("%d clients got the last seat", len(match.Clients))
		}
		for _, err := range refusals {
			if !errors.Is(err, netcode.ErrRoomFull) {
				t.Error(err)
			}
		}
	}
	return 0
}

func fillLargestRoom(t testing.TB, program string) time.Duration {
	c := newCluster(t, program, 3)
	host := rig.Open(t, via(c.relays[0]), netcode.RoomOptions{MaxPeers: 256, Timeout: time.Minute})
	began := time.Now()
	match, refusals := c.rush(host, 255)
	took := time.Since(began)
	rig.Must(t, errors.Join(refusals...))
	c.awaitSeats(match) // Redis has each UID once, so these are distinct.
	host.Await(netcode.Connect, 255)
	host.Shutdown()
	return took
}

func repeatJoin(t testing.TB, program string) time.Duration {
	c := newCluster(t, program, 3)
	code := rig.Open(t, via(c.relays[0]), netcode.RoomOptions{MaxPeers: 2}).Room().Code
	const request = `{"pid": "persistent", "request_key": "the same key for every try"}`
	_, first := postJoin(t, c.relays[1], code, request)
	for _, r := range c.relays {
		if status, again := postJoin(t, r, code, request); status != http.StatusOK || again.Seat != first.Seat || again.Seat.UID != 1 {
			t.Errorf("a repeat got status %d and seat %+v, after %+v", status, again.Seat, first.Seat)
		}
	}
	return 0
}

func presentKickedTicket(t testing.TB, program string) time.Duration {
	c := newCluster(t, program, 3)
	match := c.open(0, c.relays[0], c.relays[1])
	_, grant := postJoin(t, c.relays[2], match.Host.Room().Code, "{}")
	rig.Eventually(t, func() error { return match.Host.DisconnectRemoteClient(grant.Seat.UID) })
	c.awaitSeats(match)

	refusedEverywhere := func() {
		for _, r := range append(c.relays, c.start()) {
			err := uplink.New(uplink.Config{
				Base:        &url.URL{Scheme: "http", Host: r.HTTP},
				Credentials: api.Credentials{Ticket: grant.Ticket, Secret: wire.Secret(grant.Secret)},
				Endpoints:   []api.Endpoint{{UDP: r.UDP}},
				UDP:         true,
			}).Connect(rig.Context(t), 0)
			if ended, ok := errors.AsType[*uplink.SeatEndedError](err); !ok || ended.Reason != wire.Kicked {
				t.Errorf("relay %s answers the ticket with %v", r.ID, err)
			}
		}
	}
	refusedEverywhere()
	c.redis.Stop()
	c.redis.Restart()
	refusedEverywhere()
	finish(match)
	return 0
}
