package load

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// usage is what some processes have used so far.
type usage struct {
	cpu      time.Duration
	resident int64
}

func usageOf(processes []int) (usage, error) {
	var total usage
	for _, pid := range processes {
		var spent unix.Timespec
		if err := unix.ClockGettime(cpuClockOf(pid), &spent); err != nil {
			return usage{}, fmt.Errorf("read the CPU time of process %d: %w", pid, err)
		}
		pages, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		if err != nil {
			return usage{}, err
		}
		var mapped, resident int64
		if _, err := fmt.Sscan(string(pages), &mapped, &resident); err != nil {
			return usage{}, fmt.Errorf("read the memory of process %d: %w", pid, err)
		}
		total.cpu += time.Duration(spent.Nano())
		total.resident += resident * int64(os.Getpagesize())
	}
	return total, nil
}

// cpuClockOf is clock_getcpuclockid(3). Unlike /proc, that clock counts
// nanoseconds, and threads that have ended.
func cpuClockOf(pid int) int32 {
	const schedulerClock = 2
	return ^int32(pid)<<3 | schedulerClock
}
