// Package customstrategy shows a whole strategy: the one with the fewest nodes, for a subnet that is short of addresses.
package customstrategy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/strategy"
)

// FewestNodes plans the cluster with the fewest workers, and among those the cheapest.
type FewestNodes struct{}

// Name implements [strategy.Strategy].
func (FewestNodes) Name() string { return "fewest_nodes" }

// Plan implements [strategy.Strategy].
func (FewestNodes) Plan(ctx context.Context, r strategy.Request) (strategy.Plan, error) {
	if err := ctx.Err(); err != nil {
		return strategy.Plan{}, err
	}
	// The master starts small; Build enlarges it for the drivers.
	master, _ := r.Catalog.Machine("n2-standard-4")
	draft := strategy.Draft{Master: master, Executor: catalog.Executor{Cores: 4, Heap: 12 * sparktune.GiB}, Buffer: 0.2}
	demand := r.Demand(draft)
	workers := func(o strategy.Offer) int {
		n, _ := demand.Workers(r.Workload.Node(o.Machine))
		return n
	}
	fitting := slices.DeleteFunc(slices.Clone(r.Offers()), func(o strategy.Offer) bool { return workers(o) == 0 })
	if len(fitting) == 0 {
		return strategy.Plan{}, &strategy.FitError{Limit: "executor-too-large", Detail: "no allowed machine holds every executor"}
	}
	draft.Worker = slices.MinFunc(fitting, func(a, b strategy.Offer) int {
		return cmp.Or(cmp.Compare(max(workers(a), 2), max(workers(b), 2)), a.Hourly.Total.Cmp(b.Hourly.Total))
	}).Machine
	plan, err := r.Build(draft)
	plan.Why = append(plan.Why, strategy.Reason{Code: "choice", Message: fmt.Sprintf("none of %d machines needs fewer workers", len(fitting))})
	return plan, err
}
