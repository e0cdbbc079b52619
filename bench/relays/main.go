// Command relays measures Roomrelay beside coturn, pion/turn and a gorilla hub, and
// prints Markdown tables. It needs Linux, two cores, turnserver and redis-server,
// and the machine to itself. Run it in the module's folder.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "how often to run each trial")
	duration := flag.Duration("duration", 5*time.Second, "how long a trial is measured for")
	only := flag.String("only", "", "measure only the goals that match this regular expression")
	asLoad := flag.Bool(loadFlag, false, "do the job on standard input; the benchmark runs itself that way")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *asLoad {
		err = serveJob()
	} else {
		err = compare(ctx, *only, *rounds, *duration)
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context, only string, rounds int, duration time.Duration) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return !pattern.MatchString(g.name) })
	if len(chosen) == 0 || rounds < 1 {
		return fmt.Errorf("nothing to measure: %d goals match -only, for %d rounds", len(chosen), rounds)
	}
	programs, err := build(ctx)
	if err != nil {
		return err
	}
	defer os.RemoveAll(programs)

	trials, measured := trialsOf(chosen), results{}
	// Contestants take turns, so that a noisy minute hits them all.
	for round := range rounds {
		for _, t := range trials {
			result, err := t.run(ctx, programs, duration, uint64(round))
			if err != nil {
				return fmt.Errorf("%v: %w", t, err)
			}
			log.Printf("round %d of %d: %v: %s", round+1, rounds, t, summary(t, result))
			measured[t] = append(measured[t], result)
		}
	}
	measured.printTrials(os.Stdout, trials)
	measured.printGoals(os.Stdout, chosen)
	return nil
}
