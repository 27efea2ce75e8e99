package output_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/internal/casetest"
	"github.com/sparktune/sparktune/internal/sharedtest"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/mock"
	"github.com/sparktune/sparktune/tuner/output"
)

// Invented files in the Scala tuner's layout: a cluster that it planned on 7 March and kept on the 14th.
const (
	keptConf = `{"clusterConf": {"etl": {"applied_driver_promotion": "n2-standard-32 -> n2-highmem-32", "num_workers": 5,
		"master_machine_type": "n2-highmem-32", "worker_machine_type": "n2-standard-32", "tuner_version": "2026_07_03", "diagnostic_reason": "evicted"}},`
	keptDynamic = keptConf + `"recipeSparkConf": {"r.json": {"lastTunedDate": "2026_03_07", "keptWithoutCurrentDate": true,
		"appliedMemoryHeapBoostFactor": 2.25, "appliedExecutorScaleFactor": 1.5, "sparkOptsMap": {
		"spark.serializer": "org.apache.spark.serializer.KryoSerializer", "spark.dynamicAllocation.enabled": "true",
		"spark.dynamicAllocation.minExecutors": "2", "spark.dynamicAllocation.maxExecutors": "9", "spark.dynamicAllocation.initialExecutors": "3",
		"spark.executor.cores": "8", "spark.executor.memory": "36g", "spark.sql.shuffle.partitions": "64"}}},
		"cost_timeline": {"incarnations": [{"idx": 1, "span_start_ts": "2026-03-14T00:00:00Z", "span_end_ts": "2026-03-14T01:00:00Z",
		"intervals": [{"from_ts": "2026-03-14T00:00:00Z", "workers": 3.0}]}]}}`
	keptManual = keptConf + `"recipeSparkConf": {"r.json": {"sparkOptsMap": {
		"spark.executor.instances": "6", "spark.executor.cores": "8", "spark.executor.memory": "36g"}}}}`
	evolution = `{"metadata": {"reference_date": "2026_03_07", "current_date": "2026_03_14", "strategy": "cost_biased"}, "boost_groups": [
		{"code": "b16", "entries": [{"cluster": "etl", "recipes": [{"recipe_filename": "r.json", "state": "re-boost"}]}]}]}`
)

func keptFolder(t *testing.T) string {
	dir := t.TempDir()
	put(t, dir, "etl-auto-scale-tuned.json", keptDynamic)
	put(t, dir, "etl-manually-tuned.json", keptManual)
	put(t, dir, "_generation_summary_auto_tuner.json", evolution)
	return dir
}

func read(t *testing.T, dir string) *tuner.Result {
	t.Helper()
	r, err := output.Read(t.Context(), dir, output.ReadOptions{})
	check(t, err)
	return r
}

func TestReadingTheScalaTunersFolder(t *testing.T) {
	r := read(t, keptFolder(t))
	if r.Date != today || r.History.Reference != "2026_03_07" || r.Strategy.Name != "cost_biased" || len(r.Clusters) != 1 || len(r.Problems) > 0 {
		t.Fatalf("got %+v", r)
	}
	c := r.Clusters[0]
	want := []tuner.Recipe{{
		RecipePlan: strategy.RecipePlan{Name: "r.json", Executor: catalog.Executor{Cores: 8, Heap: 36 << 10}, Demand: 6,
			Counts: strategy.Counts{Instances: 6, Min: 2, Initial: 3, Max: 9}},
		Spark: map[string]string{
			"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.minExecutors": "2", "spark.dynamicAllocation.maxExecutors": "9",
			"spark.dynamicAllocation.initialExecutors": "3", "spark.executor.cores": "8", "spark.executor.memory": "36g",
			"spark.executor.memoryOverhead": "3686m", "spark.sql.shuffle.partitions": "64",
		},
		HeapBoost: &tuner.Boost{Factor: 2.25, State: tuner.Reboost, Since: today},
		ScaleUp:   &tuner.Boost{Factor: 1.5, State: tuner.Holding, Since: "2026_03_07"},
		History:   tuner.RecipeHistory{LastSeen: "2026_03_07"},
	}}
	history := tuner.ClusterHistory{PlannedOn: "2026_03_07", Promotion: &tuner.Promotion{From: "n2-standard-32", To: "n2-highmem-32", State: tuner.Holding, Reason: "evicted"}}
	if diff := cmp.Diff(want, c.Recipes) + cmp.Diff(history, c.History) + cmp.Diff(strategy.Draft{}, c.Draft); diff != "" {
		t.Error(diff)
	}
	// Six machines of 32 vCPUs, at 0.01 USD each.
	if c.Workers.Count != 5 || c.Master.Memory != 256<<10 || c.Policy.Max.Primary != 6 || r.Hourly.Fee.String() != "1.6512" ||
		c.Estimate.Timeline.Use().WorkerTime != 3*3_600_000 || c.Bills.Planned != nil {
		t.Errorf("got %+v", c)
	}
	if diff := cmp.Diff(r, read(t, written(t, r))); diff != "" {
		t.Errorf("written and read again:\n%s", diff)
	}
}

