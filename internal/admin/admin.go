// Package admin serves a relay's admin port: health checks and metrics.
package admin

import (
	"io"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/roomrelay/roomrelay/relay"
)

// Handler returns the admin routes of a relay.
func Handler(server *relay.Server) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collect(server.Stats(), out) }),
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	// Readiness ignores drain, load and the store, because kube-proxy cuts the
	// UDP flows of a pod that turns unready.
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		select {
		case <-server.Ready():
			_, _ = io.WriteString(w, "ok\n")
		default:
			http.Error(w, "the relay has not joined its cluster yet; its log says why", http.StatusServiceUnavailable)
		}
	})
	return mux
}
