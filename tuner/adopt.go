package tuner

import (
	"cmp"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
)

// adopt gives a cluster from the Scala tuner's files the workload and the draft that rebuild it as it
// is. Its recipes are those of the case, in the same order.
func (c *clusterCase) adopt(read *Cluster, date Date, o Options) *Cluster {
	adopted := *read
	adopted.Recipes, adopted.Workload = slices.Clone(read.Recipes), c.workload
	adopted.Workload.Recipes = slices.Clone(c.workload.Recipes)
	adopted.Draft = strategy.Draft{Worker: read.Workers.Machine, Master: read.Master.Machine, MinWorkers: read.Size().Total(), Recipes: map[string]strategy.Sizing{}}
	if from, known := o.Catalog.Machine(read.PromotedFrom); known {
		adopted.Draft.Master, adopted.Workload.PromoteMaster = from, true
	}
	remedies := remediesByRecipe(c.signals)
	for i := range adopted.Recipes {
		r, load := &adopted.Recipes[i], &adopted.Workload.Recipes[i]
		e := r.Executor
		load.HeapFactor, load.DriverFactor = 0, 0
		// Its files do not say how much of a boost is this date's. At most the new factor is taken to be, so no heap falls.
		if r.HeapBoost != nil && remedies[r.Name].BoostExecutor {
			load.HeapFactor = factorIf(true, min(r.HeapBoost.Factor, o.HeapBoostFactor))
			e.Heap = beforeBoost(e.Heap, max(load.HeapFactor, 1))
			r.HeapBoost = new(*r.HeapBoost)
			r.HeapBoost.Since = date
		}
		if load.Need.Cores == 0 {
			load.Need = e
		}
		load.DriverNeed = max(load.DriverNeed, r.DriverHeap)
		adopted.Draft.Executor = cmp.Or(adopted.Draft.Executor, e)
		adopted.Draft.Recipes[r.Name] = strategy.Sizing{Executor: e, Counts: r.Counts}
	}
	return &adopted
}

// beforeBoost returns the least heap, in whole GiB, that the factor raises to at least the given one.
func beforeBoost(heap sparktune.MiB, factor float64) sparktune.MiB {
	gib := max(int(heap.GiB()/factor), 1)
	if float64(exact.Ceil(float64(gib)*factor)) < heap.GiB() {
		gib++
	}
	return sparktune.MiB(gib) * sparktune.GiB
}
