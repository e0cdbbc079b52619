package redisstore

import (
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestWitnessTellsOutagesFromHiccups(t *testing.T) {
	send := func(w *witness, command string, takes time.Duration, err error) {
		_ = w.observe(command, func() error {
			time.Sleep(takes)
			return err
		})
	}
	for name, c := range map[string]struct {
		trouble func(*witness)
		losses  int
	}{
		"a dropped connection":    {func(w *witness) { send(w, "get", 0, io.EOF) }, 0},
		"a failed connection":     {func(w *witness) { send(w, "hello", 0, io.EOF) }, 1},
		"a hurried handshake":     {func(w *witness) { send(w, "hello", time.Second, os.ErrDeadlineExceeded) }, 0},
		"a long silence":          {func(w *witness) { send(w, "get", longSilence, os.ErrDeadlineExceeded) }, 1},
		"a long time without use": {func(*witness) { time.Sleep(time.Hour) }, 0},
		"one dead connection among live ones": {func(w *witness) {
			go send(w, "get", longSilence-time.Second, nil)
			send(w, "get", longSilence, os.ErrDeadlineExceeded)
		}, 0},
		"a replica that is asked for keys": {func(w *witness) { w.serving = false }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				losses := 0
				w := &witness{serving: true, lost: func() { losses++ }}
				send(w, "get", 0, nil)
				c.trouble(w)
				send(w, "get", 0, nil)
				send(w, "get", 0, nil)
				if losses != c.losses {
					t.Errorf("saw %d losses, want %d", losses, c.losses)
				}
			})
		})
	}
}
