package tuner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/internal/parallel"
	"github.com/sparktune/sparktune/strategy"
)

// Tune plans every cluster of the snapshot. A cluster that nothing allowed fits gets no settings but a
// problem of severity error, and the rest are still planned. The error is a [*sparktune.InputError] for
// a snapshot that is empty or impossible, and a [*sparktune.OptionError] for a bad option.
func Tune(ctx context.Context, s *Snapshot, o Options) (*Result, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	fleet, err := gather(ctx, s, o)
	if err != nil {
		return nil, err
	}
	return fleet.plan(ctx, o)
}

func (f *fleetCase) plan(ctx context.Context, o Options) (*Result, error) {
	if len(f.active) == 0 {
		return nil, append(f.problems, sparktune.Problem{Severity: sparktune.Error, Code: "no-metrics",
			Message: "there is nothing to plan: no metrics, and no event log of a run on a cluster (runs in local mode have no executors)"}).Err()
	}
	demand := make(map[*clusterCase]float64, len(f.active))
	for _, c := range f.active {
		if o.Amend != nil {
			c.workload = o.Amend(c.workload, c.signals)
		}
		demand[c] = c.workload.Demand()
	}
	slices.SortStableFunc(f.active, func(a, b *clusterCase) int { return cmp.Compare(demand[b], demand[a]) })
	workloads := make([]strategy.Workload, len(f.active))
	for i, c := range f.active {
		workloads[i] = c.workload
	}
	fleet := strategy.NewFleet(o.Catalog, o.Limits, workloads)
	planned, err := fleet.Plan(ctx, o.Strategy)
	if err != nil {
		return nil, err
	}
	clusters := make([]Cluster, len(f.active))
	err = parallel.Each(ctx, len(f.active), func(i int) (err error) {
		outcome := &planned.Outcomes[i]
		if outcome.Misfit == nil {
			clusters[i], err = f.active[i].finish(ctx, fleet.Request(workloads[i], nil), outcome.Plan, f.snapshot.Date, o)
			outcome.Plan.Recipes, f.active[i].metrics = nil, nil // the cluster has them now
		}
		if misfit, ok := errors.AsType[*strategy.FitError](err); ok {
			outcome.Misfit = misfit
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.result(fleet, planned, clusters, o), nil
}

// finish checks a plan and adds all that follows from it.
func (c *clusterCase) finish(ctx context.Context, r strategy.Request, plan strategy.Plan, date Date, o Options) (Cluster, error) {
	if err := r.Check(plan); err != nil {
		return Cluster{}, err
	}
	groups := plan.Groups()
	plan.Master, plan.Workers = groups[0], groups[1]
	if plan.Secondary.Count > 0 {
		plan.Secondary = groups[2]
	}
	hourly, err := cost.Hourly(o.Catalog, plan.Shape)
	if err != nil {
		return Cluster{}, &strategy.FitError{Limit: "unpriced", Detail: err.Error()}
	}
	cluster := Cluster{
		Name: c.name, Shape: plan.Shape, Node: c.workload.Node(plan.Workers.Machine), Policy: plan.Policy,
		PromotedFrom: plan.PromotedFrom, BoostWorkers: plan.BoostWorkers, Hourly: hourly, Schedule: c.schedule,
		Why: slices.Concat(plan.Why, c.why), Signals: c.signals, Workload: c.workload, Draft: plan.Draft,
		Recipes: make([]Recipe, len(plan.Recipes)),
	}
	cluster.Workload.Recipes = withoutTraces(c.workload.Recipes)
	for i, settings := range plan.Recipes {
		load := &cluster.Workload.Recipes[i]
		cluster.Recipes[i] = Recipe{
			RecipePlan: settings, Queue: c.queues[settings.Name],
			HeapBoost: newBoost(load.HeapFactor, date), DriverBoost: newBoost(load.DriverFactor, date),
		}
	}
	if err := c.limitCounts(ctx, &cluster); err != nil {
		return Cluster{}, err
	}
	for i := range cluster.Recipes {
		cluster.Recipes[i].Spark = sparkProperties(cluster.Recipes[i].RecipePlan, cluster.Workload.Recipes[i])
	}
	today, _ := c.today()
	cluster.Why = append(cluster.Why, explainMemory(&cluster, today)...)
	if err := c.price(&cluster, o); err != nil {
		return Cluster{}, err
	}
	c.noteLosses(&cluster, o)
	return cluster, nil
}

// withoutTraces copies the recipes only if it must, since they are a large part of a large fleet's memory.
func withoutTraces(recipes []strategy.Recipe) []strategy.Recipe {
	if !slices.ContainsFunc(recipes, func(r strategy.Recipe) bool { return r.Traces != nil }) {
		return recipes
	}
	recipes = slices.Clone(recipes)
	for i := range recipes {
		recipes[i].Traces = nil
	}
	return recipes
}

func newBoost(factor float64, date Date) *Boost {
	if factor <= 1 {
		return nil
	}
	return &Boost{Factor: factor, State: NewBoost, Since: date}
}

func (f *fleetCase) result(fleet strategy.Fleet, planned strategy.FleetPlan, clusters []Cluster, o Options) *Result {
	r := &Result{
		Format: resultFormat, Date: f.snapshot.Date, GeneratedAt: o.Now.UTC(), Strategy: strategy.Describe(o.Strategy),
		Terms: o.Catalog.Terms(), Image: catalog.Image(), Accounting: cmp.Or(o.Limits.Quotas.Accounting, strategy.Peak),
		Limits: storedLimits(o.Limits), Discount: o.Discount,
		HeapBoostFactor: o.HeapBoostFactor, Why: planned.Why, OOMFile: f.snapshot.OOMFile, Clusters: clusters[:0],
	}
	problems := slices.Concat(f.snapshot.Problems, o.Catalog.Problems(), f.problems, planned.Problems)
	ledger := strategy.NewLedger(o.Limits.Quotas, fleet.Workloads)
	for i, outcome := range planned.Outcomes {
		c := f.active[i]
		problems = append(problems, c.problems...)
		if misfit := outcome.Misfit; misfit != nil {
			o.Logger.Warn("no plan", "cluster", c.name, "cause", misfit.Error())
			r.Unplanned = append(r.Unplanned, Unplanned{
				Name: c.name, Limit: misfit.Limit, Recipe: misfit.Recipe, Detail: misfit.Detail, Nearest: misfit.Nearest, Signals: c.signals,
			})
			problems = append(problems, sparktune.Problem{Severity: sparktune.Error, Code: "no-plan", Cluster: c.name, Recipe: misfit.Recipe,
				Message: string(misfit.Limit) + ": " + misfit.Error()})
			continue
		}
		ledger.Add(c.workload, outcome.Plan)
		problems = append(append(problems, outcome.Plan.Problems...), ledger.Alone(c.name, outcome.Plan.Shape)...)
		r.Hourly = r.Hourly.Add(clusters[i].Hourly)
		r.Clusters = append(r.Clusters, clusters[i])
	}
	slices.SortFunc(r.Unplanned, func(a, b Unplanned) int { return cmp.Compare(a.Name, b.Name) })
	r.Quotas = ledger.Usage()
	r.addUpBills(o)
	problems = slices.Concat(problems, ledger.Problems(), f.leftovers(r, o), assumptions(r))
	r.Problems = problems.Sorted()
	return r
}

// storedLimits copies the limits in the form that they have when a result is read back.
func storedLimits(l strategy.Limits) strategy.Limits {
	l.Families = slices.Collect(slices.Values(l.Families))
	if l.Quotas.Limits = maps.Clone(l.Quotas.Limits); len(l.Quotas.Limits) == 0 {
		l.Quotas.Limits = nil
	}
	return l
}
