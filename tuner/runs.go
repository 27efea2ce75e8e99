package tuner

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
)

// tracesKept is how many of a recipe's latest runs are replayed.
const tracesKept = 5

// addRuns adds the recipes that event logs show, and what logs know of those that CSVs have too.
func (c *clusterCase) addRuns() {
	w, runs := &c.workload, c.evidence.Runs
	if len(runs) == 0 {
		return
	}
	fromCSV := map[string]int{}
	for i, r := range slices.Backward(w.Recipes) {
		fromCSV[plainName(r.Name)] = i
	}
	byRecipe := map[string][]diagnostics.Run{}
	for i := range runs {
		runs[i].Recipe = cmp.Or(runs[i].Recipe, runs[i].AppName, runs[i].AppID)
		if known, ok := fromCSV[plainName(runs[i].Recipe)]; ok {
			runs[i].Recipe = w.Recipes[known].Name
		}
		byRecipe[runs[i].Recipe] = append(byRecipe[runs[i].Recipe], runs[i])
	}
	// Beside CSVs the logs may be a sample, so their overlaps add to the rule and do not replace it.
	if len(w.Recipes) == 0 {
		w.Rule = strategy.Measured
	}
	for _, name := range slices.Sorted(maps.Keys(byRecipe)) {
		recipe := loggedRecipe(name, byRecipe[name])
		if queue := byRecipe[name][len(byRecipe[name])-1].Queue; queue != "" {
			c.queues[name] = queue
		}
		known, ok := fromCSV[plainName(name)]
		if !ok {
			w.Recipes = append(w.Recipes, recipe)
			continue
		}
		if listed := w.Recipes[known].Metrics; listed.Runs >= recipe.Runs {
			listed.P95Executors = max(listed.P95Executors, recipe.P95Executors)
			recipe.Metrics = listed
		} else {
			recipe.P95Executors = max(listed.P95Executors, recipe.P95Executors)
		}
		w.Recipes[known] = recipe
	}
	slices.SortFunc(w.Recipes, func(a, b strategy.Recipe) int { return cmp.Compare(a.Name, b.Name) })
	w.Concurrency = max(w.Concurrency, mostAtOnce(runs))
	w.Overlaps = busiestOverlaps(runs, w.Recipes)
}

// plainName lets the application "Daily-Orders" meet the recipe file "_daily_orders.json".
func plainName(name string) string {
	return strings.NewReplacer("-", "_", " ", "_").Replace(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(name), "_"), ".json"))
}

// loggedRecipe derives the metrics of b13 from runs, oldest first. Counts are in executors of the latest
// known size. Unfinished runs count for their peaks, and for durations only if no run finished.
func loggedRecipe(name string, runs []diagnostics.Run) strategy.Recipe {
	r := strategy.Recipe{Name: name, Logged: true}
	for _, run := range runs {
		r.Current, r.DriverNeed = cmp.Or(run.Executor, r.Current), cmp.Or(run.DriverHeap, r.DriverNeed)
		r.Longest = max(r.Longest, run.Duration)
	}
	// Elsewhere a client-mode run has an application master, but on Dataproc it will not.
	if latest := runs[len(runs)-1]; latest.ApplicationMaster.Memory > 1 && (latest.Dataproc || latest.DeployMode == diagnostics.ClusterMode) {
		r.ClusterMode = latest.DeployMode == diagnostics.ClusterMode
		am := latest.ApplicationMaster
		heap := min(cmp.Or(latest.DriverHeap, am.Memory), am.Memory-1)
		r.ApplicationMaster = catalog.Executor{Cores: max(am.Cores, 1), Heap: heap}
		// Spark's default overhead is left unset, so that it grows with the heap.
		if r.ApplicationMaster.Container() < am.Memory || !r.ClusterMode {
			r.ApplicationMaster.Overhead = am.Memory - heap
		}
	}
	if latest := runs[len(runs)-1]; latest.Allocation.Dynamic {
		r.IdleExecutors = max(inExecutorsOf(r, latest, float64(latest.Allocation.Min)), 1)
	}
	anyFinished := slices.ContainsFunc(runs, func(run diagnostics.Run) bool { return run.Completed })
	var peaks, means, durations, capped []float64
	for _, run := range runs {
		peaks = append(peaks, float64(exact.Ceil(inExecutorsOf(r, run, float64(run.PeakExecutors)))))
		if run.Allocation.Dynamic && run.Allocation.Max > 0 {
			capped = append(capped, float64(min(run.PeakExecutors/run.Allocation.Max, 1)))
		}
		if run.Completed == anyFinished {
			means = append(means, inExecutorsOf(r, run, float64(run.ExecutorTime)/float64(max(run.Duration, 1))))
			durations = append(durations, float64(run.Duration))
		}
		if run.Trace != nil && !run.Failed {
			r.Traces = append(r.Traces, run.Trace)
		}
	}
	r.Traces = r.Traces[max(len(r.Traces)-tracesKept, 0):]
	r.Metrics = strategy.Metrics{
		AvgExecutors: min(mean(means), p95(peaks)), P95Executors: p95(peaks),
		AvgDurationMS: mean(durations), P95DurationMS: p95(durations), Runs: len(runs),
	}
	if len(capped) > 0 {
		r.CapFraction = new(mean(capped))
	}
	return r
}

// inExecutorsOf restates a count of the run's executors in the recipe's current ones.
func inExecutorsOf(r strategy.Recipe, run diagnostics.Run, count float64) float64 {
	if run.Executor.Cores == 0 || r.Current.Cores == 0 {
		return count
	}
	return count * float64(run.Executor.Cores) / float64(r.Current.Cores)
}

func mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// p95 is by nearest rank, so it is a value that occurred, and the largest of fewer than twenty.
func p95(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[exact.CeilDiv(95*len(values), 100)-1]
}
