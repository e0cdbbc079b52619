package access

import "testing"

func TestAnOriginThatCouldNeverMatchIsRefused(t *testing.T) {
	for _, text := range []string{"*.example.com", "https://*.example.com", "null", "https://bücher.example"} {
		if _, err := ParseOrigins([]string{text}); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
