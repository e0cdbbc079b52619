package admin

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/roomrelay/roomrelay/relay"
)

var (
	roomsDesc    = describe("rooms", "Rooms of which this relay has a copy.")
	bindingsDesc = describe("bindings", "Bindings of peers to this relay.", "carrier")
	bindsDesc    = describe("binds_total", "Bindings accepted.")
	movesDesc    = describe("moves_total", "Bindings that took over a seat's route from an earlier one.")
	packetsDesc  = describe("packets_total", "Datagrams and WebSocket messages.", "path", "direction")
	bytesDesc    = describe("bytes_total", "Bytes in datagrams and WebSocket messages.", "path", "direction")
	dropsDesc    = describe("drops_total", "Packets and frames dropped.", "reason")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("roomrelay_"+name, help, labels, nil)
}

func collect(stats relay.Stats, out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	counter := func(desc *prometheus.Desc, value uint64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
	}
	traffic := func(t relay.Traffic, path, direction string) {
		counter(packetsDesc, t.Packets, path, direction)
		counter(bytesDesc, t.Bytes, path, direction)
	}
	gauge(roomsDesc, stats.Rooms)
	gauge(bindingsDesc, stats.UDPBindings, "udp")
	gauge(bindingsDesc, stats.WebSocketBindings, "websocket")
	counter(bindsDesc, stats.Binds)
	counter(movesDesc, stats.Moves)
	traffic(stats.FromPeers, "peers", "in")
	traffic(stats.ToPeers, "peers", "out")
	traffic(stats.FromMesh, "mesh", "in")
	traffic(stats.ToMesh, "mesh", "out")
	for reason, count := range stats.Drops {
		counter(dropsDesc, count, reason)
	}
}
