package netcodetest_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/netcode/netcodetest"
)

// A reliable message gets through a bad connection.
func Example() {
	t := new(exampleT) // A test passes its own t, and inside synctest.Test waits for nothing.
	defer t.end()

	network := netcodetest.New(t, netcodetest.Options{})
	host := network.Machine().Host(netcode.RoomOptions{})
	laptop := network.Machine()
	client := laptop.Join(host.Room().Code)
	laptop.SetConditions(netcodetest.Conditions{Loss: 0.1, Delay: 5 * time.Millisecond})

	if err := client.Send(netcode.ServerClientID, []byte("hello"), netcode.Reliable); err != nil {
		t.Fatalf("send: %v", err)
	}
	ctx := context.Background()
	for event, err := host.NextEvent(ctx); err == nil; event, err = host.NextEvent(ctx) {
		if event.Type == netcode.Data {
			fmt.Printf("%s says %s\n", event.PID, event.Payload)
			return
		}
	}
	// Output: player-2 says hello
}

// exampleT stands in for the test that an example does not have.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()                           {}
func (*exampleT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
func (t *exampleT) Cleanup(f func())                { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