func TestFaultsOfTheScalaTunersFiles(t *testing.T) {
	const dynamic, manual = "etl-auto-scale-tuned.json", "etl-manually-tuned.json"
	edit := func(old, replacement string) string { return strings.Replace(keptDynamic, old, replacement, 1) }
	for name, test := range map[string]struct {
		file, text  string // no text removes the file
		code, cause string
		clusters    int
	}{
		"a timeline cut in two":   {dynamic, keptDynamic + "]}", "reference-invalid", "not valid JSON", 0},
		"the other file":          {manual, keptManual[:50], "reference-invalid", "not valid JSON", 0},
		"an unknown machine":      {dynamic, edit(`"n2-standard-32",`, `"c3-highcpu-177",`), "reference-invalid", `"c3-highcpu-177" is not in the catalog`, 0},
		"a bad heap":              {dynamic, edit("36g", "1.5g"), "reference-invalid", `spark.executor.memory is "1.5g"`, 0},
		"no cores":                {dynamic, edit("executor.cores", "x"), "reference-invalid", "spark.executor.cores", 0},
		"other JSON":              {dynamic, "{}", "reference-invalid", "describes 0 clusters", 0},
		"no manual file":          {manual, "", "reference-incomplete", "missing", 1},
		"no auto-scale file":      {dynamic, "", "reference-incomplete", "missing", 1},
		"a copy":                  {"backup-" + dynamic, keptDynamic, "reference-incomplete", "the same cluster", 1},
		"a minimum past the most": {dynamic, edit(`minExecutors": "2"`, `minExecutors": "12"`), "reference-misfit", "Spark refuses", 1},
		"a heap that cannot fit":  {dynamic, edit("36g", "93g"), "reference-misfit", "5 × n2-standard-32 hold 5", 1},
	} {
		dir := keptFolder(t)
		if put(t, dir, test.file, test.text); test.text == "" {
			check(t, os.Remove(filepath.Join(dir, test.file)))
		}
		r := read(t, dir)
		if len(r.Problems) != 1 || len(r.Clusters) != test.clusters {
			t.Errorf("%s: got %d clusters and %v", name, len(r.Clusters), r.Problems)
		} else if p := r.Problems[0]; string(p.Code) != test.code || p.Severity != "warning" || p.Cluster != "etl" ||
			p.File != filepath.Join(dir, test.file) || !strings.Contains(p.Message, test.cause) {
			t.Errorf("%s: got %s [%s]", name, p, p.Code)
		}
	}
}

func TestOurTunedFilesReadAsTheScalaTuners(t *testing.T) {
	want := tune(t, mockSnapshot(t, mock.Options{Scenario: mock.Failing, Seed: 3}), tuner.Options{})
	dir := written(t, want)
	check(t, os.Remove(filepath.Join(dir, "_plan.json")))
	got := read(t, dir)
	if len(got.Clusters) != len(want.Clusters) || got.Date != want.Date || len(got.Problems) > 0 {
		t.Fatalf("got %d clusters of %s, and %v", len(got.Clusters), got.Date, got.Problems)
	}
	for i, w := range want.Clusters {
		g := got.Clusters[i]
		diff := cmp.Diff(w.Shape, g.Shape) + cmp.Diff(w.Hourly, g.Hourly) + cmp.Diff(w.Schedule, g.Schedule) + cmp.Diff(w.Estimate.Timeline.Use(), g.Estimate.Timeline.Use())
		for j, r := range w.Recipes {
			diff += cmp.Diff(r.Spark, g.Recipes[j].Spark) + cmp.Diff(r.Counts, g.Recipes[j].Counts) +
				cmp.Diff(r.HeapBoost, g.Recipes[j].HeapBoost) + cmp.Diff(r.DriverBoost, g.Recipes[j].DriverBoost)
		}
		if diff != "" || (w.PromotedFrom == "") != (g.PromotedFrom == "") {
			t.Errorf("%s, promoted from %q and %q:\n%s", w.Name, w.PromotedFrom, g.PromotedFrom, diff)
		}
	}
}

// Reading and writing again must keep every recipe, and the machines, of each reference folder.
func TestReferenceFoldersSurviveReading(t *testing.T) {
	machines, err := input.LoadCatalog(t.Context(), catalog.Options{}, input.Options{
		Machines: sparktune.SourceAt(sharedtest.Path(t, "cases", "tuner", "machines.csv")), Prices: sparktune.SourceAt(sharedtest.Path(t, "cases", "tuner", "prices.csv")),
	})
	check(t, err)
	dirs := []string{sharedtest.Path(t, "corpus", "scala-tuner", "outputs", "2099_01_01")}
	for _, c := range casetest.Cases(t) {
		for _, date := range c.Dates {
			dirs = append(dirs, c.Expected(date))
		}
	}
	for _, dir := range dirs {
		r, err := output.Read(t.Context(), dir, output.ReadOptions{Catalog: machines})
		check(t, err)
		if string(r.Date) != filepath.Base(dir) || r.Strategy.Name == "" {
			t.Errorf("%s: got the date %q and strategy %q", dir, r.Date, r.Strategy.Name)
		}
		differences, err := casetest.Compare(written(t, r), dir)
		check(t, err)
		for _, d := range differences {
			kept := []string{"num_workers", "worker_machine_type", "diagnostic_reason", "workers", "from_ts", "to_ts"}
			if strings.HasSuffix(d.File, "-tuned.json") && (len(d.Path) == 0 || d.Recipe() != "" || slices.Contains(kept, d.Key())) {
				t.Errorf("%s: %s", dir, d)
			}
		}
	}
}
