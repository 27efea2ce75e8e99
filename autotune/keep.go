package autotune

import (
	"cmp"
	"fmt"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// pinned returns a draft that builds the shape again. Its recipes are the caller's to fill in.
func pinned(d strategy.Draft, shape cost.Shape, offered catalog.Executor) strategy.Draft {
	size := shape.Size()
	if d.Worker.Name == "" {
		// The strategy made its plan without a draft, so nothing says that fewer workers would do.
		d.MinWorkers, d.SpotShare = size.Total(), float64(size.Secondary)/float64(max(size.Total(), 1))
	}
	d.Worker, d.Master, d.Workers = shape.Workers.Machine, shape.Master.Machine, size.Total()
	d.Executor, d.Recipes = cmp.Or(d.Executor, offered), map[string]strategy.Sizing{}
	return d
}

// wantedCounts returns a recipe's counts before its queue's limit, which each date applies anew.
func wantedCounts(r *tuner.Recipe) strategy.Counts { return cmp.Or(r.Wanted, r.Counts) }

// keep builds the earlier plan for the current workload, every recipe of which it must have. Only this
// date's boosts may add workers or enlarge the master; any other want of room is an error.
func (c *cluster) keep(request strategy.Request) (strategy.Plan, error) {
	prior := c.prior
	shape := prior.Shape
	for _, g := range []*cost.Group{&shape.Master, &shape.Workers} {
		machine, known := request.Catalog.Machine(g.Name)
		if !known {
			return strategy.Plan{}, fmt.Errorf("%s is not in the catalog", g.Name)
		}
		g.Machine = machine
	}
	draft, masterMayGrow := pinned(prior.Draft, shape, prior.Recipes[0].Executor), c.workload.PromoteMaster
	lowered := false
	for _, r := range c.recipes {
		sizing := strategy.Sizing{Executor: r.prior.Executor, Counts: wantedCounts(r.prior)}
		if counts := &sizing.Counts; r.fewest > 0 {
			counts.Min, counts.Initial, lowered = r.fewest, min(counts.Initial, r.fewest+draft.CountRule.InitialExtra), true
		}
		sizing.Executor.Heap = r.heaps[0].size
		if r.prior.DriverHeap > 0 {
			sizing.DriverHeap = r.heaps[1].size
		}
		if r.load.Logged && prior.Draft.Recipes[r.load.Name].Demand > 0 {
			sizing.Demand = r.prior.Demand // the strategy chose it from a replay
		}
		draft.Recipes[r.load.Name], masterMayGrow = sizing, masterMayGrow || r.load.DriverFactor > 1
	}
	plan, err := request.Build(draft)
	switch {
	case err != nil:
		return plan, err
	case plan.Size().Total()-plan.BoostWorkers > draft.Workers:
		return plan, fmt.Errorf("the demand takes %d × %s, and it has %d", plan.Size().Total()-plan.BoostWorkers, draft.Worker.Name, draft.Workers)
	case plan.Master.Name != draft.Master.Name && !masterMayGrow:
		return plan, fmt.Errorf("its master %s has no room for the drivers of %d jobs at once", draft.Master.Name, c.workload.Concurrency)
	}
	for i, r := range c.recipes {
		if cores := plan.Recipes[i].Executor.Cores; cores != r.prior.Executor.Cores {
			return plan, fmt.Errorf("the executors of %s can now have only %d cores", r.load.Name, cores)
		}
	}
	plan.Master.Count = max(plan.Master.Count, prior.Master.Count)
	// A new policy's timeout is twice the longest job, so the old one serves until a job outlasts it.
	if policy := prior.Policy; plan.Size() == prior.Size() && policy.Holds(plan.Size()) && policy.Decommission > 0 &&
		policy.Max.Total() <= cmp.Or(request.Limits.MaxWorkers, policy.Max.Total()) {
		if plan.Policy.Decommission > 2*policy.Decommission {
			policy.Decommission = plan.Policy.Decommission
		}
		if lowered {
			policy.Min = plan.Policy.Min
		}
		plan.Policy = policy
	}
	return plan, request.Check(plan)
}
