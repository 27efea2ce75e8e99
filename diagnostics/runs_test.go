package diagnostics_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy/scaling"
)

type change = func(*diagnostics.Run)

// healthyRun keeps 4 executors of 4c/16g busy for 10 minutes, and gives no finding.
func healthyRun(changes ...change) diagnostics.Run {
	run := diagnostics.Run{
		AppID: "application_1_1", Recipe: "orders", Completed: true, Duration: 600_000, BusyTime: 590_000,
		Executor: catalog.Executor{Cores: 4, Heap: 16384}, DriverHeap: 8192, ExecutorsAdded: 4, PeakExecutors: 4,
		CoreTime: 9_600_000, Tasks: 1000, TaskTime: 9_000_000, RunTime: 9_000_000,
		ExecutorMemory: diagnostics.Memory{PeakHeap: 13_000, Samples: 50, Coverage: 1},
		Partitioning:   diagnostics.Partitioning{SQL: true, Adaptive: true, ShufflePartitions: 200, AdvisorySize: 64 << 20, FileSplit: 128 << 20},
	}
	for _, apply := range changes {
		apply(&run)
	}
	return run
}

func peakAt(peak sparktune.MiB) change {
	return func(r *diagnostics.Run) { r.ExecutorMemory.PeakHeap = peak }
}

func losing(losses diagnostics.Losses) change { return func(r *diagnostics.Run) { r.Losses = losses } }

func withStage(stage diagnostics.StageSummary) change {
	return func(r *diagnostics.Run) {
		r.Stages, r.DiskSpilled = []diagnostics.StageSummary{stage}, stage.DiskSpilled
	}
}

func muchGC(r *diagnostics.Run) { r.GCTime = r.RunTime / 5 }

func once(changes ...change) []diagnostics.Run { return []diagnostics.Run{healthyRun(changes...)} }

func thrice(changes ...change) []diagnostics.Run { return slices.Repeat(once(changes...), 3) }

// remedies leaves out the advice, which is for people.
type remedies = map[sparktune.Code]diagnostics.Remedy

func remediesFor(e diagnostics.Evidence, t diagnostics.Thresholds) remedies {
	got := remedies{}
	for _, signal := range diagnostics.Examine(e, diagnostics.Rules(t)) {
		signal.Remedy.Advice = ""
		got[signal.Code] = signal.Remedy
	}
	return got
}

func setting(pairs ...string) map[string]string {
	settings := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		settings[pair[0]] = pair[1]
	}
	return settings
}

type runsCase struct {
	runs []diagnostics.Run
	want remedies
}

