package httpapi_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/httpapi"
	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/internal/wire"
	"github.com/roomrelay/roomrelay/rooms"
)

func loadSpec(t *testing.T) *openapi3.T {
	spec, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	rig.Must(t, err)
	rig.Must(t, spec.Validate(t.Context()))
	return spec
}

func wantSameSet(t *testing.T, what string, spec, code []string) {
	t.Helper()
	if slices.Sort(spec); !slices.Equal(spec, slices.Sorted(slices.Values(code))) {
		t.Errorf("%s: the file has %v, and the code %v", what, spec, code)
	}
}

func TestTheOpenAPIFileHasEveryRouteAndEveryField(t *testing.T) {
	spec := loadSpec(t)
	var operations []string
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			operations = append(operations, method+" "+path)
		}
	}
	wantSameSet(t, "operations", operations, httpapi.Operations())

	names := []string{"Properties"}
	for _, value := range []any{
		api.CreateRequest{},
		api.JoinRequest{},
		api.QuickMatchRequest{},
		api.NamedRequest{},
		api.DescribeRequest{},
		api.AmendRequest{},
		api.ClientRequest{},
		api.BanRequest{},
		api.Grant{},
		api.Endpoint{},
		api.Room{},
		api.Member{},
		api.ErrorBody{},
		rooms.Departure{},
		rooms.Page{},
		rooms.Listing{},
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				fields = append(fields, name)
			}
		}
		name := reflect.TypeOf(value).Name()
		names = append(names, name)
		wantSameSet(t, name, slices.Collect(maps.Keys(spec.Components.Schemas[name].Value.Properties)), fields)
	}
	wantSameSet(t, "schemas", slices.Collect(maps.Keys(spec.Components.Schemas)), names)
}

func TestRealRequestsAndAnswersFitTheOpenAPIFile(t *testing.T) {
	router, err := legacy.NewRouter(loadSpec(t))
	rig.Must(t, err)
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true}
	withRelay(t, func(t *testing.T, c caller) {
		called := map[string]bool{}
		call := func(method, path string, as api.Grant, body string, status int) (grant api.Grant) {
			t.Helper()
			request := httptest.NewRequest(method, path, strings.NewReader(body))
			request.Header.Set("Content-Type", "application/json")
			route, parameters, err := router.FindRoute(request)
			rig.Must(t, err)
			called[method+" "+route.Path] = true
			input := &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters, Options: options}
			rig.Must(t, openapi3filter.ValidateRequest(t.Context(), input))

			authorization := ""
			if as.Secret != nil {
				authorization = api.Credentials{Ticket: as.Ticket, Secret: wire.Secret(as.Secret)}.Authorization()
			}
			a := c.call(method, path, authorization, body)
			if a.status != status || status < http.StatusBadRequest && route.Operation.Responses.Status(status) == nil {
				t.Fatalf("%s %s: status %d and %s, want a listed %d", method, path, a.status, a.body, status)
			}
			output := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: a.status, Header: a.header, Options: options}
			rig.Must(t, openapi3filter.ValidateResponse(t.Context(), output.SetBodyBytes(a.body)))
			_ = json.Unmarshal(a.body, &grant)
			return grant
		}
		const post, get = http.MethodPost, http.MethodGet
		var nobody api.Grant
		host := call(post, api.PathRooms, nobody, `{"app": "a", "pid": "host", "public": true, "password": "p", "properties": {"map": "dust"}}`, 201)
		join := api.PathJoin(host.Room.Code)
		call(post, join, nobody, `{"app": "a"}`, 403)
		client := call(post, join, nobody, `{"app": "a", "password": "p", "member_properties": {"name": "One"}}`, 200)
		client = call(post, join, nobody, `{"app": "a", "resume_token": "`+client.ResumeToken+`"}`, 200)
		call(get, api.PathRooms+"?app=a&free_seats=1&limit=5&property.map=dust", nobody, "", 200)
		call(get, api.PathRooms+"?joinable=true", nobody, "", 200)
		for _, status := range []int{201, 200} {
			call(post, api.PathQuickMatch, nobody, `{"filter": {"mode": "duel"}, "host_migration": true}`, status)
			call(post, api.PathNamed, nobody, `{"name": "friday", "rejoin_window_ms": 60000}`, status)
		}
		call(post, api.PathDescribe, client, `{"properties": {"ready": "yes"}}`, 204)
		for path, body := range map[string]string{
			api.PathAmend:    `{"term": 1, "locked": false, "public": false, "password": "", "properties": {"map": ""}}`,
			api.PathBan:      `{"term": 1, "pid": "griefer", "duration_ms": 1000}`,
			api.PathKick:     `{"term": 1, "uid": 9}`,
			api.PathHandOver: `{"term": 1, "uid": 1}`,
		} {
			call(post, path, client, body, 403)
			// A client that has not bound cannot take over.
			call(post, path, host, body, map[bool]int{false: 204, true: 409}[path == api.PathHandOver])
		}
		call(post, api.PathLeave, client, "", 204)
		call(post, join, nobody, `{"app": "a"}`, 200)
		call(get, api.PathBind, nobody, "", 400)
		wantSameSet(t, "operations that were called", slices.Collect(maps.Keys(called)), httpapi.Operations())
	})
}
