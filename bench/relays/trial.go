package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/roomrelay/roomrelay/bench/relays/load"
)

const (
	loadFlag = "load"
	// loadMemory is a few times what 10,000 players need.
	loadMemory = 3 << 30
)

// trial is a workload on a contestant.
type trial struct {
	contestant *contestant
	workload   load.Workload
}

func (t trial) String() string { return t.contestant.name + ", " + t.game() }

func (t trial) game() string {
	w := t.workload
	rooms := fmt.Sprintf("%d × %d peers", w.Rooms, w.Clients+1)
	switch {
	case w.Rate == 0:
		return rooms + ", idle"
	case w.Broadcast:
		return rooms + ", broadcast"
	}
	return fmt.Sprintf("%s, %d Hz", rooms, w.Rate)
}

// run gives the servers and the load fresh processes, each side on its own core.
func (t trial) run(ctx context.Context, programs string, duration time.Duration, seed uint64) (result load.Result, err error) {
	s := newStage(ctx, programs)
	defer func() { err = s.strike(err) }()
	target, err := t.contestant.start(s)
	if err != nil {
		return result, err
	}
	job, err := json.Marshal(load.Job{Workload: t.workload, Target: target, Duration: duration, Seed: seed})
	if err != nil {
		return result, err
	}
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	players := pinned(ctx, loadCore, self, "-"+loadFlag)
	players.Stdin, players.Stderr = bytes.NewReader(job), os.Stderr
	answer, err := players.Output()
	if err != nil {
		return result, fmt.Errorf("the load failed: %w", err)
	}
	return result, json.Unmarshal(answer, &result)
}

// serveJob is the other end of run. Its players leave when the process does.
func serveJob() error {
	// A collection would hold up thousands of players at once, as no real one does.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(loadMemory)
	var job load.Job
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		return err
	}
	result, err := load.Run(context.Background(), job)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}
