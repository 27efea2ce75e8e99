package output_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/output"
)

func Example() {
	ctx := context.Background()
	result, err := tuner.Tune(ctx, &tuner.Snapshot{Date: "2026_03_14", Metrics: []tuner.RecipeMetrics{
		{Cluster: "etl", Recipe: "orders.json", Metrics: strategy.Metrics{AvgExecutors: 2, P95Executors: 4}},
	}}, tuner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "plan")
	if err != nil {
		log.Fatal(err)
	}
	if err := output.Write(ctx, dir, result, output.Options{}); err != nil {
		log.Fatal(err)
	}

	again, err := output.Read(ctx, dir, output.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.Date, again.Clusters[0].Recipes[0].Spark["spark.dynamicAllocation.maxExecutors"])
	tuned, _ := filepath.Glob(filepath.Join(dir, "etl-*"))
	for _, path := range tuned {
		fmt.Println(filepath.Base(path))
	}
	_ = os.RemoveAll(dir)
	// Output:
	// 2026_03_14 4
	// etl-auto-scale-tuned.json
	// etl-manually-tuned.json
}
