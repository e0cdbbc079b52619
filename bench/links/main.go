// Command links compares Roomrelay's links with kcp-go and quic-go on a lossy path,
// and prints Markdown tables. It exits with 1 if Roomrelay misses a goal.
//
// All of it runs in virtual time, so the machine's speed and noise do not count.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func main() {
	seeds := flag.Uint64("seeds", 7, "runs of each arrangement; an odd number has a true median")
	every := flag.Bool("every", false, "show every arrangement, not only each contestant's fastest")
	flag.Parse()
	// quic-go would warn that a simulated socket has no kernel buffer to enlarge.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	exitAfter(func() error { return compare(max(*seeds, 1), *every) })
}

// exitAfter runs f in virtual time, which only a test can start. It exits from
// within, because kcp-go's workers never end.
func exitAfter(f func() error) {
	started := time.Now().Round(0)
	test := func(*testing.T) {
		// Virtual time begins in 2000, and kcp-go counts from the start of the process.
		time.Sleep(time.Until(started))
		if err := f(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	testing.Main(nil, []testing.InternalTest{{Name: "links", F: func(t *testing.T) { synctest.Test(t, test) }}}, nil, nil)
}

func compare(seeds uint64, every bool) error {
	var missed []error
	for _, w := range workloads {
		w.printHead()
		for _, loss := range []float64{0.02, 0.1} {
			all, err := w.race(loss, seeds)
			if err != nil {
				return err
			}
			for _, rows := range all {
				if !every {
					rows = rows[:1]
				}
				for _, r := range rows {
					w.printRow(loss, r, all[0][0])
				}
			}
			for _, miss := range w.misses(all) {
				missed = append(missed, fmt.Errorf("missed at %.0f%% loss (%s): %s", 100*loss, w.title, miss))
			}
		}
		fmt.Println()
	}
	return errors.Join(missed...)
}
