// Package httpapi serves a relay's HTTP API, as docs/api.md describes it.
package httpapi

import (
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/gate"
	"github.com/roomrelay/roomrelay/internal/keyring"
	"github.com/roomrelay/roomrelay/internal/serving"
)

// Config is the parts of the relay that the API uses.
type Config struct {
	Registry *serving.Registry
	Gate     *gate.Gate
	Keys     keyring.Ring
	// Ready is closed once the relay has joined its cluster.
	Ready <-chan struct{}
	// PeerTimeout is the timeout of a room that names none.
	PeerTimeout time.Duration
	Log         *zap.Logger
}

type handler struct {
	Config
}

// route answers a request, or returns why not and writes nothing.
type route func(http.ResponseWriter, *http.Request) error

// New returns the API.
func New(config Config) http.Handler {
	h := &handler{Config: config}
	mux := http.NewServeMux()
	for path, methods := range map[string]map[string]route{
		api.PathRooms:          {http.MethodPost: h.create},
		api.PathJoin("{code}"): {http.MethodPost: h.join},
		api.PathLeave:          {http.MethodPost: h.leave},
		api.PathKick:           {http.MethodPost: h.kick},
		api.PathBind:           {http.MethodGet: h.bind},
	} {
		mux.Handle(path, h.serve(methods))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, refuse(api.CodeNoRoute, "this is a Roomrelay relay, and its API has no such path; POST %s creates a room", api.PathRooms))
	})
	return mux
}

func (h *handler) serve(methods map[string]route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		if serve, ok := methods[r.Method]; !ok {
			err = refuseMethod(w, r.Method, methods)
		} else if err = h.checkReady(); err == nil {
			err = serve(w, r)
		}
		if err == nil {
			return
		}
		refusal, expected := refusalFor(err)
		if !expected {
			h.Log.Debug("a request failed", zap.String("route", r.Pattern), zap.Error(err))
		}
		writeError(w, refusal)
	}
}

func (h *handler) checkReady() error {
	select {
	case <-h.Ready:
		return nil
	default:
		return refuse(api.CodeUnavailable, "this relay has not joined its cluster yet; its log says why")
	}
}

func (h *handler) bind(w http.ResponseWriter, r *http.Request) error {
	switch err := h.Gate.ServeWebSocket(w, r); {
	case err == nil, errors.Is(err, http.ErrHijacked):
		return nil
	case errors.Is(err, gate.ErrBusy):
		return refuse(api.CodeUnavailable, "%v", err)
	default:
		return refuse(api.CodeBadRequest, "this path takes WebSockets, and a proxy before it must pass them on: %v", err)
	}
}
