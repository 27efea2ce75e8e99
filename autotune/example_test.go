package autotune_test

import (
	"context"
	"fmt"
	"log"

	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

func ExampleEvolve() {
	ctx := context.Background()
	metrics := []tuner.RecipeMetrics{{Cluster: "nightly", Recipe: "orders.json", Metrics: strategy.Metrics{AvgExecutors: 2, P95Executors: 4, Runs: 7}}}
	lastWeek, err := tuner.Tune(ctx, &tuner.Snapshot{Date: "2026_03_02", Metrics: metrics}, tuner.Options{})
	if err != nil {
		log.Fatal(err)
	}

	thisWeek := &tuner.Snapshot{Date: "2026_03_09", Metrics: metrics, OOMs: []diagnostics.OOM{
		{JobID: "orders-1", Cluster: "nightly", Recipe: "orders.json", Heap: true, LostTask: true},
	}}
	e, err := autotune.Evolve(ctx, autotune.Input{Reference: lastWeek, Current: thisWeek}, autotune.Options{})
	if err != nil {
		log.Fatal(err)
	}
	boost := e.Analysis.Boosts[0]
	fmt.Println(e.Result.Clusters[0].History.Action, boost.Recipe, boost.State, boost.FromHeap, boost.ToHeap)
	// Output: keep orders.json new 8g 12g
}
