package autotune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/internal/parallel"
	"github.com/sparktune/sparktune/strategy"
)

// An evolver keeps the clusters that it can, and hands the rest to the user's strategy.
type evolver struct {
	strategy.Strategy
	step *step
}

func (e evolver) Describe() strategy.Description { return strategy.Describe(e.Strategy) }

func (e evolver) PlanFleet(ctx context.Context, f strategy.Fleet) (strategy.FleetPlan, error) {
	clusters := make([]*cluster, len(f.Workloads))
	err := parallel.Each(ctx, len(clusters), func(i int) error {
		clusters[i] = e.step.clusters[f.Workloads[i].Cluster]
		e.step.decide(clusters[i], f.Request(f.Workloads[i], nil))
		return nil
	})
	if err != nil {
		return strategy.FleetPlan{}, err
	}
	planned, err := e.replan(ctx, f, clusters)
	if err != nil {
		return planned, err
	}
	outliers := e.step.durationOutliers(clusters)
	return planned, parallel.Each(ctx, len(clusters), func(i int) error {
		c, outcome, request := clusters[i], &planned.Outcomes[i], f.Request(f.Workloads[i], nil)
		if c.cause == nil {
			outcome.Plan = *c.kept
		} else if c.kept != nil {
			c.fallBack(outcome, request)
		}
		if outcome.Misfit == nil {
			e.step.steerCounts(c, &outcome.Plan, request, outliers)
		}
		return nil
	})
}

// replan returns an outcome for each workload, which is empty for those that are kept.
func (e evolver) replan(ctx context.Context, f strategy.Fleet, clusters []*cluster) (strategy.FleetPlan, error) {
	var places []int
	for i, c := range clusters {
		if c.cause != nil {
			places = append(places, i)
		}
	}
	// The Scala tuner's ledger counts only the clusters that it plans anew, in order of name.
	summed := f.Limits.Quotas.Accounting == strategy.Summed
	if summed {
		slices.SortFunc(places, func(a, b int) int { return cmp.Compare(f.Workloads[a].Cluster, f.Workloads[b].Cluster) })
	}
	_, whole := e.Strategy.(strategy.FleetStrategy)
	alone := summed || len(places) == len(clusters)
	var first strategy.FleetPlan
	if len(places) > 0 && (whole || alone) {
		part := f
		part.Workloads = make([]strategy.Workload, len(places))
		for k, i := range places {
			part.Workloads[k] = f.Workloads[i]
		}
		var err error
		if first, err = part.Plan(ctx, e.Strategy); err != nil {
			return first, err
		}
	}
	planned := strategy.FleetPlan{Outcomes: make([]strategy.Outcome, len(clusters)), Why: first.Why, Problems: first.Problems}
	for k, outcome := range first.Outcomes {
		planned.Outcomes[places[k]] = outcome
	}
	if alone || len(places) == 0 {
		return planned, nil
	}

	// Kept clusters hold their quota first. A plan from the fleet's strategy stands if it fits beside them.
	ledger := strategy.NewLedger(f.Limits.Quotas, f.Workloads)
	for i, c := range clusters {
		if c.cause == nil {
			ledger.Add(f.Workloads[i], *c.kept)
		}
	}
	for _, i := range places {
		w, outcome := f.Workloads[i], &planned.Outcomes[i]
		if !whole || outcome.Misfit == nil && overruns(ledger, w, outcome.Plan.Shape) {
			plan, err := e.Plan(ctx, f.Request(w, ledger))
			misfit, isMisfit := errors.AsType[*strategy.FitError](err)
			if err != nil && !isMisfit {
				return planned, fmt.Errorf("strategy %s, cluster %s: %w", e.Name(), w.Cluster, err)
			}
			*outcome = strategy.Outcome{Plan: plan, Misfit: misfit}
		}
		if outcome.Misfit == nil {
			ledger.Add(w, outcome.Plan)
		}
	}
	return planned, ctx.Err()
}

func overruns(l *strategy.Ledger, w strategy.Workload, shape cost.Shape) bool {
	for pool, need := range l.Needs(shape) {
		if limit, limited := l.Limit(pool); limited && l.Used(pool, w)+need > limit {
			return true
		}
	}
	return false
}

// fallBack returns to the earlier machines, which still fit, if the strategy found no plan or if a shrink would cost more.
func (c *cluster) fallBack(outcome *strategy.Outcome, request strategy.Request) {
	if outcome.Misfit != nil {
		c.kept.Why = append(c.kept.Why, reason("replan-failed", c.cause.Recipe, "%s, but the strategy found no new plan: %v", c.cause.Message, outcome.Misfit))
		c.cause, *outcome = nil, strategy.Outcome{Plan: *c.kept}
		return
	}
	if c.cause.Code != causeShrank {
		return
	}
	was, _ := cost.Hourly(request.Catalog, c.kept.Shape)
	if is, _ := cost.Hourly(request.Catalog, outcome.Plan.Shape); is.Total.Cmp(was.Total) <= 0 {
		return
	}
	draft := c.kept.Draft
	draft.Recipes = maps.Clone(draft.Recipes)
	for _, r := range outcome.Plan.Recipes {
		if sizing := draft.Recipes[r.Name]; sizing.Executor.Cores == r.Executor.Cores {
			sizing.Counts = r.Counts
			draft.Recipes[r.Name] = sizing
		}
	}
	if plan, err := request.Build(draft); err == nil {
		plan.Master, plan.Policy = c.kept.Master, c.kept.Policy
		plan.Why = append(plan.Why, reason("choice", "", "it keeps its machines, which cost less than the strategy's new choice of %d × %s",
			outcome.Plan.Size().Total(), outcome.Plan.Workers.Name))
		outcome.Plan = plan
	}
}
