package tuner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/words"
	"github.com/sparktune/sparktune/strategy"
)

// explainMemory gives the reasons for heaps that differ from the strategy's offer.
func explainMemory(c *Cluster, today Setup) []strategy.Reason {
	var why []strategy.Reason
	because := func(code sparktune.Code, recipe, format string, args ...any) {
		why = append(why, strategy.Reason{Code: code, Recipe: recipe, Message: fmt.Sprintf(format, args...)})
	}
	assumed := 0
	for i, r := range c.Recipes {
		load := c.Workload.Recipes[i]
		if load.HeapFactor > 1 {
			died := load.Need
			if died.Cores == 0 {
				died = catalog.Executor{Cores: r.Executor.Cores, Heap: r.UnboostedHeap}
			}
			because("heap-boost", r.Name, "executors ran out of heap, so %s is raised by a factor of %v: they get %s", died, load.HeapFactor, r.Executor)
		}
		if load.DriverFactor > 1 {
			because("driver-boost", r.Name, "the driver ran out of heap, so %s is raised by a factor of %v: it gets %s",
				cmp.Or(load.DriverNeed, r.UnboostedDriverHeap), load.DriverFactor, cmp.Or(r.DriverHeap, c.Master.DefaultDriverHeap()))
		}
		if load.Current.Cores == 0 {
			assumed++
		}
	}
	if i := slices.IndexFunc(c.Workload.Recipes, func(r strategy.Recipe) bool { return r.CurrentAssumed }); i >= 0 {
		if standard, _ := today.executor(); overlay(standard, c.Workload.Recipes[i].Current) == standard && standard.Cores > 0 {
			because("defaults", "", "the executor in use is taken to be %s, Dataproc's default for today's workers", standard)
		} else {
			because("defaults", "", "the executors in use are taken to be those that an earlier date knew or advised, such as %s", c.Workload.Recipes[i].Current)
		}
	}
	if assumed > 0 {
		because("defaults", "", "the executor in use is unknown for %d of %d recipes, so their counts are taken to be of the planned size", assumed, len(c.Recipes))
	}
	return why
}

// leftovers reports the evidence that no plan took up, and lists the clusters that ran no job.
func (f *fleetCase) leftovers(r *Result, o Options) sparktune.Problems {
	var problems sparktune.Problems
	for _, c := range slices.Concat(f.active, f.inactive) {
		_, unresolved := c.evidence.ResolveOOMs()
		r.UnresolvedOOMs = append(r.UnresolvedOOMs, unresolved...)
	}
	slices.SortStableFunc(r.UnresolvedOOMs, func(a, b diagnostics.OOM) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.JobID, b.JobID))
	})
	r.UnresolvedOOMs = slices.CompactFunc(r.UnresolvedOOMs, func(a, b diagnostics.OOM) bool { return a.Cluster == b.Cluster && a.JobID == b.JobID })
	for _, oom := range r.UnresolvedOOMs {
		problem := warning("oom-unresolved", "job %s ran out of heap, but matches no planned recipe, so nothing was raised", oom.JobID)
		problem.Cluster, problem.Recipe = oom.Cluster, oom.Recipe
		problems = append(problems, problem)
	}
	for _, c := range f.inactive {
		if n := len(c.evidence.Exits); n > 0 {
			c.warn("exits-unplanned", "", "%s failed on it, but it has no metrics, so nothing was changed", words.Count(n, "job"))
		}
		if c.yarn != nil {
			c.warn("settings-unused", "", "it has a queue configuration but no metrics")
		}
		c.noteUnusedSettings()
		if len(c.life.Incarnations()) > 0 {
			r.Jobless = append(r.Jobless, c.jobless(o))
		}
		problems = append(problems, c.problems...)
	}
	return problems
}

func (c *clusterCase) jobless(o Options) Jobless {
	jobless := Jobless{Name: c.name, Schedule: c.schedule, Length: c.life.Observed(cost.Size{}).Use().Length}
	if rentals, missing := c.observedRentals(); len(missing) == 0 {
		if bill, _, err := charge(rentals, o); err == nil {
			jobless.Observed = &bill
		}
	}
	c.warn("cluster-idle", "", "it was on for %s and ran no job that the metrics know", words.Length(jobless.Length.Duration()))
	return jobless
}

// Codes of the warnings that belong beside any saving, since the plan may cut memory that it does not know of.
const (
	ExecutorSizeAssumed sparktune.Code = "executor-size-assumed"
	DriverHeapAssumed   sparktune.Code = "driver-heap-assumed"
)

// assumptions returns the warnings that stand once for the whole fleet.
func assumptions(r *Result) sparktune.Problems {
	var problems sparktune.Problems
	recipes, executors, drivers := 0, 0, 0
	for i := range r.Clusters {
		c := &r.Clusters[i]
		for _, load := range c.Workload.Recipes {
			recipes++
			if load.Current.Cores == 0 || load.CurrentAssumed {
				executors++
			}
			if load.DriverNeed == 0 || load.DriverAssumed {
				drivers++
			}
		}
		if len(c.Estimate.Timeline) == 0 {
			problem := warning("no-span", "it has an hourly price but no bill, since only the exports b20 and b21 say when a cluster was on; the summary CSVs show a cost of 0")
			problem.Cluster = c.Name
			problems = append(problems, problem)
		}
	}
	if executors > 0 {
		problems = append(problems, warning(ExecutorSizeAssumed,
			"the executor in use is assumed for %d of %d recipes, so the plan may give them less memory or fewer cores than they have; event logs, gcloud's description of the clusters or recipe settings would tell",
			executors, recipes))
	}
	if drivers > 0 {
		problems = append(problems, warning(DriverHeapAssumed,
			"the driver heap in use is assumed for %d of %d recipes, so the plan may give them less than they have; gcloud's description of the clusters or recipe settings would tell",
			drivers, recipes))
	}
	return problems
}
