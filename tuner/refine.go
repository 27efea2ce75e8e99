package tuner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
)

// Refine redoes the heap boosts of an earlier result with o.HeapBoostFactor and the snapshot's
// out-of-memory errors. Factors do not compound: each boost starts again from the heap before that
// date's boost. Clusters keep their machines unless a boosted executor no longer fits, when o.Strategy
// plans them anew. The snapshot needs no metrics.
//
// Limits and a discount that o leaves zero are the earlier result's. The catalog must have its terms, or
// the error is a [*sparktune.OptionError]. A result that was read from the Scala tuner's files has no terms,
// and no heap of it is lowered.
func Refine(ctx context.Context, s *Snapshot, earlier *Result, o Options) (*Result, error) {
	o, err := o.following(earlier)
	if err != nil {
		return nil, err
	}
	if earlier.OOMFile != "" && s.OOMFile == "" && len(s.OOMs) == 0 {
		return nil, sparktune.Problems{{Severity: sparktune.Error, Code: "no-ooms", File: earlier.OOMFile,
			Message: "the plan was made with this file, and refining without it would undo its boosts"}}.Err()
	}
	kept := keptPlans{Strategy: o.Strategy, description: earlier.Strategy, clusters: map[string]*Cluster{}}
	for i, c := range earlier.Clusters {
		if s.Queues[c.Name] == nil && slices.ContainsFunc(c.Why, func(r strategy.Reason) bool { return r.Code == "queue-limit" }) {
			return nil, &sparktune.OptionError{Option: "queue configuration", Value: "none", Want: "that of cluster " + c.Name + ", whose plan it bound"}
		}
		kept.clusters[c.Name] = &earlier.Clusters[i]
	}
	fleet, err := gather(ctx, kept.restore(s), o)
	if err != nil {
		return nil, err
	}
	for _, c := range fleet.active {
		if before, ok := kept.clusters[c.name]; ok {
			if !before.drafted() {
				before = c.adopt(before, earlier.Date, o)
				kept.clusters[c.name] = before
			}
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
	changed := false
	for i := range r.Clusters {
		if before, ok := kept.clusters[r.Clusters[i].Name]; ok {
			r.Clusters[i].inherit(before)
			changed = changed || !slices.EqualFunc(before.Recipes, r.Clusters[i].Recipes, func(a, b Recipe) bool { return maps.Equal(a.Spark, b.Spark) })
		}
	}
	if earlier.History.Reference != "" {
		r.Problems = append(r.Problems, evolvedProblems(earlier, changed)...).Sorted()
	}
	return r, nil
}

// evolvedProblems returns what still holds of the warnings that came from comparing dates.
func evolvedProblems(earlier *Result, changed bool) sparktune.Problems {
	problems := slices.DeleteFunc(slices.Clone(earlier.Problems), func(p sparktune.Problem) bool {
		return !strings.HasPrefix(string(p.Code), "boost-") && p.Code != "analyses-outdated"
	})
	if changed {
		problems = append(problems, warning("analyses-outdated",
			"the analyses, verdicts and list of changes of this date describe the plan before refine; run auto again, with the factor, to renew them"))
	}
	return problems
}

// following fills the options from the result that is being refined.
func (o Options) following(earlier *Result) (Options, error) {
	now, then := &o.Limits, earlier.Limits
	now.MaxWorkers, now.Disk, o.Discount = cmp.Or(now.MaxWorkers, then.MaxWorkers), cmp.Or(now.Disk, then.Disk), cmp.Or(o.Discount, earlier.Discount)
	now.Quotas.Accounting = cmp.Or(now.Quotas.Accounting, then.Quotas.Accounting)
	if len(now.Families) == 0 {
		now.Families = then.Families
	}
	if len(now.Quotas.Limits) == 0 {
		now.Quotas.Limits = then.Quotas.Limits
	}
	o, err := o.withDefaults()
	if err != nil || !slices.ContainsFunc(earlier.Clusters, func(c Cluster) bool { return !c.Imported() }) {
		return o, err
	}
	// Newer list prices are no other terms.
	terms, wanted := o.Catalog.Terms(), earlier.Terms
	if wanted.ListedOn = terms.ListedOn; terms.Phrase() != wanted.Phrase() || terms.OwnMachines != wanted.OwnMachines {
		return o, &sparktune.OptionError{Option: "catalog", Value: terms.Phrase(), Want: "the machine table and the prices of the plan that is refined: " + wanted.Phrase()}
	}
	return o, nil
}

// drafted is false for an imported cluster, and for one whose strategy made its plan by hand.
func (c *Cluster) drafted() bool { return c.Draft.Worker.Name != "" && !c.Imported() }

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
		outdated := plan.Shape != before.Shape && (reason.Code == "choice" || reason.Code == "runner-up")
		if outdated && reason.Code == "choice" {
			plan.Why = append(plan.Why, strategy.Reason{Code: "choice", Message: "the worker type is kept from the plan that was refined, and was not chosen for these boosts"})
		} else if !restated && !outdated && !followsFromBoosts(reason) {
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
	described, rows := map[string]bool{}, map[[2]string]RecipeMetrics{}
	for _, setup := range s.Setups {
		described[setup.Cluster] = true
	}
	for _, m := range s.Metrics {
		rows[[2]string{m.Cluster, m.Recipe}] = m
	}
	for name, c := range k.clusters {
		for i, r := range c.Recipes {
			m, listed := rows[[2]string{name, r.Name}]
			if m.Cluster, m.Recipe = name, r.Name; !c.Imported() {
				m.Metrics = c.Workload.Recipes[i].Metrics
			} else if !listed {
				m.Metrics = strategy.Metrics{AvgExecutors: float64(r.Min), P95Executors: float64(r.Instances)}
			}
			restored.Metrics = append(restored.Metrics, m)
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
	fresh := c.workload
	c.workload = before.Workload
	c.workload.Recipes = slices.Clone(before.Workload.Recipes)
	if before.History.Action == "" && c.hasNews(fresh) {
		c.warn("evidence-unused", "", "refine redoes only the heap boosts; run tune to apply the executor sizes, caps or exit codes that are new since the plan")
	}
	remedies := remediesByRecipe(c.signals)
	// On an evolved date, an error may be one that an earlier boost answered, and a boost may answer an earlier date's error.
	recent := remediesByRecipe(slices.DeleteFunc(slices.Clone(c.signals), func(now diagnostics.Signal) bool {
		return slices.ContainsFunc(before.Signals, func(then diagnostics.Signal) bool {
			return then.Code == now.Code && then.Recipe == now.Recipe && now.Count <= then.Count && !now.Latest.After(then.Latest)
		})
	}))
	ranOut := func(signalled, recent bool, boost *Boost) bool {
		if before.History.Action == "" || boost == nil {
			return signalled
		}
		return recent || boost.Since == date
	}
	for i := range c.workload.Recipes {
		r, then := &c.workload.Recipes[i], &before.Recipes[i]
		r.HeapFactor = factorIf(ranOut(remedies[r.Name].BoostExecutor, recent[r.Name].BoostExecutor, then.HeapBoost), factor)
		r.DriverFactor = factorIf(ranOut(remedies[r.Name].BoostDriver, recent[r.Name].BoostDriver, then.DriverBoost), factor)
		if queue := before.Recipes[i].Queue; queue != "" {
			c.queues[r.Name] = queue
		}
	}
}

// hasNews reports whether a workload from the snapshot knows of anything but boosts that the stored one does not.
func (c *clusterCase) hasNews(fresh strategy.Workload) bool {
	if fresh.PromoteMaster && !c.workload.PromoteMaster {
		return true
	}
	return !slices.EqualFunc(fresh.Recipes, c.workload.Recipes, func(now, then strategy.Recipe) bool {
		return then.Logged || cmp.Or(now.Current, then.Current) == then.Current && cmp.Or(now.MaxExecutors, then.MaxExecutors) == then.MaxExecutors &&
			now.DriverNeed <= then.DriverNeed
	})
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
