package netcodetest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
	"github.com/roomrelay/roomrelay/sdk/go/netcode/netcodetest"
)

func await(t *testing.T, peer *netcode.Peer, kind netcode.EventType) netcode.Event {
	t.Helper()
	for {
		event, err := peer.NextEvent(t.Context())
		if err != nil {
			t.Fatalf("no %v event: %v", kind, err)
		}
		if event.Type == kind {
			return event
		}
	}
}

func TestPeersTalkInRealTime(t *testing.T) {
	network := netcodetest.New(t, netcodetest.Options{})
	host := network.Machine().Host(netcode.RoomOptions{})
	client := network.Machine().Join(host.Room().Code)
	if err := client.Send(netcode.ServerClientID, []byte("hello"), netcode.Reliable); err != nil {
		t.Fatal(err)
	}
	if got := await(t, host, netcode.Data); string(got.Payload) != "hello" || got.PID != "player-2" {
		t.Fatalf("the host got %+v", got)
	}
}

func TestConditionsLoseDelayAndReorder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count, delay = 200, 40 * time.Millisecond
		network := netcodetest.New(t, netcodetest.Options{Seed: 7})
		host, laptop := network.Machine().Host(netcode.RoomOptions{}), network.Machine()
		client := laptop.Join(host.Room().Code)
		laptop.SetConditions(netcodetest.Conditions{Loss: 0.2, Delay: delay, Jitter: delay})

		began := time.Now()
		go func() {
			for i := range count {
				_ = client.Send(netcode.ServerClientID, []byte{byte(i)}, netcode.Unreliable)
				time.Sleep(10 * time.Millisecond)
			}
		}()
		last := await(t, host, netcode.Data).Payload[0]
		first := time.Since(began)
		time.Sleep(3 * time.Second)
		arrived, overtaken := 1, 0
		for event := host.PollEvent(); event.Type != netcode.Nothing; event = host.PollEvent() {
			if arrived++; event.Payload[0] < last {
				overtaken++
			}
			last = event.Payload[0]
		}
		if first < delay || arrived < count*6/10 || arrived > count*9/10 || overtaken == 0 || laptop.Lost() == 0 {
			t.Errorf("the first took %v; %d arrived, %d overtaken; %d packets lost", first, arrived, overtaken, laptop.Lost())
		}
	})
}

func TestACrashedMachineTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := netcodetest.New(t, netcodetest.Options{})
		host, laptop := network.Machine().Host(netcode.RoomOptions{}), network.Machine()
		laptop.Join(host.Room().Code)
		laptop.Crash()
		if got := await(t, host, netcode.Disconnect); got.Reason != netcode.TimedOut {
			t.Errorf("the host got %+v", got)
		}
	})
}
