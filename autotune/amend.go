package autotune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// A cluster is one cluster on its way from the reference to the current date.
type cluster struct {
	prior    *tuner.Cluster // nil if it is new
	workload strategy.Workload
	signals  []diagnostics.Signal
	recipes  []recipe // parallel to the workload's
	absent   bool     // none of them ran

	today      tuner.Setup
	described  bool // the date has a setup of it
	undeployed bool // its master in use is smaller than the promoted one

	history tuner.ClusterHistory
	cause   *strategy.Reason // why it is planned anew; nil if it is kept
	kept    *strategy.Plan   // the earlier plan, built for the current workload; nil if that does not fit
}

// A recipe is one recipe on that way.
type recipe struct {
	load      *strategy.Recipe
	prior     *tuner.Recipe // nil if it is new
	priorLoad *strategy.Recipe
	ran       bool
	history   tuner.RecipeHistory
	stated    [2]catalog.Executor // see statedSizes

	fewest int           // the minimum of executors that it falls to on this date; 0 if it stays
	heaps  [2]heapCourse // parallel to heaps()
	slower bool
	scale  scaleCourse
}

// A heapCourse is what a date does to one heap. Its sizes are at the prior's cores.
type heapCourse struct {
	size     sparktune.MiB // what a kept plan starts from: the prior heap, or less after a step down
	failed   sparktune.MiB // the size that last ran out, if there is a prior boost
	quiet    int
	lowering bool
	repeated bool // the date shows only failures that the reference had

	undeployed bool // the date shows a smaller heap in use than was advised
}

// amend restores the recipes that did not run, and gives the workload the floors and boosts that follow from the reference.
func (s *step) amend(ctx context.Context, w strategy.Workload, signals []diagnostics.Signal) strategy.Workload {
	c := &cluster{prior: s.priors[w.Cluster], workload: w, signals: signals, recipes: make([]recipe, len(w.Recipes)), absent: true}
	s.clusters[w.Cluster] = c
	c.today, c.described = s.today[w.Cluster]
	s.recallFailures(c)
	for i := range c.recipes {
		r := &c.recipes[i]
		r.load, r.ran = &w.Recipes[i], true
		if c.prior != nil {
			if k, known := findRecipe(c.prior.Workload.Recipes, r.load.Name); known {
				r.prior, r.priorLoad = &c.prior.Recipes[k], &c.prior.Workload.Recipes[k]
				r.ran = r.load.Logged || s.listed[w.Cluster][r.load.Name]
				if r.stated = s.statedSizes(c, r.load); r.ran {
					s.recallExecutor(c, r)
					c.recallDriver(r)
				}
				r.restore()
				for j, h := range heaps() {
					r.heaps[j] = s.steerHeap(c, r, h, h.failedIfBoosted(c.prior, k, s.Tuner.HeapBoostFactor))
				}
			}
		}
		c.absent = c.absent && !r.ran
	}
	if c.prior != nil {
		s.recallCluster(c)
		s.restoreCluster(c)
		s.steerMaster(c)
	}
	s.boundBoosts(ctx, c)
	return c.workload
}

// restore fills a placeholder from the reference, and keeps a need that only the reference knew.
func (r *recipe) restore() {
	now := *r.load
	if !r.ran {
		*r.load = *r.priorLoad
		r.load.HeapFactor, r.load.DriverFactor = now.HeapFactor, now.DriverFactor
		r.load.MaxExecutors, r.load.MaxContainer = now.MaxExecutors, now.MaxContainer
	}
	if r.prior.HeapBoost == nil {
		r.load.Need = cmp.Or(r.load.Need, r.priorLoad.Need)
	}
	if r.prior.DriverBoost == nil {
		r.load.DriverNeed = cmp.Or(r.load.DriverNeed, r.priorLoad.DriverNeed)
	}
}

