package autotune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/order"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// A reference is the earlier result, with metrics for every recipe.
type reference struct {
	*tuner.Result
	unreadable map[string]bool // clusters that have metrics, and whose settings could not be read
	problems   sparktune.Problems
}

func resolveReference(ctx context.Context, in Input, o Options) (reference, error) {
	var ref reference
	var err error
	switch {
	case in.Reference == nil:
		ref.Result, err = tuner.Tune(ctx, in.ReferenceSnapshot, o.Tuner)
		ref.problems = sparktune.Problems{{Severity: sparktune.Info, Code: "reference-planned",
			Message: fmt.Sprintf("the reference date %s had no result, so it was planned first", in.ReferenceSnapshot.Date)}}
	case NeedsSnapshot(in.Reference):
		ref, err = adopt(ctx, in.Reference, in.ReferenceSnapshot, o)
	default:
		ref.Result = in.Reference
	}
	if err != nil {
		return ref, err
	}
	return ref, validateReference(ref.Result)
}

// An observation is what a date's telemetry says of one cluster.
type observation struct {
	workload strategy.Workload
	signals  []diagnostics.Signal
}

// adopt joins the Scala tuner's settings with the telemetry that they were made from. A cluster whose files
// could not be read takes the plan that its telemetry gives, for its metrics and boosts.
func adopt(ctx context.Context, scala *tuner.Result, s *tuner.Snapshot, o Options) (reference, error) {
	seen, planning := map[string]observation{}, o.Tuner
	planning.Amend = func(w strategy.Workload, signals []diagnostics.Signal) strategy.Workload {
		if o.Tuner.Amend != nil {
			w = o.Tuner.Amend(w, signals)
		}
		seen[w.Cluster] = observation{w, signals}
		return w
	}
	tuned, err := tuner.Tune(ctx, s, planning)
	if err != nil {
		return reference{}, err
	}
	ref := reference{
		Result:     &tuner.Result{Format: tuned.Format, Date: s.Date, Terms: tuned.Terms},
		unreadable: map[string]bool{},
		problems:   slices.DeleteFunc(slices.Clone(scala.Problems), func(p sparktune.Problem) bool { return p.Code != causeUnreadable }),
	}
	// Without its summary of clusters, the strategy is only the text that was typed, less any topology.
	if scala.Strategy.Bias != "" {
		ref.Strategy = scala.Strategy
	}
	for i := range ref.problems {
		ref.problems[i].Message += ", and planned anew"
	}
	for _, c := range scala.Clusters {
		ref.Clusters = append(ref.Clusters, adoptCluster(c, seen[c.Name], s.Date, o))
	}
	read := clustersByName(scala)
	for _, c := range tuned.Clusters {
		if read[c.Name] == nil {
			ref.Clusters, ref.unreadable[c.Name] = append(ref.Clusters, c), true
		}
	}
	for i := range ref.Clusters {
		ref.Hourly = ref.Hourly.Add(ref.Clusters[i].Hourly)
	}
	return ref, nil
}

func adoptCluster(c tuner.Cluster, seen observation, date tuner.Date, o Options) tuner.Cluster {
	c.Signals, c.Workload = seen.signals, seen.workload
	c.Workload.Cluster, c.Workload.Recipes = c.Name, make([]strategy.Recipe, len(c.Recipes))
	c.Recipes = slices.SortedFunc(slices.Values(c.Recipes), func(a, b tuner.Recipe) int { return cmp.Compare(a.Name, b.Name) })
	c.Hourly, _ = cost.Hourly(o.Tuner.Catalog, c.Shape)
	c.Policy = cost.Policy{} // its files only name one
	c.Draft = strategy.Draft{Worker: c.Workers.Machine, Buffer: strategy.Default().Buffer}
	for i := range c.Recipes {
		r, load := &c.Recipes[i], &c.Workload.Recipes[i]
		// The settings may be older than the metrics, and it is the settings that a shrink is measured from.
		sizedFor := float64(max(min(r.Instances, r.Max), 1))
		r.History.PlannedCores = sizedFor * float64(r.Executor.Cores)
		if k, ran := findRecipe(seen.workload.Recipes, r.Name); ran {
			*load, r.History.LastSeen = seen.workload.Recipes[k], ""
			load.HeapFactor, load.DriverFactor = 0, 0
		} else {
			*load = strategy.Recipe{Name: r.Name, Metrics: strategy.Metrics{AvgExecutors: min(float64(r.Min), sizedFor), P95Executors: sizedFor}}
			r.History.LastSeen = cmp.Or(r.History.LastSeen, date)
		}
		if i == 0 || r.Executor.Heap < c.Draft.Executor.Heap {
			c.Draft.Executor = r.Executor
			if r.HeapBoost != nil && r.HeapBoost.Factor > 1 {
				c.Draft.Executor.Heap = sparktune.MiB(float64(r.Executor.Heap) / r.HeapBoost.Factor)
			}
		}
		if r.ScaleUp != nil {
			scaled := *r.ScaleUp
			scaled.FailedExecutors = int(float64(r.Max) / max(min(o.ScaleFactor, scaled.Factor), 1))
			r.ScaleUp = &scaled
		}
	}
	return c
}

