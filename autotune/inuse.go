package autotune

import (
	"cmp"
	"slices"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
)

// statedSizes returns the sizes that the date's own inputs give for a recipe, parallel to heaps(); zero where they give none.
// A driver has only a heap. A cluster's description lists Dataproc's defaults too, which say nothing of what a job sets.
func (s *step) statedSizes(c *cluster, load *strategy.Recipe) (sizes [2]catalog.Executor) {
	standard := c.today.Workers.Memory > 0 && load.Current == c.today.Workers.DefaultExecutor()
	if !load.CurrentAssumed && (!standard || load.Logged || s.sized[[2]string{c.workload.Cluster, load.Name}]) {
		sizes[0] = load.Current
	}
	if load.DriverStated || load.Logged && !load.DriverAssumed {
		sizes[1].Heap = load.DriverNeed
	}
	return sizes
}

// recallExecutor replaces an executor that the date leaves unknown, or only assumes, with the advised one or the reference's.
func (s *step) recallExecutor(c *cluster, r *recipe) {
	load, then, advised := r.load, r.priorLoad, r.prior.Executor
	if r.stated[0].Cores > 0 || load.Need != load.Current {
		return
	}
	workers, size := c.today.Workers.Name, c.today.Size()
	planned, unmoved, resized := workers == c.prior.Workers.Name, workers == "" || load.Current == then.Current, false
	if before := c.prior.Current; before != nil && workers != "" {
		unmoved, resized = workers == before.Workers.Name, size != before.Size() && size == c.prior.Size()
	}
	steady := func(cores int) bool {
		is, was := load.P95Executors*float64(cores), c.coresOf(r, then)
		return !s.farBelow(is, was) && !s.above(is, was, risePastUsual)
	}
	switch {
	case planned && (!unmoved || resized || advised.Cores == then.Current.Cores):
		load.Current = advised
	case then.Current.Cores == 0 || !unmoved && then.CurrentAssumed:
		return
	case (planned || workers == "") && steady(advised.Cores) && !steady(then.Current.Cores):
		// The machines do not tell whether the advice was deployed, but the counts moved just as it would move them.
		load.Current = advised
	default:
		load.Current = then.Current
	}
	load.CurrentAssumed, load.Need = true, catalog.Executor{}
}

// recallDriver does the same for the driver, and for where it runs.
func (c *cluster) recallDriver(r *recipe) {
	load, then, master := r.load, r.priorLoad, c.today.Master.Name
	if !load.Logged && (!c.described || then.ApplicationMaster.Cores > 0) {
		load.ClusterMode, load.ApplicationMaster = then.ClusterMode, then.ApplicationMaster
	}
	if r.stated[1].Heap > 0 || load.DriverNeed != c.today.Master.DefaultDriverHeap() && load.DriverNeed > 0 {
		return
	}
	deployed := master == c.prior.Master.Name || c.today.Workers.Name == c.prior.Workers.Name && r.prior.DriverHeap > 0
	if load.DriverNeed == 0 || deployed || then.DriverStated || c.prior.Current != nil && master == c.prior.Current.Master.Name {
		load.DriverNeed, load.DriverStated, load.DriverAssumed = 0, then.DriverStated, then.DriverAssumed
	}
}

// recallCluster keeps what only the reference knew of the cluster as a whole.
func (s *step) recallCluster(c *cluster) {
	w, then := &c.workload, c.prior.Workload
	if !s.mastersCounted[w.Cluster] {
		w.Masters = cmp.Or(w.Masters, then.Masters)
	}
	if !c.described {
		w.KnownNodes = then.KnownNodes
	}
}

// recallFailures adds those of a reference date on which the cluster had no plan, since nothing has answered them.
func (s *step) recallFailures(c *cluster) {
	w := &c.workload
	for _, signal := range s.unanswered[w.Cluster] {
		if slices.ContainsFunc(c.signals, func(now diagnostics.Signal) bool { return now.Code == signal.Code && now.Recipe == signal.Recipe }) {
			continue
		}
		counts := masterTrouble(signal)
		w.PromoteMaster = w.PromoteMaster || counts
		for _, h := range heaps() {
			if i, planned := findRecipe(w.Recipes, signal.Recipe); planned && h.trouble(signal.Recipe)(signal) && s.Tuner.HeapBoostFactor > 1 {
				*h.factor(&w.Recipes[i]), counts = s.Tuner.HeapBoostFactor, true
			}
		}
		if counts {
			c.signals = append(slices.Clip(c.signals), signal)
		}
	}
}
