package customstrategy_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/sparktune/sparktune/examples/customstrategy"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/strategytest"
	"github.com/sparktune/sparktune/tuner"
)

func TestConformance(t *testing.T) {
	if err := strategytest.TestStrategy(t.Context(), customstrategy.FewestNodes{}); err != nil {
		t.Fatal(err)
	}
}

func Example() {
	snapshot := &tuner.Snapshot{Metrics: []tuner.RecipeMetrics{{Cluster: "etl", Recipe: "orders", Metrics: strategy.Metrics{P95Executors: 25}}}}
	result, _ := tuner.Tune(context.Background(), snapshot, tuner.Options{Strategy: customstrategy.FewestNodes{}})
	fmt.Println(result.Clusters[0].Workers.Count, result.Clusters[0].Workers.VCPUs)
	// Output: 2 64
}
