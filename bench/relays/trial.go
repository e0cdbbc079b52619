package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"runtime/debug"
	"time"

	"github.com/roomrelay/roomrelay/bench/relays/load"
)

const (
	loadFlag = "load"
	// loadMemory is a few times what 10,000 players need.
	loadMemory = 3 << 30
	// maxRepeats outlasts a noisy neighbour's usual burst.
	maxRepeats = 4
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

// outcome is a trial's result in one round.
type outcome struct {
	load.Result
	// repeats counts the flawed results that were thrown away, and flawed is set if
	// this one is no better.
	repeats int
	flawed  bool
}

// measure runs the trial until it gives a sound result, or maxRepeats more times.
func (t trial) measure(ctx context.Context, m machine, duration time.Duration, seed uint64) (o outcome, err error) {
	job := load.Job{Workload: t.workload, Duration: duration, Seed: seed}
	for ; ; o.repeats++ {
		if o.Result, err = t.run(ctx, m, job); err != nil {
			return o, err
		}
		flaw := o.Flaw(job)
		if o.flawed = flaw != ""; o.flawed {
			log.Printf("%v is flawed: %s", t, flaw)
		}
		if !o.flawed || o.repeats == maxRepeats {
			return o, nil
		}
	}
}

// run gives the servers and the load fresh processes, each side on its own core.
func (t trial) run(ctx context.Context, m machine, job load.Job) (result load.Result, err error) {
	s := newStage(ctx, m)
	defer func() { err = s.strike(err) }()
	if job.Target, err = t.contestant.start(s); err != nil {
		return result, err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return result, err
	}
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	cores := []int{m.loadCore}
	if t.workload.Rate == 0 {
		// Only memory is measured, and the keepalives of 10,000 peers can fill a core.
		cores = append(cores, m.serverCore)
	}
	players := pinned(ctx, cores, self, "-"+loadFlag)
	players.Stdin, players.Stderr = bytes.NewReader(encoded), os.Stderr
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
