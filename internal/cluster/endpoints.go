package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
)

// mergeShared lists each address once. One that several relays give belongs to
// a load balancer, and so to no relay in particular.
func mergeShared(endpoints []api.Endpoint) []api.Endpoint {
	var merged []api.Endpoint
	for _, e := range endpoints {
		i := slices.IndexFunc(merged, func(m api.Endpoint) bool { return m.UDP == e.UDP && m.URL == e.URL })
		if i < 0 {
			merged = append(merged, e)
		} else {
			merged[i].Relay = wire.RelayID{}
		}
	}
	return merged
}

// chooseEndpoints puts the host's relay first, and the rest in an order that
// depends on the room alone. So when a relay dies its rooms spread over the
// cluster, while the peers of each land together and need no mesh.
func chooseEndpoints(offered []api.Endpoint, room rooms.ID, hostRelay wire.RelayID) []api.Endpoint {
	rank := func(e api.Endpoint) uint64 {
		if e.Relay == hostRelay && hostRelay != (wire.RelayID{}) {
			return 0
		}
		sum := sha256.Sum256(slices.Concat(room[:], e.Relay[:]))
		return 1 + uint64(binary.BigEndian.Uint32(sum[:]))
	}
	ranks := make(map[wire.RelayID]uint64, len(offered))
	for _, e := range offered {
		ranks[e.Relay] = rank(e)
	}
	chosen := slices.Clone(offered)
	slices.SortStableFunc(chosen, func(a, b api.Endpoint) int { return cmp.Compare(ranks[a.Relay], ranks[b.Relay]) })
	return chosen[:min(len(chosen), maxEndpoints)]
}
