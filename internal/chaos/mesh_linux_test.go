package chaos

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/internal/testenv"
)

// cutMesh runs itself again in a network namespace, so that its firewall rules
// touch nothing else.
func cutMesh(t testing.TB, program string) time.Duration {
	if os.Getenv(inNamespace) != "" {
		fmt.Printf("stall %d\n", cutMeshInNamespace(t, program))
		return 0
	}
	for _, name := range []string{"ip", "nft", "redis-server"} {
		testenv.Program(t, name)
	}
	cmd := exec.Command(os.Args[0], "-test.run=^TestACluster$/^cut_the_mesh$", "-test.timeout=5m")
	cmd.Env = append(os.Environ(), inNamespace+"="+program)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	probe := exec.Command(testenv.Program(t, "ip"), "link", "set", "lo", "up")
	probe.SysProcAttr = cmd.SysProcAttr
	if output, err := probe.CombinedOutput(); err != nil {
		testenv.Lacks(t, fmt.Sprintf("the right to make a network namespace (%v %s)", err, output))
	}
	testenv.DieWithParent(cmd)
	output, err := cmd.CombinedOutput()
	var longest time.Duration
	if _, scanErr := fmt.Sscanf(string(output), "stall %d", &longest); err != nil || scanErr != nil {
		t.Fatalf("in the namespace: %v\n%s", err, output)
	}
	return longest
}

func cutMeshInNamespace(t testing.TB, program string) time.Duration {
	if interfaces, err := net.Interfaces(); err != nil || interfaces[0].Flags&net.FlagUp != 0 {
		t.Fatal("this is not a fresh network namespace")
	}
	run := func(name string, args ...string) string {
		output, err := exec.Command(testenv.Program(t, name), args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", name, args, err, output)
		}
		return string(output)
	}
	run("ip", "link", "set", "lo", "up")
	c := newCluster(t, program, 2)
	meshPort := func(r *rig.RelayProcess) string { return r.AwaitOutput(`mesh +127.0.0.1:(\d+)`) }
	a, b := c.relays[0], c.relays[1]

	var longest time.Duration
	// Both ways, and then each way alone.
	for _, deaf := range [][]string{{meshPort(a), meshPort(b)}, {meshPort(a)}, {meshPort(b)}} {
		match := c.open(shortTimeout, a, a, b)
		run("nft", "add table inet cut; add chain inet cut input { type filter hook input priority 0; };"+
			"add rule inet cut input udp dport {"+strings.Join(deaf, ",")+"} counter drop")
		time.Sleep(shortTimeout + 3*time.Second)
		if strings.Contains(run("nft", "list table inet cut"), "packets 0 ") {
			t.Fatal("no mesh packet was dropped")
		}
		wantMoved(t, b, match)
		c.awaitSeats(match)
		longest = max(longest, finish(match))
		run("nft", "delete table inet cut")
		shutDown(match)
	}
	return longest
}
