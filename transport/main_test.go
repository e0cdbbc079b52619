package transport

import (
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// must returns a result whose error would mean that the test's set-up is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
