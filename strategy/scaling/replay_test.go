package scaling_test

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/strategy/scaling"
)

func ExampleReplayer() {
	// 10 s on the driver, then 8 tasks of 30 s on 4 cores.
	replayer, err := scaling.NewReplayer(&scaling.Trace{Duration: 70_000, Cores: 4, Stages: []scaling.Stage{
		{Start: 10_000, End: 70_000, Tasks: []scaling.Batch{{Count: 8, Millis: 30_000}}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, cores := range []int{2, 4, 8, 16} {
		fmt.Println(cores, replayer.At(cores).Duration.Duration())
	}
	// Output:
	// 2 2m10s
	// 4 1m10s
	// 8 40s
	// 16 40s
}

func newReplayer(tb testing.TB, trace scaling.Trace) *scaling.Replayer {
	tb.Helper()
	replayer, err := scaling.NewReplayer(&trace)
	if err != nil {
		tb.Fatal(err)
	}
	return replayer
}

func equalTasks(count, millis int32) []scaling.Batch {
	return []scaling.Batch{{Count: count, Millis: millis}}
}

func TestReplay(t *testing.T) {
	for name, c := range map[string]struct {
		trace scaling.Trace
		want  map[int]sparktune.Millis
	}{
		"the driver's time stays": {
			scaling.Trace{Duration: 100, Cores: 2, Stages: []scaling.Stage{{Start: 10, End: 30, Tasks: equalTasks(4, 10)}, {Start: 60, End: 70, Tasks: equalTasks(2, 10)}}},
			map[int]sparktune.Millis{1: 130, 2: 100, 4: 90},
		},
		"a job waits for both jobs before it": {
			scaling.Trace{Duration: 50, Cores: 2, Stages: []scaling.Stage{{End: 30, Tasks: equalTasks(1, 30)}, {End: 40, Tasks: equalTasks(4, 10)}, {Start: 40, End: 50, Tasks: equalTasks(1, 10)}}},
			map[int]sparktune.Millis{1: 80, 2: 50, 9: 40},
		},
		"a stage waits only for its parents": {
			scaling.Trace{Duration: 70, Cores: 2, Stages: []scaling.Stage{{End: 30, Tasks: equalTasks(1, 30)}, {End: 40, Tasks: equalTasks(4, 10)}, {Start: 40, End: 70, Parents: []int{1}, Tasks: equalTasks(1, 30)}}},
			map[int]sparktune.Millis{2: 70, 9: 40},
		},
		"a task takes several cores": {
			scaling.Trace{Duration: 20, Cores: 8, TaskCores: 4, Stages: []scaling.Stage{{End: 20, Tasks: equalTasks(4, 10)}}},
			map[int]sparktune.Millis{1: 40, 7: 40, 8: 20, 16: 10},
		},
		"executors arrive no sooner under a higher ceiling": {
			scaling.Trace{Duration: 40, Cores: 4, Stages: []scaling.Stage{{End: 40, Ramp: []scaling.Step{{Count: 1}, {At: 20, Count: 4}}, Tasks: equalTasks(10, 10)}}},
			map[int]sparktune.Millis{1: 100, 2: 60, 4: 40, 100: 30},
		},
		"stages of no length": {
			scaling.Trace{Duration: 9, Cores: 1, Stages: []scaling.Stage{{Start: 5, End: 5}, {Start: 5, End: 5, Tasks: equalTasks(1, 0)}, {Start: 5, End: 9, Tasks: equalTasks(2, 2)}}},
			map[int]sparktune.Millis{1: 9, 2: 7},
		},
		"a billion tasks": {
			scaling.Trace{Duration: 1e9, Cores: 1, Stages: []scaling.Stage{{End: 1e9, Tasks: equalTasks(1e9, 1)}}},
			map[int]sparktune.Millis{3: 333_333_334},
		},
	} {
		replayer := newReplayer(t, c.trace)
		for cores, want := range c.want {
			if got := replayer.At(cores); got.Duration != want || got.ObservedError != 0 {
				t.Errorf("%s, on %d cores: got %+v, want %d ms and no error", name, cores, got, want)
			}
		}
	}
}

func TestReplayShowsAndCancelsItsError(t *testing.T) {
	// The stage took 40 ms, of which its tasks explain 20.
	replayer := newReplayer(t, scaling.Trace{Duration: 40, Cores: 2, Stages: []scaling.Stage{{End: 40, Tasks: equalTasks(4, 10)}}})
	if got := replayer.At(2); got.Duration != 40 || got.Ratio != 1 || got.ObservedError != -0.5 {
		t.Errorf("got %+v", got)
	}
}

// oneByOne is plain list scheduling.
func oneByOne(tasks []scaling.Batch, cores int) sparktune.Millis {
	free := make([]sparktune.Millis, cores)
	for _, batch := range tasks {
		for range batch.Count {
			free[slices.Index(free, slices.Min(free))] += sparktune.Millis(batch.Millis)
		}
	}
	return slices.Max(free)
}

func TestReplayOfBatchesEqualsThatOfSingleTasks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		tasks := make([]scaling.Batch, 1+random.IntN(6))
		for i := range tasks {
			tasks[i] = scaling.Batch{Count: 1 + random.Int32N(200), Millis: 1 + random.Int32N(1000)}
		}
		end, cores := oneByOne(tasks, 4), 1+random.IntN(40)
		got := newReplayer(t, scaling.Trace{Duration: end, Cores: 4, Stages: []scaling.Stage{{End: end, Tasks: tasks}}}).At(cores)
		if want := oneByOne(tasks, cores); got.Duration != want {
			t.Fatalf("%v on %d cores: got %+v, want %d", tasks, cores, got, want)
		}
	}
}

func TestCompressKeepsWhatReplayNeeds(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		tasks := make([]scaling.Batch, 1+random.IntN(2000))
		for i := range tasks {
			tasks[i] = scaling.Batch{Count: 1, Millis: 500 + int32(1000*random.ExpFloat64())}
		}
		limit := 3 + random.IntN(62)
		got := scaling.Compress(tasks, limit)
		count := 0
		for _, batch := range got {
			count += int(batch.Count)
		}
		drift := oneByOne(got, 1) - oneByOne(tasks, 1)
		longest := func(batches []scaling.Batch) int32 {
			return slices.MaxFunc(batches, func(a, b scaling.Batch) int { return int(a.Millis - b.Millis) }).Millis
		}
		if len(got) > limit || count != len(tasks) || max(drift, -drift) > sparktune.Millis(count/2) || longest(got) != longest(tasks) {
			t.Fatalf("%d tasks became %d in %d batches (limit %d), with a drift of %d ms", len(tasks), count, len(got), limit, drift)
		}
	}
}

func TestBadTracesAreRefused(t *testing.T) {
	with := func(stages ...scaling.Stage) *scaling.Trace {
		return &scaling.Trace{Duration: 9, Cores: 1, Stages: stages}
	}
	for name, trace := range map[string]*scaling.Trace{
		"nil":            nil,
		"no cores":       {Duration: 9, Stages: []scaling.Stage{{}}},
		"no duration":    {Cores: 1, Stages: []scaling.Stage{{}}},
		"out of order":   with(scaling.Stage{Start: 5, End: 6}, scaling.Stage{Start: 1, End: 2}),
		"its own parent": with(scaling.Stage{Parents: []int{0}}),
		"falling ramp":   with(scaling.Stage{Ramp: []scaling.Step{{Count: 2}, {At: 1, Count: 1}}}),
		"negative time":  with(scaling.Stage{Tasks: equalTasks(1, -1)}),
	} {
		if _, err := scaling.NewReplayer(trace); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

// BenchmarkReplay replays 50 stages of 2,000 tasks each, compressed as a log's would be.
func BenchmarkReplay(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 8))
	trace := scaling.Trace{Cores: 128}
	for range 50 {
		tasks := make([]scaling.Batch, 2000)
		for i := range tasks {
			tasks[i] = scaling.Batch{Count: 1, Millis: 500 + random.Int32N(3000)}
		}
		trace.Stages = append(trace.Stages, scaling.Stage{Start: trace.Duration, End: trace.Duration + 32_000, Tasks: scaling.Compress(tasks, 20)})
		trace.Duration += 33_000
	}
	replayer := newReplayer(b, trace)
	for cores := 0; b.Loop(); cores++ {
		replayer.At(1 + cores%256)
	}
}
