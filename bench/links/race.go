package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"
)

// A contestant is a library, with the arrangements of it that are worth trying.
type contestant struct {
	name string
	// setsGoal: Roomrelay must be no slower.
	setsGoal     bool
	arrangements []arrangement
}

type arrangement struct {
	name string
	// connect returns the two ends of a reliable, ordered connection, which lasts
	// as long as the path.
	connect func(p *path) (io.Writer, io.Reader, error)
}

// A row is what one arrangement did over all seeds.
type row struct {
	contestant  contestant
	arrangement arrangement
	delays      []time.Duration
	wires       []float64
}

func median[N cmp.Ordered](values []N) N { return slices.Sorted(slices.Values(values))[len(values)/2] }

// race lets all arrangements take turns on each seed. It returns each contestant's
// rows, Roomrelay's first, ordered by speed and then by bytes.
func (w workload) race(loss float64, seeds uint64) ([][]*row, error) {
	var all [][]*row
	for _, c := range append([]contestant{roomrelay(), quicGo()}, kcpGo(w.kcp)...) {
		var rows []*row
		for _, a := range c.arrangements {
			rows = append(rows, &row{contestant: c, arrangement: a})
		}
		all = append(all, rows)
	}
	for seed := range seeds {
		for _, r := range slices.Concat(all...) {
			got, err := w.measure(r.arrangement, loss, seed+1)
			if err != nil {
				return nil, fmt.Errorf("%s, %s, seed %d: %w", r.contestant.name, r.arrangement.name, seed+1, err)
			}
			r.delays, r.wires = append(r.delays, got.delay), append(r.wires, got.wire)
		}
	}
	for _, rows := range all {
		slices.SortStableFunc(rows, func(a, b *row) int {
			return cmp.Or(cmp.Compare(median(a.delays), median(b.delays)), cmp.Compare(median(a.wires), median(b.wires)))
		})
	}
	return all, nil
}

// misses returns the goals that Roomrelay missed in a race.
func (w workload) misses(all [][]*row) (missed []string) {
	ours := all[0][0]
	for _, rows := range all {
		if best := rows[0]; best.contestant.setsGoal && median(best.delays) < median(ours.delays) {
			missed = append(missed, best.contestant.name+" is faster")
		}
	}
	if wire := slices.Max(ours.wires); w.maxWire > 0 && wire > w.maxWire {
		missed = append(missed, fmt.Sprintf("%.2f times the payload crossed the wire", wire))
	}
	return missed
}

func (w workload) printHead() {
	fmt.Printf("| loss | contestant | arrangement | %s | ours ÷ this | wire ÷ payload |\n", w.title)
	fmt.Println("|---|---|---|---|---|---|")
}

// printRow gives medians, and ranges in brackets.
func (w workload) printRow(loss float64, r, ours *row) {
	show := func(d time.Duration) string { return fmt.Sprintf("%.*f", w.decimals, float64(d)/float64(w.unit)) }
	fmt.Printf("| %.0f%% | %s | %s | %s (%s-%s) | %.2f | %.2f (%.2f-%.2f) |\n", 100*loss, r.contestant.name, r.arrangement.name,
		show(median(r.delays)), show(slices.Min(r.delays)), show(slices.Max(r.delays)),
		float64(median(ours.delays))/float64(median(r.delays)), median(r.wires), slices.Min(r.wires), slices.Max(r.wires))
}
