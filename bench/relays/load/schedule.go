package load

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// keepSchedule ticks every player at a random phase of its own, until ctx ends.
// It skips no tick.
func (r *run) keepSchedule(ctx context.Context) error {
	type slot struct {
		phase  time.Duration
		player *player
	}
	period := time.Second / time.Duration(r.Workload.Rate)
	random := rand.New(rand.NewPCG(r.Seed, 0))
	var slots []slot
	for _, p := range r.players {
		slots = append(slots, slot{time.Duration(random.Int64N(int64(period))), p})
	}
	slices.SortFunc(slots, func(a, b slot) int { return cmp.Compare(a.phase, b.phase) })

	alarm, err := newAlarm()
	if err != nil {
		return err
	}
	defer alarm.file.Close()
	for round := time.Now(); ctx.Err() == nil; round = round.Add(period) {
		for _, s := range slots {
			due := round.Add(s.phase)
			if err := alarm.sleepUntil(due); err != nil {
				return err
			}
			r.meter.ticked(time.Since(due))
			if err := s.player.tick(); err != nil {
				return err
			}
			runtime.Gosched() // Roomrelay's SDK sends from a goroutine of its own.
		}
	}
	return nil
}

// alarm sleeps to the microsecond. Go's timers round to a millisecond, which
// would send the ticks in bursts and hand the servers batches for free.
type alarm struct {
	fd   int
	file *os.File
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &alarm{fd: fd, file: os.NewFile(uintptr(fd), "alarm")}, nil
}

func (a *alarm) sleepUntil(t time.Time) error {
	wait := time.Until(t)
	if wait <= 0 {
		return nil
	}
	if err := unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil); err != nil {
		return os.NewSyscallError("timerfd_settime", err)
	}
	var expirations [8]byte
	_, err := a.file.Read(expirations[:])
	return err
}
