package load

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// usage is what some processes have used so far.
type usage struct {
	cpu      time.Duration
	resident int64
	// stolen is how long the hypervisor has kept this machine's cores waiting, in sum.
	stolen time.Duration
}

func usageOf(processes []int) (usage, error) {
	stolen, err := stolenTime()
	if err != nil {
		return usage{}, err
	}
	total := usage{stolen: stolen}
	for _, pid := range processes {
		var spent unix.Timespec
		if err := unix.ClockGettime(cpuClockOf(pid), &spent); err != nil {
			return usage{}, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
		}
		pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		if err != nil {
			return usage{}, err
		}
		var mapped, resident, fromFiles int64
		if _, err := fmt.Sscan(string(pages), &mapped, &resident, &fromFiles); err != nil {
			return usage{}, fmt.Errorf("read the memory of process %d: %w", pid, err)
		}
		if mapped == 0 {
			return usage{}, fmt.Errorf("the server with process ID %d has exited", pid)
		}
		total.cpu += time.Duration(spent.Nano())
		total.resident += (resident - fromFiles) * int64(os.Getpagesize())
	}
	return total, nil
}

func stolenTime() (time.Duration, error) {
	const field, unit = 8, 10 * time.Millisecond // See proc_stat(5).
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, err
	}
	units, err := strconv.Atoi(strings.Fields(string(stat))[field])
	return time.Duration(units) * unit, err
}

// cpuClockOf is clock_getcpuclockid(3). Unlike /proc, that clock counts
// nanoseconds, and threads that have ended.
func cpuClockOf(pid int) int32 {
	const schedulerClock = 2
	return ^int32(pid)<<3 | schedulerClock
}
