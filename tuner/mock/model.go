package mock

import (
	"hash/fnv"
	"math/rand/v2"
	"time"
)

// A cluster is one name of the fleet on one day. All its numbers are whole, so that no processor rounds them differently.
type cluster struct {
	name         string
	created      time.Duration // after midnight
	life         time.Duration // of each incarnation, give or take a twentieth
	incarnations int

	master, worker string
	workers        int    // primary ones, at the start
	mostWorkers    int    // if above workers, the primary ones autoscale up to it
	mostSecondary  int    // if above 0, spot workers autoscale up to it
	executorHeap   string // for 8 cores
	concurrency    int

	recipes []recipe
}

// A recipe is a recurring job.
type recipe struct {
	name     string
	peak     int // executors
	duration time.Duration
	runs     int
	capped   int // the runs that reached their executor cap
	trouble  trouble
}

type trouble int

const (
	healthy trouble = iota
	executorOOM
	driverOOM
	driverKilled // exit 247
	failed       // exit 1
)

// dice returns a source that depends only on the seed, the subject and the round, so that a change
// to one cluster leaves the others as they were.
func dice(seed uint64, subject string, round int) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(subject))
	return rand.New(rand.NewPCG(seed, hash.Sum64()+uint64(round)))
}

func between(random *rand.Rand, least, most int) int { return least + random.IntN(most-least+1) }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// percent returns a share of d, in whole milliseconds.
func percent(d time.Duration, share int) time.Duration {
	return (d * time.Duration(share) / 100).Truncate(time.Millisecond)
}
