package tuner

import (
	"context"
	"errors"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/strategy"
)

// Refine redoes the heap boosts of an earlier result with o.HeapBoostFactor and the snapshot's
// out-of-memory errors. Factors do not compound: each boost starts again from the heap before that
// date's boost. Clusters keep their machines unless a boosted executor no longer fits, when o.Strategy
// plans them anew. The snapshot needs no metrics, except for clusters that the result does not know
// the making of, such as those read from the Scala tuner's files.
func Refine(ctx context.Context, s *Snapshot, earlier *Result, o Options) (*Result, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	kept := keptPlans{Strategy: o.Strategy, description: earlier.Strategy, clusters: map[string]*Cluster{}}
	for i := range earlier.Clusters {
		if c := &earlier.Clusters[i]; c.Draft.Worker.Name != "" && len(c.Workload.Recipes) == len(c.Recipes) {
			kept.clusters[c.Name] = c
		}
	}
	fleet, err := gather(ctx, kept.restore(s), o)
	if err != nil {
		return nil, err
	}
	for _, c := range fleet.active {
		if before, ok := kept.clusters[c.name]; ok {
			c.reboost(before, earlier.Date, o.HeapBoostFactor)
		}
	}
	if len(kept.clusters) > 0 {
		o.Strategy = kept
	}
	r, err := fleet.plan(ctx, o)
	if err != nil {
		return nil, err
	}
	r.History = earlier.History
	for i := range r.Clusters {
		if before, ok := kept.clusters[r.Clusters[i].Name]; ok {
			r.Clusters[i].inherit(before)
		}
	}
	return r, nil
}

// keptPlans builds each cluster from its earlier draft, for as long as that works.
type keptPlans struct {
	strategy.Strategy
	description strategy.Description
	clusters    map[string]*Cluster
}

func (k keptPlans) Describe() strategy.Description { return k.description }

func (k keptPlans) Plan(ctx context.Context, r strategy.Request) (strategy.Plan, error) {
	before, ok := k.clusters[r.Workload.Cluster]
	if !ok {
		return k.Strategy.Plan(ctx, r)
	}
	plan, err := r.Build(before.Draft)
	if _, misfit := errors.AsType[*strategy.FitError](err); misfit || err == nil && r.Check(plan) != nil {
		return k.Strategy.Plan(ctx, r)
	}
	for _, reason := range before.Why {
		restated := slices.ContainsFunc(plan.Why, func(w strategy.Reason) bool { return w.Code == reason.Code })
		if !restated && !followsFromBoosts(reason) {
			plan.Why = append(plan.Why, reason)
		}
	}
	return plan, err
}

// followsFromBoosts reports whether the reason is worked out anew, or may no longer hold, after boosts change.
func followsFromBoosts(r strategy.Reason) bool {
	return slices.Contains([]sparktune.Code{"heap-boost", "driver-boost", "boost-workers", "master-enlarged", "defaults", "queue-limit"}, r.Code)
}

// restore returns the snapshot with the metrics and setups that the earlier result was made from.
func (k keptPlans) restore(s *Snapshot) *Snapshot {
	restored := *s
	restored.Metrics = slices.DeleteFunc(slices.Clone(s.Metrics), func(m RecipeMetrics) bool { return k.clusters[m.Cluster] != nil })
	restored.Setups = slices.Clip(s.Setups)
	described, defaulted := map[string]bool{}, map[[2]string][]string{}
	for _, setup := range s.Setups {
		described[setup.Cluster] = true
	}
	for _, m := range s.Metrics {
		defaulted[[2]string{m.Cluster, m.Recipe}] = m.Defaulted
	}
	for name, c := range k.clusters {
		for _, r := range c.Workload.Recipes {
			restored.Metrics = append(restored.Metrics, RecipeMetrics{Cluster: name, Recipe: r.Name, Metrics: r.Metrics, Defaulted: defaulted[[2]string{name, r.Name}]})
		}
		if c.Current != nil && !described[name] {
			restored.Setups = append(restored.Setups, *c.Current)
		}
	}
	return &restored
}

// reboost takes the earlier workload, with the factor on every heap that ran out.
func (c *clusterCase) reboost(before *Cluster, date Date, factor float64) {
	// Findings from logs stand even if the logs were not given again.
	if len(c.evidence.Runs) == 0 && slices.ContainsFunc(before.Workload.Recipes, func(r strategy.Recipe) bool { return r.Logged }) {
		c.signals = before.Signals
	}
	c.workload = before.Workload
	c.workload.Recipes = slices.Clone(before.Workload.Recipes)
	remedies := remediesByRecipe(c.signals)
	// On an evolved date, an error may be one that an earlier boost answered, and a boost may answer an earlier date's error.
	ranOut := func(signalled bool, boost *Boost) bool {
		if before.History.Action == "" || boost == nil {
			return signalled
		}
		return boost.Since == date
	}
	for i := range c.workload.Recipes {
		r, then := &c.workload.Recipes[i], &before.Recipes[i]
		r.HeapFactor = factorIf(ranOut(remedies[r.Name].BoostExecutor, then.HeapBoost), factor)
		r.DriverFactor = factorIf(ranOut(remedies[r.Name].BoostDriver, then.DriverBoost), factor)
		if queue := before.Recipes[i].Queue; queue != "" {
			c.queues[r.Name] = queue
		}
	}
}

// inherit carries over what earlier dates left on the cluster.
func (c *Cluster) inherit(before *Cluster) {
	c.History = before.History
	for i := range c.Recipes {
		now, then, load := &c.Recipes[i], before.Recipes[i], before.Workload.Recipes[i]
		now.History, now.ScaleUp = then.History, then.ScaleUp
		now.HeapBoost, now.DriverBoost = redone(now.HeapBoost, then.HeapBoost, load.HeapFactor), redone(now.DriverBoost, then.DriverBoost, load.DriverFactor)
	}
}

// redone puts this date's new boost, if any, in place of its old factor in a boost that may span several dates.
func redone(fresh, before *Boost, oldFactor float64) *Boost {
	if before == nil || before.Factor <= max(oldFactor, 1) {
		return fresh
	}
	boost := *before
	boost.Factor, boost.State = before.Factor/max(oldFactor, 1), Holding
	if fresh != nil {
		boost.Factor, boost.State, boost.Since = boost.Factor*fresh.Factor, Reboost, fresh.Since
	}
	return &boost
}
