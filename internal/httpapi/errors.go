package httpapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/rooms"
)

var ruleCodes = map[error]api.Code{
	rooms.ErrInvalid:         api.CodeBadRequest,
	rooms.ErrNotFound:        api.CodeRoomNotFound,
	rooms.ErrFull:            api.CodeRoomFull,
	rooms.ErrVersionMismatch: api.CodeVersionMismatch,
	rooms.ErrPIDInUse:        api.CodePIDInUse,
	rooms.ErrNotSeated:       api.CodeSeatEnded,
	rooms.ErrNotHost:         api.CodeNotHost,
}

func refuse(code api.Code, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func refuseMethod(w http.ResponseWriter, method string, routes map[string]route) error {
	allowed := strings.Join(slices.Sorted(maps.Keys(routes)), ", ")
	w.Header().Set("Allow", allowed)
	return refuse(api.CodeMethodNotAllowed, "this path takes %s, not %s", allowed, method)
}

// refusalFor returns what a client is told of err. The text of an unexpected
// error stays inside, since it may name the store's address.
func refusalFor(err error) (refusal *api.Error, expected bool) {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal, true
	}
	for rule, code := range ruleCodes {
		if errors.Is(err, rule) {
			return &api.Error{Code: code, Message: err.Error()}, true
		}
	}
	return refuse(api.CodeUnavailable, "the relay cannot read or change rooms just now; try again"), false
}

func writeError(w http.ResponseWriter, refusal *api.Error) {
	status := refusal.Code.Status()
	switch status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Seat")
	}
	writeJSON(w, status, api.ErrorBody{Error: refusal})
}
