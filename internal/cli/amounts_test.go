package cli

import "testing"

func TestSizesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]Size{
		"4096": 4096, "64KiB": 64 << 10, "64 k": 64 << 10, "1.5MB": 1_500_000,
		"": 0, "0": 0, "-1": 0, "MiB": 0, "8Mbit": 0, "2GiB": 0, "NaN": 0,
	} {
		var got Size
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
	}
}