func findRecipe(loads []strategy.Recipe, name string) (int, bool) {
	return slices.BinarySearchFunc(loads, name, func(r strategy.Recipe, name string) int { return strings.Compare(r.Name, name) })
}

// Bounds far beyond any plan, which keep the arithmetic on a stored one from overflowing.
const (
	mostCount                = 1 << 30
	mostCores                = 1 << 12
	mostMemory sparktune.MiB = 1 << 30
)

// validateReference refuses a result that no run could have written, as after an edit or a merge gone wrong.
func validateReference(r *tuner.Result) error {
	if r.Format > documentFormat {
		return inputError("plan-format", "the reference has format %d, and this version reads format %d", r.Format, documentFormat)
	}
	var problems sparktune.Problems
	seen := map[string]bool{}
	for _, clusters := range [][]tuner.Cluster{r.Clusters, r.History.Suspended} {
		for i := range clusters {
			c := &clusters[i]
			recipe, damage := damageIn(c)
			if seen[c.Name] {
				damage = "it is listed twice"
			}
			if seen[c.Name] = true; damage != "" {
				problems = append(problems, sparktune.Problem{Severity: sparktune.Error, Code: "bad-plan", Cluster: c.Name, Recipe: recipe,
					Message: fmt.Sprintf("the result of %s is damaged: %s", r.Date, damage)})
			}
		}
	}
	return problems.Err()
}

func damageIn(c *tuner.Cluster) (recipe, damage string) {
	switch {
	case c.Name == "" || c.Master.Name == "" || c.Workers.Name == "" || !order.Within(1, mostCount, c.Workers.Count) || !order.Within(0, mostCount, c.Secondary.Count):
		return "", "it lacks a name, a machine type or workers"
	case len(c.Recipes) == 0 || len(c.Recipes) != len(c.Workload.Recipes):
		return "", "its recipes are not those of its workload"
	case !order.Within(0, 100, c.Draft.Buffer) || !order.Within(0, 1, c.Draft.SpotShare) || !order.Within(0, mostCores, c.Draft.Executor.Cores) || !order.Within(0, 1e6, c.Workload.Concurrency):
		return "", "its draft or concurrency is out of range"
	}
	for i := range c.Recipes {
		r, load := &c.Recipes[i], &c.Workload.Recipes[i]
		switch {
		case r.Name == "" || r.Name != load.Name || i > 0 && r.Name <= c.Recipes[i-1].Name:
			return r.Name, "its recipes are not those of its workload, in order of name"
		case !order.Within(1, mostCores, r.Executor.Cores) || !order.Within(1, mostMemory, r.Executor.Heap) || !order.Within(0, mostMemory, r.DriverHeap):
			return r.Name, "its executor lacks cores or a heap"
		case !order.Within(0, mostCount, min(r.Min, r.Initial, r.Instances, r.Max)) || !order.Within(1, mostCount, max(r.Min, r.Initial, r.Instances, r.Max)):
			return r.Name, "its numbers of executors are out of range"
		case slices.ContainsFunc(valuesOf(load.Metrics)[:], func(v float64) bool { return !order.Within(0, 1e15, v) }) || load.P95Executors > 1e7:
			return r.Name, "a metric is negative or impossibly large"
		case r.History.LastSeen != "" && r.History.LastSeen.Time().IsZero():
			return r.Name, fmt.Sprintf("it was last seen on %q, which is no date", r.History.LastSeen)
		case slices.ContainsFunc([]*tuner.Boost{r.HeapBoost, r.DriverBoost, r.ScaleUp}, func(b *tuner.Boost) bool { return b != nil && !order.Within(1, 1e30, b.Factor) }):
			return r.Name, "a boost has a factor below 1"
		}
	}
	return "", ""
}
