package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	startTimeout = 20 * time.Second
	// settle lets a server that has opened its port finish starting.
	settle = 300 * time.Millisecond
)

// stage holds the servers of one trial.
type stage struct {
	ctx    context.Context
	cancel context.CancelFunc
	machine
	servers []*exec.Cmd
}

func newStage(ctx context.Context, m machine) *stage {
	ctx, cancel := context.WithCancel(ctx)
	return &stage{ctx: ctx, cancel: cancel, machine: m}
}

// file returns a path among the programs that were built.
func (s *stage) file(name string) string { return filepath.Join(s.programs, name) }

// serve starts a server on the servers' core, and returns its process ID once it is ready.
func (s *stage) serve(ready func() bool, command ...string) (int, error) {
	cmd, output := pinned(s.ctx, []int{s.serverCore}, command...), new(bytes.Buffer)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	s.servers = append(s.servers, cmd)
	for began := time.Now(); !ready(); time.Sleep(settle / 10) {
		if time.Since(began) > startTimeout || s.ctx.Err() != nil {
			return 0, fmt.Errorf("%s did not get ready", command[0])
		}
	}
	time.Sleep(settle)
	return cmd.Process.Pid, nil
}

// strike ends the servers, and adds what they printed to a failure.
func (s *stage) strike(failure error) error {
	s.cancel()
	for _, cmd := range s.servers {
		_ = cmd.Wait() // It was killed.
		if failure != nil {
			failure = fmt.Errorf("%w\n%v", failure, cmd.Stdout)
		}
	}
	return failure
}
