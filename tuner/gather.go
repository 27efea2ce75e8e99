package tuner

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/internal/order"
	"github.com/sparktune/sparktune/internal/parallel"
	"github.com/sparktune/sparktune/internal/words"
	"github.com/sparktune/sparktune/strategy"
)

// A fleetCase is a snapshot sorted by cluster.
type fleetCase struct {
	snapshot *Snapshot
	active   []*clusterCase // those with recipes, by name until they are planned
	inactive []*clusterCase // those that only other files name, by name
	problems sparktune.Problems
}

// A clusterCase is all that is known of one cluster.
type clusterCase struct {
	name     string
	metrics  []RecipeMetrics
	evidence diagnostics.Evidence
	life     cost.Life
	schedule Schedule
	setups   []Setup // by Since
	settings map[string]RecipeSettings
	yarn     *yarn.Cluster // nil if its queues are unknown

	workload strategy.Workload
	signals  []diagnostics.Signal
	queues   map[string]string // by recipe
	why      []strategy.Reason
	problems sparktune.Problems
}

// unnamedCluster stands for the cluster of runs whose logs name none.
const unnamedCluster = "unnamed-cluster"

func gather(ctx context.Context, s *Snapshot, o Options) (*fleetCase, error) {
	if err := validate(s); err != nil {
		return nil, err
	}
	f := &fleetCase{snapshot: s}
	cases := f.byCluster()
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		if c := cases[name]; len(c.metrics) > 0 || len(c.evidence.Runs) > 0 {
			f.active = append(f.active, c)
		} else {
			f.inactive = append(f.inactive, c)
		}
	}
	all := slices.Concat(f.active, f.inactive)
	return f, parallel.Each(ctx, len(all), func(i int) error {
		c := all[i]
		c.sortEvidence()
		c.resolveSetups(o.Catalog)
		if i >= len(f.active) {
			return nil
		}
		c.describeWorkload(o)
		return c.limitContainers(ctx)
	})
}

func (f *fleetCase) byCluster() map[string]*clusterCase {
	s, cases := f.snapshot, map[string]*clusterCase{}
	of := func(name string) *clusterCase {
		if cases[name] == nil {
			cases[name] = &clusterCase{name: name, evidence: diagnostics.Evidence{Cluster: name}, life: s.Lives[name], schedule: s.Schedules[name]}
		}
		return cases[name]
	}
	for name := range s.Lives {
		of(name)
	}
	for name, queues := range s.Queues {
		of(name).yarn = queues
	}
	for _, m := range s.Metrics {
		c := of(m.Cluster)
		c.metrics = append(c.metrics, m)
	}
	for _, exit := range s.Exits {
		c := of(exit.Cluster)
		c.evidence.Exits = append(c.evidence.Exits, exit)
	}
	for _, oom := range s.OOMs {
		c := of(oom.Cluster)
		c.evidence.OOMs = append(c.evidence.OOMs, oom)
	}
	for _, setup := range s.Setups {
		c := of(setup.Cluster)
		c.setups = append(c.setups, setup)
	}
	for _, settings := range s.Settings {
		c := of(settings.Cluster)
		if c.settings == nil {
			c.settings = map[string]RecipeSettings{}
		}
		c.settings[settings.Recipe] = settings
	}
	for _, run := range f.plannableRuns() {
		c := of(cmp.Or(run.Cluster, unnamedCluster))
		c.evidence.Runs = append(c.evidence.Runs, run)
	}
	return cases
}

// plannableRuns leaves out the runs that had no executors to size.
func (f *fleetCase) plannableRuns() []diagnostics.Run {
	runs := slices.DeleteFunc(slices.Clone(f.snapshot.Runs), func(r diagnostics.Run) bool { return r.Local || r.PeakExecutors == 0 })
	if left := len(f.snapshot.Runs) - len(runs); left > 0 {
		f.problems = append(f.problems, warning("runs-without-executors",
			"%s in local mode or without an executor can size nothing; the command logs shows their findings", words.Count(left, "logged run")))
	}
	if slices.ContainsFunc(runs, func(r diagnostics.Run) bool { return r.Cluster == "" }) {
		f.problems = append(f.problems, warning("cluster-unnamed", "some logs name no cluster; their runs are planned together as %s", unnamedCluster))
	}
	return runs
}

func (c *clusterCase) sortEvidence() {
	slices.SortFunc(c.evidence.Exits, func(a, b diagnostics.Exit) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.Code, b.Code))
	})
	slices.SortFunc(c.evidence.OOMs, func(a, b diagnostics.OOM) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.Recipe, b.Recipe), cmp.Compare(a.Message, b.Message),
			cmp.Compare(a.TimeText, b.TimeText), order.Bools(a.LostTask, b.LostTask), order.Bools(a.Heap, b.Heap))
	})
	slices.SortFunc(c.evidence.Runs, func(a, b diagnostics.Run) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.AppID, b.AppID), cmp.Compare(a.Attempt, b.Attempt))
	})
	slices.SortFunc(c.metrics, func(a, b RecipeMetrics) int { return cmp.Compare(a.Recipe, b.Recipe) })
}

// Bounds that keep the arithmetic exact. Package input refuses far less.
const (
	mostExecutors = 1e7
	mostJobs      = 1e6
	mostMillis    = 1e15
)

// validate guards against snapshots that a caller built by hand.
func validate(s *Snapshot) error {
	var problems sparktune.Problems
	type key struct{ cluster, recipe string }
	refuse := func(k key, message string) {
		problems = append(problems, sparktune.Problem{Severity: sparktune.Error, Code: "bad-snapshot", Cluster: k.cluster, Recipe: k.recipe, Message: message})
	}
	seen := make(map[key]bool, len(s.Metrics))
	for _, m := range s.Metrics {
		k := key{m.Cluster, m.Recipe}
		switch {
		case m.Cluster == "" || m.Recipe == "":
			refuse(k, "metrics need a cluster and a recipe")
		case seen[k]:
			refuse(k, "its metrics are given twice")
		case !order.Within(0, mostExecutors, m.AvgExecutors) || !order.Within(0, mostExecutors, m.P95Executors) || !order.Within(0, mostJobs, float64(m.Concurrency)) ||
			!order.Within(0, mostMillis, m.AvgDurationMS) || !order.Within(0, mostMillis, m.P95DurationMS) || m.Runs < 0 ||
			m.CapFraction != nil && !order.Within(0, math.MaxFloat64, *m.CapFraction):
			refuse(k, "a metric is negative, not a number or impossibly large")
		}
		seen[k] = true
	}
	clear(seen)
	for _, settings := range s.Settings {
		k := key{settings.Cluster, settings.Recipe}
		if seen[k] || settings.MaxExecutors < 0 || (settings.Executor.Cores > 0) != (settings.Executor.Heap > 0) {
			refuse(k, "its settings are given twice, or have a negative cap, or only one of cores and heap")
		}
		seen[k] = true
	}
	return problems.Err()
}