func checkRuns(t *testing.T, cases map[string]runsCase) {
	t.Helper()
	for name, c := range cases {
		if diff := cmp.Diff(c.want, remediesFor(diagnostics.Evidence{Runs: c.runs}, diagnostics.Thresholds{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

const heapKey, overheadKey = "spark.executor.memory", "spark.executor.memoryOverhead"

func TestHeapFindings(t *testing.T) {
	thin := remedies{diagnostics.HeapEvidenceThin: {Settings: setting("spark.eventLog.logStageExecutorMetrics", "true", "spark.executor.metrics.pollingInterval", "1s")}}
	lowered := func(heap sparktune.MiB) remedies {
		return remedies{diagnostics.HeapTooLarge: {Settings: setting(heapKey, heap.String(), overheadKey, "1638m"), Executor: catalog.Executor{Cores: 4, Heap: heap, Overhead: 1638}}}
	}
	driver := func(m diagnostics.Memory) change { return func(r *diagnostics.Run) { r.DriverMemory = m } }
	checkRuns(t, map[string]runsCase{
		"healthy":                            {thrice(), remedies{}},
		"lowered, with the overhead kept":    {thrice(peakAt(4000)), lowered(5120)},
		"one run changes no plan":            {once(peakAt(4000)), remedies{diagnostics.HeapTooLarge: {Settings: setting(heapKey, "5g", overheadKey, "1638m")}}},
		"a failed run's peak counts":         {append(once(peakAt(8000), func(r *diagnostics.Run) { r.Failed = true }), thrice(peakAt(4000))...), lowered(10240)},
		"a peak at half the cores doubles":   {append(once(peakAt(4000), func(r *diagnostics.Run) { r.Executor.Cores = 2 }), thrice(peakAt(4000))...), lowered(10240)},
		"execution memory keeps its share":   {thrice(peakAt(4000), func(r *diagnostics.Run) { r.ExecutorMemory.ManagedHeap = 6000 }), lowered(8192)},
		"the floor for each core":            {thrice(peakAt(100)), lowered(2048)},
		"unsampled":                          {thrice(peakAt(0)), thin},
		"few readings":                       {thrice(peakAt(4000), func(r *diagnostics.Run) { r.ExecutorMemory.Samples = 9 }), thin},
		"readings of little of the work":     {thrice(peakAt(4000), func(r *diagnostics.Run) { r.ExecutorMemory.Coverage = 0.5 }), thin},
		"the largest run is unsampled":       {append(once(peakAt(0), func(r *diagnostics.Run) { r.TaskTime *= 3 }), thrice(peakAt(4000))...), thin},
		"any spill keeps the heap":           {thrice(peakAt(4000), func(r *diagnostics.Run) { r.DiskSpilled = 1 }), remedies{}},
		"a full heap alone is garbage":       {thrice(peakAt(16_000)), remedies{}},
		"GC on an empty heap raises nothing": {thrice(peakAt(4000), muchGC), remedies{diagnostics.HighGC: {}}},
		"GC that has passed":                 {append(once(muchGC), thrice()...), remedies{}},
		"a full heap with GC":                {once(peakAt(16_000), muchGC), remedies{diagnostics.HighGC: {Settings: setting(heapKey, "20g")}, diagnostics.HeapTooSmall: {Settings: setting(heapKey, "20g"), Executor: catalog.Executor{Cores: 4, Heap: 20480}}}},
		"a driver falls by half at most":     {thrice(driver(diagnostics.Memory{PeakHeap: 500, Samples: 20, Coverage: 0.9})), remedies{diagnostics.DriverHeapTooLarge: {Settings: setting("spark.driver.memory", "4g"), DriverHeap: 4096}}},
		"a full driver with GC":              {once(driver(diagnostics.Memory{PeakHeap: 8000, GCTime: 90_000})), remedies{diagnostics.DriverHeapTooSmall: {Settings: setting("spark.driver.memory", "10g"), DriverHeap: 10240}}},
		"a driver that mostly worked unseen": {thrice(driver(diagnostics.Memory{PeakHeap: 500, Samples: 20, Coverage: 0.3})), remedies{}},
	})
}

func TestUserProblemNextSizeDownWouldNotHold(t *testing.T) {
	checkRuns(t, map[string]runsCase{"2.01 of 3 GiB": {thrice(peakAt(2059), func(r *diagnostics.Run) { r.Executor.Heap = 3072 }), remedies{}}})
}

func TestEachDeathHasItsOwnRemedy(t *testing.T) {
	after := func(losses diagnostics.Losses, later ...change) []diagnostics.Run {
		return append(once(peakAt(4000), losing(losses)), thrice(append(later, peakAt(4000))...)...)
	}
	checkRuns(t, map[string]runsCase{
		"heap":               {after(diagnostics.Losses{Heap: 1}), remedies{diagnostics.HeapExhausted: {BoostExecutor: true, Settings: setting(heapKey, "24g")}}},
		"heap, since raised": {after(diagnostics.Losses{Heap: 1}, func(r *diagnostics.Run) { r.Executor.Heap *= 2 }), remedies{diagnostics.HeapExhausted: {}}},
		"heap, raised but still tight": {append(once(losing(diagnostics.Losses{Heap: 1}), func(r *diagnostics.Run) { r.Executor.Heap /= 2 }), once(peakAt(16_000), muchGC)...), remedies{
			diagnostics.HeapExhausted: {}, diagnostics.HighGC: {Settings: setting(heapKey, "20g")},
			diagnostics.HeapTooSmall: {Settings: setting(heapKey, "20g"), Executor: catalog.Executor{Cores: 4, Heap: 20480}},
		}},
		"container":             {after(diagnostics.Losses{Container: 1}), remedies{diagnostics.ContainerOverrun: {Settings: setting(overheadKey, "2816m"), Executor: catalog.Executor{Cores: 4, Overhead: 2816}}}},
		"container, far over":   {once(losing(diagnostics.Losses{Container: 1, ContainerUsed: 21_384, ContainerLimit: 18_022})), remedies{diagnostics.ContainerOverrun: {Settings: setting(overheadKey, "6g"), Executor: catalog.Executor{Cores: 4, Overhead: 6144}}}},
		"container, since more": {after(diagnostics.Losses{Container: 1}, func(r *diagnostics.Run) { r.Executor.Overhead = 4096 }), remedies{diagnostics.ContainerOverrun: {}}},
		"native":                {after(diagnostics.Losses{Native: 1}), remedies{diagnostics.NativeExhausted: {}}},
		"preempted":             {once(losing(diagnostics.Losses{Preempted: 2})), remedies{diagnostics.NodePreempted: {Settings: setting("spark.task.maxFailures", "10", "spark.stage.maxConsecutiveAttempts", "10")}}},
		"killed":                {after(diagnostics.Losses{Unexplained: 1, Killed: 1}), remedies{diagnostics.UnexplainedLoss: {Settings: setting("spark.executor.processTreeMetrics.enabled", "true")}}},
		"driver":                {once(losing(diagnostics.Losses{DriverHeap: true})), remedies{diagnostics.DriverHeapExhausted: {BoostDriver: true, Settings: setting("spark.driver.memory", "12g")}}},
	})
}

func TestAnErrorInTheDriversLogKeepsTheHeap(t *testing.T) {
	e := diagnostics.Evidence{Recipes: []string{"orders"}, Runs: thrice(peakAt(4000)), OOMs: []diagnostics.OOM{{JobID: "j", Recipe: "orders", Heap: true, LostTask: true}}}
	if diff := cmp.Diff(remedies{diagnostics.ExecutorOOM: {BoostExecutor: true}}, remediesFor(e, diagnostics.Thresholds{})); diff != "" {
		t.Error(diff)
	}
}

func TestStageFindings(t *testing.T) {
	const gib = 1 << 30
	type stage = diagnostics.StageSummary
	spill := func(pairs ...string) remedies { return remedies{diagnostics.Spill: {Settings: setting(pairs...)}} }
	hotKey := withStage(stage{Tasks: 200, Duration: 310_000, MedianTask: 5000, LongestTask: 300_000, ShuffleRead: 20 * gib, LongestRead: 4 * gib, DiskSpilled: 4 * gib})
	checkRuns(t, map[string]runsCase{
		"a shuffle spills":  {once(withStage(stage{Tasks: 200, ShuffleRead: 100 * gib, DiskSpilled: 50 * gib})), spill("spark.sql.shuffle.partitions", "400")},
		"merged partitions": {once(withStage(stage{Tasks: 16, ShuffleRead: gib, DiskSpilled: gib})), spill("spark.sql.adaptive.advisoryPartitionSizeInBytes", "32m")},
		"tiny partitions":   {once(withStage(stage{Tasks: 200, ShuffleRead: gib, DiskSpilled: gib})), spill(heapKey, "20g")},
		"a scan spills":     {once(withStage(stage{Tasks: 80, Input: 10 * gib, DiskSpilled: 5 * gib})), spill("spark.sql.files.maxPartitionBytes", "64m")},
		"RDDs spill":        {once(withStage(stage{Tasks: 30, ShuffleRead: 9 * gib, DiskSpilled: gib}), func(r *diagnostics.Run) { r.Partitioning.SQL = false }), spill("spark.default.parallelism", "60")},
		"slight spill":      {once(withStage(stage{Tasks: 200, ShuffleRead: 100 * gib, DiskSpilled: gib})), remedies{}},
		"a hot key gets no more partitions": {once(hotKey, func(r *diagnostics.Run) { r.Partitioning.Adaptive = false }), remedies{
			diagnostics.Spill: {}, diagnostics.Skew: {Settings: setting("spark.sql.adaptive.enabled", "true", "spark.sql.adaptive.skewJoin.enabled", "true")},
		}},
		"a straggler":                 {once(withStage(stage{Tasks: 20, Duration: 70_000, MedianTask: 5000, LongestTask: 60_000})), remedies{diagnostics.Skew: {Settings: setting("spark.speculation", "true")}}},
		"skew of seconds":             {once(withStage(stage{Tasks: 20, Duration: 9000, MedianTask: 100, LongestTask: 9000})), remedies{}},
		"a long task in a long stage": {once(withStage(stage{Tasks: 900, Duration: 500_000, MedianTask: 5000, LongestTask: 60_000})), remedies{}},
	})
}

func TestIdleFindings(t *testing.T) {
	working := func(tasks, millis int32) change {
		return func(r *diagnostics.Run) {
			r.TaskTime = sparktune.Millis(tasks * millis)
			r.Trace = &scaling.Trace{Duration: r.Duration, Cores: 16, Stages: []scaling.Stage{{End: sparktune.Millis(millis), Tasks: []scaling.Batch{{Count: tasks, Millis: millis}}}}}
		}
	}
	dynamic := func(r *diagnostics.Run) {
		r.Allocation = diagnostics.Allocation{Dynamic: true, Min: 3, Initial: 3, IdleTimeout: 60_000}
	}
	idle := func(pairs ...string) remedies {
		return remedies{diagnostics.IdleExecutors: {Settings: setting(pairs...)}}
	}
	const key = "spark.dynamicAllocation."
	checkRuns(t, map[string]runsCase{
		"too few tasks":           {once(working(6, 500_000)), idle("spark.executor.instances", "2")},
		"the largest run decides": {append(once(working(9, 500_000)), once(working(2, 500_000))...), idle("spark.executor.instances", "3")},
		"the bounds stay ordered": {once(working(6, 500_000), dynamic), idle(key+"maxExecutors", "2", key+"minExecutors", "2", key+"initialExecutors", "2")},
		"one burst":               {once(working(16, 100_000)), idle(key+"enabled", "true", key+"maxExecutors", "4")},
		"held by the minimum":     {once(working(16, 100_000), dynamic, func(r *diagnostics.Run) { r.Lingering.Executors = 3 }), idle(key+"minExecutors", "1")},
		"unfinished":              {once(working(6, 500_000), func(r *diagnostics.Run) { r.Completed = false }), remedies{}},
	})
}

func TestNoRemedyGoesBelowTheMarginOrLowersAfterAnOOM(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	lowered := 0
	for range 3000 {
		runs := make([]diagnostics.Run, 1+random.IntN(6))
		var peak sparktune.MiB
		exhausted := false
		for i := range runs {
			r := healthyRun(peakAt(sparktune.MiB(random.IntN(14_000))))
			r.Executor.Heap, r.GCTime = sparktune.MiB(12+4*random.IntN(3))*sparktune.GiB, sparktune.Millis(random.IntN(1_000_000))
			r.Failed, r.Losses.Heap, r.Losses.Container = random.IntN(9) == 0, random.IntN(20)/19, random.IntN(20)/19
			runs[i], peak, exhausted = r, max(peak, r.ExecutorMemory.PeakHeap), exhausted || r.Losses.Heap+r.Losses.Container > 0
		}
		now := runs[len(runs)-1].Executor
		for code, remedy := range remediesFor(diagnostics.Evidence{Runs: runs}, diagnostics.Thresholds{HeapMargin: 1}) {
			e := remedy.Executor
			if e.Heap > 0 && (10*e.Heap < 12*peak || exhausted && e.Heap < now.Heap || e.EffectiveOverhead() < now.EffectiveOverhead() || remedy.BoostExecutor) {
				t.Fatalf("%s gives %+v for %+v", code, remedy, runs)
			}
			if e.Heap > 0 && e.Heap < now.Heap {
				lowered++
			}
		}
	}
	if lowered < 50 {
		t.Errorf("only %d cases lowered a heap", lowered)
	}
}

func TestThresholdsAreSettings(t *testing.T) {
	got := remediesFor(diagnostics.Evidence{Runs: once(peakAt(4000))}, diagnostics.Thresholds{MinRuns: 1, HeapMargin: 2})
	if heap := got[diagnostics.HeapTooLarge].Executor.Heap; heap != 8192 {
		t.Errorf("got a heap of %s, want 8g", heap)
	}
	if err := diagnostics.DefaultThresholds().Validate(); err != nil {
		t.Error(err)
	}
	for _, bad := range []diagnostics.Thresholds{{HeapMargin: 1.1}, {GCShare: 10}, {IdleShare: math.NaN()}, {MinRuns: -1}} {
		if _, ok := errors.AsType[*sparktune.OptionError](bad.Validate()); !ok {
			t.Errorf("%+v is accepted", bad)
		}
	}
}
