package autotune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

func reason(code sparktune.Code, recipe, format string, args ...any) strategy.Reason {
	return strategy.Reason{Code: code, Recipe: recipe, Message: fmt.Sprintf(format, args...)}
}

// decide follows the cluster's metrics, builds its earlier plan for them, and finds any cause to plan it anew.
// It touches nothing but the cluster.
func (s *step) decide(c *cluster, request strategy.Request) {
	var causes []strategy.Reason
	for i := range c.recipes {
		causes = append(causes, s.observe(c, &c.recipes[i])...)
	}
	if c.prior == nil {
		c.cause = new(reason(causeNewCluster, "", "the cluster is new since %s", s.reference.Date))
		return
	}
	if !slices.ContainsFunc(c.recipes, func(r recipe) bool { return r.prior == nil }) {
		if plan, err := c.keep(request); err != nil {
			causes = append(causes, reason(causeMisfit, "", "the earlier plan no longer fits: %v", err))
		} else {
			c.kept = &plan
			causes = append(causes, s.observeSize(c, request)...)
		}
	}
	switch was, is, changed := s.strategies(); {
	case s.reference.unreadable[c.prior.Name]:
		causes = append(causes, reason(causeUnreadable, "", "its settings of %s are missing or could not be read", s.reference.Date))
	case s.Replan:
		causes = append(causes, reason(causeAsked, "", "a new plan was asked for"))
	case changed:
		causes = append(causes, reason(causeAsked, "", "the strategy changed from %s to %s", was, is))
	}
	if len(causes) > 0 {
		order := []sparktune.Code{causeUnreadable, causeAsked, causeNewRecipe, causeGrew, causeMisfit, causeSlower, causeCapped, causeShrank}
		c.cause = new(slices.MinFunc(causes, func(a, b strategy.Reason) int { return slices.Index(order, a.Code) - slices.Index(order, b.Code) }))
	}
}

// coresOf returns the p95 of the cores that a recipe's runs hold, which does not depend on the size of its executors.
func (c *cluster) coresOf(r *recipe, load *strategy.Recipe) float64 {
	return load.P95Executors * c.countedCores(r, load)
}

// countedCores returns the cores of the executors that a load's metrics count.
func (c *cluster) countedCores(r *recipe, load *strategy.Recipe) float64 {
	return float64(cmp.Or(load.Current.Cores, c.prior.Draft.Executor.Cores, r.prior.Executor.Cores))
}

func heapPerCore(load *strategy.Recipe) sparktune.MiB {
	return load.Need.Heap / sparktune.MiB(max(load.Need.Cores, 1))
}

// observe adds the date to a recipe's history, as though its settings were kept, and returns what speaks against that.
func (s *step) observe(c *cluster, r *recipe) (causes []strategy.Reason) {
	name := r.load.Name
	if r.prior == nil {
		return []strategy.Reason{reason(causeNewRecipe, name, "the recipe is new since %s", s.reference.Date)}
	}
	if r.load.MaxExecutors != r.priorLoad.MaxExecutors || r.load.MaxContainer != r.priorLoad.MaxContainer {
		causes = append(causes, reason(causeAsked, name, "its cap on executors, or its queue's limit, changed"))
	}
	then := r.prior.History
	if r.history = then; !r.ran {
		r.history.LastSeen = s.lastSeen(r.prior)
		return causes
	}
	h, cores, before := &r.history, c.coresOf(r, r.load), c.coresOf(r, r.priorLoad)
	usual := cmp.Or(then.UsualCores, tuner.Level{Mean: before, Dates: 1})
	*h = tuner.RecipeHistory{
		PlannedCores: cmp.Or(then.PlannedCores, before), PlannedHeap: cmp.Or(then.PlannedHeap, heapPerCore(r.priorLoad)),
		UsualCores: s.follow(usual, cores), UsualDuration: s.follow(usualDuration(then, r.priorLoad.P95DurationMS), r.load.P95DurationMS),
	}

	s.observeMean(c, r)

	// One executor either way is what rounding does to a steady count.
	each := float64(r.prior.Executor.Cores)
	granted := float64(min(r.prior.Instances, r.prior.Max)) * each
	if cores > granted+each && s.above(cores, h.PlannedCores, lastingRise) {
		h.High = then.High + 1
	}
	fewer := cores < h.PlannedCores-each && s.farBelow(cores, h.PlannedCores)
	leaner := r.load.Logged && r.prior.HeapBoost == nil && s.farBelow(float64(heapPerCore(r.load)), float64(h.PlannedHeap))
	if fewer || leaner {
		h.Low = then.Low + 1
	}
	trend := trendOf(name, valuesOf(r.priorLoad.Metrics), valuesOf(r.load.Metrics))
	jumped := s.busier(trend, cores, usual) || s.above(cores-each, h.PlannedCores, risePastOne)
	switch {
	case cores > granted && jumped || h.High >= s.QuietDates:
		causes = append(causes, reason(causeGrew, name, "its runs peak at %.4g executors, and its settings give %.4g", cores/each, granted/each))
	case h.Low >= s.QuietDates && fewer:
		causes = append(causes, reason(causeShrank, name, "its runs peak at %.4g executors, and for %d dates far below the %.4g that it was planned for", cores/each, h.Low, h.PlannedCores/each))
	case h.Low >= s.QuietDates:
		causes = append(causes, reason(causeShrank, name, "for %d dates its logs have shown far less need of heap than the %s a core that it was planned for", h.Low, h.PlannedHeap))
	}
	if r.slower = s.slower(trend, then); r.slower {
		causes = append(causes, reason(causeSlower, name, "%s", durationChange(trend)))
	} else if s.moreCapped(trend) {
		causes = append(causes, reason(causeCapped, name, "the share of its runs that reach their cap went from %.2f to %.2f", trend.Reference[CapFraction], trend.Current[CapFraction]))
	}
	return causes
}

