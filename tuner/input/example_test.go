package input_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing/fstest"
	"time"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/tuner/input"
)

func ExampleBase() {
	// For a folder on disk, use input.BaseAt(dir).
	base := input.Base{FS: fstest.MapFS{
		"price_catalog_europe_west3.csv": {Data: []byte("family,vCpu_eur_per_hour,memGb_eur_per_hour\nn2,0.047,0.0065\n")},
		"inputs/2026_03_02/b13_recommendations_inputs_per_recipe_per_cluster.csv": {Data: []byte(
			"cluster_name,recipe_filename,avg_executors_per_job,p95_run_max_executors,max_concurrent_jobs\netl,orders.json,3.5,8,2\n")},
	}}
	ctx := context.Background()
	snapshot, err := base.Load(ctx, "2026_03_02", input.Options{})
	if err != nil {
		log.Fatal(err)
	}
	prices, err := base.LoadCatalog(ctx, catalog.Options{}, input.Options{})
	if err != nil {
		log.Fatal(err)
	}

	recipe := snapshot.Metrics[0]
	fmt.Println(recipe.Cluster, recipe.Recipe, recipe.P95Executors, prices.Terms().OwnRates)
	// Output: etl orders.json 8 true
}

func ExampleQuery() {
	export, err := input.Query("b21", "my-project.global._Default._AllLogs", input.Window{Last: 7 * 24 * time.Hour})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(export.File, strings.Contains(export.SQL, "INTERVAL 604800 SECOND"))
	// Output: b21_cluster_autoscaler_values.csv true
}
