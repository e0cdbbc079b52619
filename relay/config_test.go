package relay

import "testing"

func TestThePublicUDPAddressMayLeaveOutEitherPart(t *testing.T) {
	for given, want := range map[string]string{
		"":                      "api.example.com:7777",
		"30777":                 "api.example.com:30777",
		":30777":                "api.example.com:30777",
		"play.example.com":      "play.example.com:7777",
		"play.example.com:9":    "play.example.com:9",
		"2001:db8::1":           "[2001:db8::1]:7777",
		"[2001:db8::1]:9":       "[2001:db8::1]:9",
		"0.0.0.0:7777":          "",
		"play.example.com:0":    "",
		"udp://example.com":     "",
		"udp://example.com:777": "",
	} {
		if got, err := publicUDP(given, "api.example.com", 7777); got != want || (err != nil) != (want == "") {
			t.Errorf("publicUDP(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
}
