package report_test

import (
	"context"
	"fmt"
	"log"
	"regexp"

	"github.com/sparktune/sparktune/autotune/report"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

func ExampleHTML() {
	ctx := context.Background()
	result, err := tuner.Tune(ctx, &tuner.Snapshot{Date: "2026_03_02", Metrics: []tuner.RecipeMetrics{
		{Cluster: "etl", Recipe: "orders.json", Metrics: strategy.Metrics{AvgExecutors: 3.5, P95Executors: 8, Runs: 20}},
	}}, tuner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	page, err := report.HTML(ctx, result, report.HTMLOptions{Title: "Nightly loads"})
	if err != nil {
		log.Fatal(err)
	}
	// Save the page, or serve it as text/html.
	fmt.Printf("%s\n", regexp.MustCompile(`<title>.*</title>`).Find(page))
	// Output: <title>Nightly loads, 2 Mar 2026</title>
}
