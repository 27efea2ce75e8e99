package deploy_test

import (
	"slices"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/deploy"
)

var (
	formats        = []deploy.Format{deploy.Gcloud, deploy.Terraform, deploy.Airflow, deploy.Properties}
	clusterFormats = formats[:3] // those that create clusters

	small   = catalog.Machine{Name: "n2-standard-4", Family: "n2", VCPUs: 4, Memory: 16384}
	highcpu = catalog.Machine{Name: "n4-highcpu-16", Family: "n4", VCPUs: 16, Memory: 32768}
)

func recipe(name string) tuner.Recipe {
	return tuner.Recipe{RecipePlan: strategy.RecipePlan{Name: name}, Spark: map[string]string{
		"spark.dynamicAllocation.enabled": "true", "spark.executor.cores": "4", "spark.executor.memory": "8g",
	}}
}

func cluster(name string, worker catalog.Machine, recipes ...string) tuner.Cluster {
	c := tuner.Cluster{
		Name: name, Node: worker.Node(), Workload: strategy.Workload{Concurrency: 1},
		Shape: cost.Shape{Master: cost.Group{Machine: small, Count: 1}, Workers: cost.Group{Machine: worker, Count: 3}},
		Policy: cost.Policy{
			Min: cost.Size{Primary: 2}, Max: cost.Size{Primary: 4},
			Cooldown: 120_000, ScaleUpFactor: 1, ScaleDownFactor: 0.5, Decommission: 3_600_001,
		},
	}
	for _, name := range recipes {
		c.Recipes = append(c.Recipes, recipe(name))
		c.Workload.Recipes = append(c.Workload.Recipes, strategy.Recipe{Name: name})
	}
	return c
}

func result(clusters ...tuner.Cluster) *tuner.Result {
	return &tuner.Result{
		Date: "2026_03_02", Strategy: strategy.Description{Name: "optimal"}, Image: "2.2-debian12",
		Terms: catalog.Terms{Region: "europe-west3", Currency: sparktune.EUR}, Clusters: clusters,
	}
}

// mixedFleet has one of everything that changes a file's shape.
func mixedFleet() *tuner.Result {
	spot := cluster("scoring", highcpu, "score.json")
	spot.Secondary = cost.Group{Count: 2, Purchase: catalog.Spot, Disk: catalog.Disk{GB: 100}}
	spot.Policy.Min, spot.Policy.Max = cost.Size{Primary: 3, Secondary: 1}, cost.Size{Primary: 3, Secondary: 5}
	plain := cluster("etl", small, "orders.json", "stock.json")
	plain.Workers.Disk = catalog.Disk{Type: catalog.PDSSD, GB: 200, LocalSSDs: 2}
	r := result(spot, plain)
	r.Unplanned = []tuner.Unplanned{{Name: "huge", Limit: "executor-too-large", Recipe: "join.json", Detail: "no worker holds 40960 MiB", Nearest: "n2-highmem-8"}}
	r.Problems = sparktune.Problems{
		{Severity: sparktune.Warning, Code: "executor-size-assumed", Message: "the executor in use is unknown for 3 of 3 recipes"},
		{Severity: sparktune.Warning, Code: "driver-heap-assumed", Message: "the driver heap in use is unknown for 3 of 3 recipes"},
		{Severity: sparktune.Warning, Code: "no-span", Cluster: "etl", Message: "its cost is unknown"},
	}
	return r
}

func render(tb testing.TB, r *tuner.Result, o deploy.Options) *deploy.Export {
	tb.Helper()
	export, err := deploy.Render(tb.Context(), r, o)
	if err != nil {
		tb.Fatal(err)
	}
	return export
}

func mainFile(export *deploy.Export) string { return string(export.Files[0].Data) }

func hasProblem(export *deploy.Export, code sparktune.Code, cluster string) bool {
	return slices.ContainsFunc(export.Problems, func(p sparktune.Problem) bool { return p.Code == code && p.Cluster == cluster })
}
