package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

const (
	serverCore = "0"
	loadCore   = "1"

	startTimeout = 20 * time.Second
	// settle lets a server that has opened its port finish starting.
	settle = 300 * time.Millisecond
)

// build compiles the servers into a new folder, and returns that.
func build(ctx context.Context) (string, error) {
	folder, err := os.MkdirTemp("", "roomrelay-bench")
	if err != nil {
		return "", err
	}
	// The relay is built in its own module, with the versions that it ships with.
	for _, arguments := range [][]string{{"-C", "..", "-o", folder, "./cmd/relay"}, {"-o", folder, "./relays/hub", "./relays/pionturn"}} {
		if output, err := exec.CommandContext(ctx, "go", append([]string{"build"}, arguments...)...).CombinedOutput(); err != nil {
			_ = os.RemoveAll(folder)
			return "", fmt.Errorf("build the servers: %w\n%s", err, output)
		}
	}
	return folder, nil
}

// pinned returns a command that keeps to one core, and dies with the benchmark.
func pinned(ctx context.Context, core string, command ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "taskset", append([]string{"--cpu-list", core}, command...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// stage holds the servers of one trial.
type stage struct {
	ctx      context.Context
	cancel   context.CancelFunc
	programs string
	servers  []*exec.Cmd
}

func newStage(ctx context.Context, programs string) *stage {
	ctx, cancel := context.WithCancel(ctx)
	return &stage{ctx: ctx, cancel: cancel, programs: programs}
}

// file returns a path among the programs that were built.
func (s *stage) file(name string) string { return filepath.Join(s.programs, name) }

// serve starts a server on the servers' core, and returns its process ID once it is ready.
func (s *stage) serve(ready func() bool, command ...string) (int, error) {
	cmd, output := pinned(s.ctx, serverCore, command...), new(bytes.Buffer)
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

// port is one on loopback.
type port int

// Ports count up from firstPort, below those that the system hands to the players.
const firstPort = 21000

var nextPort port = firstPort

// freePort returns a port that neither TCP nor UDP has, and that it has not returned before.
func freePort() port {
	for {
		p := nextPort
		nextPort++
		if !p.taken() {
			return p
		}
	}
}

func (p port) number() string  { return strconv.Itoa(int(p)) }
func (p port) address() string { return net.JoinHostPort("127.0.0.1", p.number()) }

// taken reports whether a socket has the port. It asks the kernel's tables, since
// binding it to find out could get in the way of a server that is about to.
func (p port) taken() bool {
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		if sockets, _ := os.ReadFile("/proc/net/" + table); bytes.Contains(sockets, fmt.Appendf(nil, ":%04X ", int(p))) {
			return true
		}
	}
	return false
}
