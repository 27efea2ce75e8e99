// Command yarn compares package yarn with a real ResourceManager. Start it with the script beside it, run.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strings"
)

// A check is a number of seeded rounds, each of which starts its own ResourceManager.
type check struct {
	name   string
	rounds int
	round  func(*trial)
}

func checks() []check {
	return []check{
		{"sample", 1, runSample},
		{"stuck", len(stuckCases()), freeStuck},
		{"busy", 12, compareBusy},
		{"fit", 30, compareFit},
		{"trees", 300, compareTree},
		{"whatif", 100, compareWhatIf},
	}
}

// A trial is one round.
type trial struct {
	*rand.Rand
	*manager
	round  int
	keep   bool
	tally  map[string]int
	faults []string
}

func (t *trial) faultf(format string, args ...any) {
	t.faults = append(t.faults, fmt.Sprintf(format, args...))
}

// compare counts one comparison under a heading, and a fault if the two sides print differently.
func (t *trial) compare(heading, subject string, ours, theirs any) {
	if t.tally[heading]++; fmt.Sprint(ours) != fmt.Sprint(theirs) {
		t.faultf("%s of %s: ours %v, YARN's %v", heading, subject, ours, theirs)
	}
}

func pick[T any](t *trial, choices ...T) T { return choices[t.IntN(len(choices))] }

func (t *trial) chance(percent int) bool { return t.IntN(100) < percent }

// must ends the run on an error of the harness itself.
func must[T any](value T, err error) T {
	require(err)
	return value
}

func require(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func main() {
	classpath := flag.String("classpath", "", "Peer.class and Hadoop's jars")
	only := flag.String("only", "", "the checks to run, separated by commas: sample, stuck, busy, fit, trees, whatif")
	seed := flag.Uint64("seed", 1, "the seed of the random cases")
	single := flag.Int("round", -1, "run only this round")
	from := flag.Int("from", 0, "start at this round")
	keep := flag.Bool("keep", false, "write the test data and the sample replies")
	flag.Parse()

	m := startManager(*classpath)
	failed := 0
	for _, c := range checks() {
		if *only != "" && !strings.Contains(*only, c.name) {
			continue
		}
		tally, differing := map[string]int{}, 0
		for round := range c.rounds {
			if *single >= 0 && round != *single || round < *from {
				continue
			}
			t := &trial{Rand: rand.New(rand.NewPCG(*seed, uint64(round))), manager: m, round: round, keep: *keep, tally: tally}
			log.Printf("%s round %d of %d", c.name, round, c.rounds)
			if c.round(t); t.faults != nil {
				differing++
				fmt.Printf("%s round %d differs:\n  %s\n  with %s\n", c.name, round, strings.Join(t.faults[:min(len(t.faults), 6)], "\n  "), m.current)
			}
		}
		fmt.Printf("%s: %d rounds differ; compared %v\n", c.name, differing, tally)
		failed += differing
	}
	m.close()
	if failed > 0 {
		os.Exit(1)
	}
}