// restoreCluster undoes what placeholders did to the workload as a whole.
func (s *step) restoreCluster(c *cluster) {
	w, then := &c.workload, c.prior.Workload
	if !c.absent {
		if len(s.listed[w.Cluster]) == 0 {
			w.Rule = strategy.Measured
		}
		return
	}
	w.Concurrency, w.Rule, w.Overlaps, w.KnownNodes = then.Concurrency, then.Rule, then.Overlaps, then.KnownNodes
	if len(w.Spans) == 0 {
		// For quotas it is on at its usual hours, where no span would mean always.
		shift := s.current.Date.Time().Sub(s.reference.Date.Time())
		for _, span := range then.Spans {
			span.Start, span.End = span.Start.Add(shift), span.End.Add(shift)
			w.Spans = append(w.Spans, span)
		}
	}
}

func (s *step) steerMaster(c *cluster) {
	w, promotion := &c.workload, promotionOf(c.prior)
	master, known := s.Tuner.Catalog.Machine(c.prior.Master.Name)
	if promotion != nil {
		recurs, inUse := trouble(masterTrouble).recurs(c.prior.Signals, c.signals), c.today.Master
		c.undeployed = inUse.Memory > 0 && inUse.Memory < master.Memory
		if c.undeployed && (recurs || !promotion.Judged) {
			s.note(sparktune.Warning, "boost-not-deployed", c.prior.Name, "",
				"the master in use is %s and not the %s that was advised, so the promotion holds and is not judged", inUse.Name, master.Name)
		}
		w.PromoteMaster = w.PromoteMaster && recurs && !c.undeployed
	}
	if known && (promotion != nil || w.PromoteMaster) && master.Memory >= w.LeastMaster.Memory {
		w.LeastMaster = master
	}
}

func (h heap) failedIfBoosted(c *tuner.Cluster, i int, step float64) sparktune.MiB {
	if *h.boost(&c.Recipes[i]) == nil {
		return 0
	}
	return h.failed(c, i, step)
}

// steerHeap decides whether a heap rises, holds or steps down, and puts that into the recipe's load.
func (s *step) steerHeap(c *cluster, r *recipe, h heap, failed sparktune.MiB) heapCourse {
	boost, factor, ranOut := *h.boost(r.prior), h.factor(r.load), h.trouble(r.load.Name)
	course := heapCourse{size: h.size(c.prior, r.prior), failed: failed}
	inUse, shown := h.inUse(c, r)
	if boost == nil {
		// A failure on the reference date that nothing answered still counts.
		if slices.ContainsFunc(c.prior.Signals, ranOut) && s.Tuner.HeapBoostFactor > 1 {
			*factor = s.Tuner.HeapBoostFactor
		}
		// Unless the inputs give the heap that died, it is taken to be the one that was advised.
		if *factor > 1 && (!r.ran || !r.load.Logged && inUse == 0) {
			h.raiseNeed(r, course.size)
		}
		return course
	}
	recurs := ranOut.recurs(c.prior.Signals, c.signals)
	course.repeated = !recurs && slices.ContainsFunc(c.signals, ranOut)
	if course.undeployed = inUse > 0 && inUse < course.size; course.undeployed && (recurs || !boost.Judged) {
		s.note(sparktune.Warning, "boost-not-deployed", c.prior.Name, r.load.Name,
			"its %s was raised, but the inputs show %s, so the boost holds and is not judged", h, shown)
	}
	if course.undeployed && recurs {
		course.failed = max(failed, inUse)
	}
	if !recurs || course.undeployed {
		*factor = 0
	}
	switch {
	case slices.ContainsFunc(c.signals, ranOut):
	case r.ran:
		course.quiet = boost.Quiet + 1
	default:
		course.quiet = boost.Quiet
	}
	if r.ran && course.quiet >= s.QuietDates && !boost.Lowered && failed > 0 {
		lower := max(exact.CeilDiv(failed+course.size, 2*sparktune.GiB)*sparktune.GiB, h.least(c.prior, r.prior))
		course.size, course.lowering = min(lower, course.size), lower < course.size
	}
	h.raiseNeed(r, course.size)
	return course
}

