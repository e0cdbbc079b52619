package relay

import "github.com/roomrelay/roomrelay/internal/tally"

// Stats is what a relay holds now, and what it has carried since it started.
type Stats struct {
	// Rooms are those of which the relay has a copy.
	Rooms int
	// A peer has one binding, and briefly more while it moves.
	UDPBindings, WebSocketBindings int

	// Binds are the bindings accepted. Moves are those that took over a seat's
	// route from an earlier binding, at this relay or another.
	Binds, Moves uint64

	FromPeers, ToPeers Traffic
	FromMesh, ToMesh   Traffic

	// Drops counts dropped packets and frames by reason. Every reason is present;
	// later releases may add some.
	Drops map[string]uint64
}

// Traffic counts datagrams and WebSocket messages, without the headers below.
type Traffic struct{ Packets, Bytes uint64 }

// Stats returns the relay's figures.
func (s *Server) Stats() Stats {
	c := s.counters
	return Stats{
		Rooms:             s.registry.Len(),
		UDPBindings:       int(c.UDPBindings.Load()),
		WebSocketBindings: int(c.WebSocketBindings.Load()),
		Binds:             c.Binds.Load(),
		Moves:             c.Moves.Load(),
		FromPeers:         trafficOf(&c.FromPeers),
		ToPeers:           trafficOf(&c.ToPeers),
		FromMesh:          trafficOf(&c.FromMesh),
		ToMesh:            trafficOf(&c.ToMesh),
		Drops:             c.Drops(),
	}
}

func trafficOf(f *tally.Flow) Traffic {
	return Traffic{Packets: f.Packets.Load(), Bytes: f.Bytes.Load()}
}