// observeMean counts the dates on which a recipe's runs hold far less than its minimum of executors. After enough of them,
// the minimum falls to the highest mean among them.
func (s *step) observeMean(c *cluster, r *recipe) {
	then, h, each := r.prior.History, &r.history, float64(r.prior.Executor.Cores)
	mean := r.load.AvgExecutors * c.countedCores(r, r.load)
	h.PlannedMean = cmp.Or(then.PlannedMean, r.priorLoad.AvgExecutors*c.countedCores(r, r.priorLoad))
	const leastMinimum = 2
	minimumFor := func(cores float64) int {
		return max(exact.Ceil(cores/each), c.prior.Draft.CountRule.MinInstances, leastMinimum)
	}
	if !s.farBelow(mean, h.PlannedMean) || minimumFor(mean)+1 >= wantedCounts(r.prior).Min {
		return
	}
	if h.LowMean = (tuner.Level{Mean: max(then.LowMean.Mean, mean), Dates: then.LowMean.Dates + 1}); h.LowMean.Dates >= s.QuietDates {
		r.fewest, h.PlannedMean, h.LowMean = minimumFor(h.LowMean.Mean), h.LowMean.Mean, tuner.Level{}
	}
}

// observeSize counts the dates on which the cluster as a whole is too large: for want of concurrent jobs,
// of a large recipe that is gone, or of a boost that stepped down.
func (s *step) observeSize(c *cluster, request strategy.Request) []strategy.Reason {
	then := c.prior.History
	var cores, before float64
	for i := range c.recipes {
		cores = max(cores, c.coresOf(&c.recipes[i], c.recipes[i].load))
	}
	for i := range c.prior.Recipes {
		before = max(before, c.coresOf(&recipe{prior: &c.prior.Recipes[i]}, &c.prior.Workload.Recipes[i]))
	}
	cores *= float64(max(c.workload.Concurrency, 1))
	c.history.PlannedCores = cmp.Or(then.PlannedCores, before*float64(max(c.prior.Workload.Concurrency, 1)))
	if c.absent {
		c.history.Low = then.Low
		return nil
	}
	// Spare workers count only if they would still be spare at a demand that is higher by the margin.
	generous, workers := c.kept.Draft, c.kept.Size().Total()
	generous.Buffer = (1+generous.Buffer)/(1-lastingFall*s.Noise) - 1
	need, _ := request.Demand(generous).Workers(c.workload.Node(generous.Worker))
	const leastWorkers = 2
	spare := max(need, generous.MinWorkers, leastWorkers) < workers
	fell := s.farBelow(cores, c.history.PlannedCores)
	if !spare && !fell {
		return nil
	}
	switch c.history.Low = then.Low + 1; {
	case c.history.Low < s.QuietDates:
		return nil
	case fell:
		return []strategy.Reason{reason(causeShrank, "", "the demand is %.4g cores, and for %d dates far below the %.4g that it was planned for", cores, c.history.Low, c.history.PlannedCores)}
	}
	return []strategy.Reason{reason(causeShrank, "", "for %d dates the demand has stayed far below what its %d workers hold", c.history.Low, workers)}
}