// inUse returns the heap that the date's inputs state, at the prior's cores, and words that set it against the advice. It is 0 if they state none.
func (h heap) inUse(c *cluster, r *recipe) (heap sparktune.MiB, shown string) {
	const contrast = "%s and not the %s that was advised"
	switch executor, driver := r.stated[0], r.stated[1].Heap; {
	case h.executor && executor.Cores > 0:
		return perCores(executor.Heap, executor.Cores, r.prior.Executor.Cores), fmt.Sprintf(contrast, executor, r.prior.Executor)
	case !h.executor && driver > 0:
		return driver, fmt.Sprintf(contrast, driver, h.size(c.prior, r.prior))
	}
	return 0, ""
}

// least is the heap that the recipe would have without a boost.
func (h heap) least(c *tuner.Cluster, r *tuner.Recipe) sparktune.MiB {
	switch offered := c.Draft.Executor; {
	case !h.executor:
		return cmp.Or(c.Draft.DriverHeap, c.Master.DefaultDriverHeap())
	case offered.Cores > 0:
		return perCores(offered.Heap, offered.Cores, r.Executor.Cores)
	}
	return 0
}

// need returns what the load asks for, at the prior's cores; 0 if that is unknown.
func (h heap) need(r *recipe) sparktune.MiB {
	switch need := r.load.Need; {
	case !h.executor:
		return r.load.DriverNeed
	case need.Cores > 0:
		return perCores(need.Heap, need.Cores, r.prior.Executor.Cores)
	}
	return 0
}

// raiseNeed makes a size the least that any plan gives. The need is restated at the prior's cores, since rounding
// the size to other cores and back would add a little on every date.
func (h heap) raiseNeed(r *recipe, size sparktune.MiB) {
	if h.need(r) >= size {
		return
	}
	if !h.executor {
		r.load.DriverNeed = size
		return
	}
	need := r.prior.Executor
	need.Heap = size
	if own := r.load.Need; own.Cores > 0 {
		restate := func(m sparktune.MiB) sparktune.MiB { return perCores(m, own.Cores, need.Cores) }
		need.OffHeap, need.Python = max(need.OffHeap, restate(own.OffHeap)), max(need.Python, restate(own.Python))
		if restate(own.Overhead) > need.EffectiveOverhead() {
			need.Overhead = restate(own.Overhead)
		}
	}
	r.load.Need = need
}

// boundBoosts withholds each of this date's boosts that no allowed cluster holds, so that the cluster keeps a plan.
func (s *step) boundBoosts(ctx context.Context, c *cluster) {
	type rise struct {
		load   *strategy.Recipe
		heap   heap
		factor float64
	}
	var rises []rise
	for _, r := range c.recipes {
		for _, h := range heaps() {
			if factor := *h.factor(r.load); factor > 1 {
				rises = append(rises, rise{r.load, h, factor})
			}
		}
	}
	if len(rises) == 0 || s.misfit(ctx, c) == nil {
		return
	}
	for _, r := range rises {
		*r.heap.factor(r.load) = 0
	}
	if s.misfit(ctx, c) != nil {
		return // it has no plan for another reason, which the tuner reports
	}
	for _, r := range rises {
		*r.heap.factor(r.load) = r.factor
		if misfit := s.misfit(ctx, c); misfit != nil {
			*r.heap.factor(r.load) = 0
			s.note(sparktune.Warning, "boost-at-limit", c.workload.Cluster, r.load.Name,
				"its %s ran out, and stays as it is because a larger one fits no allowed cluster (%s); look for skew, a large broadcast or a collect in the job", r.heap, misfit)
		}
	}
}

// misfit says why neither the earlier machines nor the strategy can run the workload, or is nil.
func (s *step) misfit(ctx context.Context, c *cluster) *strategy.FitError {
	request := s.fleet.Request(c.workload, nil)
	if c.prior != nil && !slices.ContainsFunc(c.recipes, func(r recipe) bool { return r.prior == nil }) {
		if _, err := c.keep(request); err == nil {
			return nil
		}
	}
	_, err := s.Tuner.Strategy.Plan(ctx, request)
	misfit, _ := errors.AsType[*strategy.FitError](err)
	return misfit
}
