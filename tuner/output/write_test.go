package output_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/mock"
	"github.com/sparktune/sparktune/tuner/output"
)

var spaces = regexp.MustCompile(`\n *`)

// wantIn looks for each part in the file's text, with its lines joined.
func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(spaces.ReplaceAllString(text, ""), part) {
			t.Errorf("want %s in\n%s", part, text)
		}
	}
}

func wantNotIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %s in\n%s", part, text)
		}
	}
}

// hourResult has a cluster, a, that ran for an hour: half at 2 workers and half at 3 with 5 secondary ones.
func hourResult(tb testing.TB, edit func(*tuner.Snapshot, *catalog.Options)) *tuner.Result {
	start := today.Time()
	s := snapshotOf("a")
	s.Lives = map[string]cost.Life{"a": {
		Spans:  []cost.Span{{Index: 1, Start: start, End: start.Add(time.Hour)}},
		Events: []cost.Event{{Time: start.Add(30 * time.Minute), Target: cost.Size{Primary: 3, Secondary: 5}}},
	}}
	perCPU, _ := sparktune.ParseMoney("0.03125")
	o := catalog.Options{Rates: []catalog.Rate{{Family: "e2", Currency: sparktune.EUR, VCPU: perCPU}}}
	if edit != nil {
		edit(s, &o)
	}
	machines, err := catalog.New(o)
	check(tb, err)
	return tune(tb, s, tuner.Options{Catalog: machines})
}

func TestCostsAreInEURAndCountSecondaryWorkers(t *testing.T) {
	for _, currency := range []sparktune.Currency{sparktune.EUR, sparktune.USD} {
		files := contents(t, written(t, hourResult(t, func(_ *tuner.Snapshot, o *catalog.Options) { o.Currency = currency })))
		wantIn(t, files["a-manually-tuned.json"],
			`"tuner_version": "2026_03_14"`, `"worker_hourly_eur": 1.0000`,
			`"real_used_avg_num_of_workers": 5.00,"real_used_min_workers": 2,"real_used_max_workers": 8,"total_cost_eur": 6.0000`,
			`{"from_ts": "2026-03-14T00:30:00Z","to_ts": "2026-03-14T01:00:00Z","workers": 8.0,"seg_seconds": 1800,"seg_cost_eur": 4.5000}`)
		wantIn(t, files["_clusters-summary.csv"], "a,UNKNOWN_DAG_ID,1,2,", ",5.00,2,8,60.00,6.0000,ZERO_TIMER,00:00")
		wantIn(t, files["_generation_summary.json"], `"generated_at": "2026-03-15T08:00:00.000120Z"`)
	}
}

func TestBoostsAndPromotionsInTheTunedFiles(t *testing.T) {
	s := snapshotOf("executor", "driver", "killed", "calm")
	s.OOMFile = "b16.csv"
	s.OOMs = []diagnostics.OOM{
		{JobID: "1", Cluster: "executor", Recipe: "r.json", Heap: true, LostTask: true},
		{JobID: "2", Cluster: "driver", Recipe: "r.json", Heap: true},
		{JobID: "3", Cluster: "retired", Heap: true, Message: `a "quoted" <message>`},
	}
	s.Exits = []diagnostics.Exit{{JobID: "4", Cluster: "killed", Code: 247}, {JobID: "5", Cluster: "killed", Code: 247}}
	files := contents(t, written(t, tune(t, s, tuner.Options{HeapBoostFactor: 2})))
	wantIn(t, files["executor-auto-scale-tuned.json"], `"boostedMemoryHeapJobCount": 1,"boostedMemoryHeapJobList": ["r.json"]`,
		`"parallelizationFactor": 5,"appliedMemoryHeapBoostFactor": 2.0,`, `"spark.executor.memory": "16g"}`, `"accumulated_max_total_memory_per_jobs_gb": 64`)
	wantIn(t, files["driver-manually-tuned.json"], `"appliedDriverHeapBoostFactor": 2.0`, `"spark.executor.memory": "8g","spark.driver.memory": "`)
	wantNotIn(t, files["driver-manually-tuned.json"], "appliedMemoryHeapBoostFactor")
	wantIn(t, files["killed-manually-tuned.json"], `"driver_memory_gb": 8,"driver_cores": 4,"driver_memory_overhead_gb": 2,"diagnostic_reason": "YARN driver evicted 2 time(s)`)
	wantNotIn(t, files["killed-manually-tuned.json"], "applied_driver_promotion", "spark.driver.memory")
	wantIn(t, files["_generation_summary.csv"], `,"YARN driver evicted 2 time(s) (exit 247). Sample jobs: 4; 5"`)
	wantIn(t, files["_not_boosted_recipes.json"], `"csv_source": "b16.csv","unresolved_count": 1`, `"a \"quoted\" <message>"`)
	if empty := "\"boostedMemoryHeapJobList\": [\n        \n      ]"; !strings.Contains(files["calm-manually-tuned.json"], empty) {
		t.Errorf("want an empty list in\n%s", files["calm-manually-tuned.json"])
	}
	wantNotIn(t, contents(t, written(t, tune(t, s, tuner.Options{HeapBoostFactor: 1})))["executor-manually-tuned.json"], "oost")
}

func TestHistoryInTheTunedFiles(t *testing.T) {
	r := resultOf(t, "a")
	c := &r.Clusters[0]
	c.History = tuner.ClusterHistory{PlannedOn: "2026_03_07", Promotion: &tuner.Promotion{From: "x", To: "y", State: tuner.Holding, Reason: "why"}}
	c.Recipes[0].History.LastSeen, c.Recipes[0].ScaleUp = "2026_02_28", &tuner.Boost{Factor: 3.375}
	files := contents(t, written(t, r))
	wantIn(t, files["a-auto-scale-tuned.json"], `"a": {"applied_driver_promotion": "x -> y","num_workers"`, `"tuner_version": "2026_03_07"`,
		`"diagnostic_reason": "why","scaledMaxExecutorsJobCount": 1,"scaledMaxExecutorsJobList": ["r.json"]`,
		`{"lastTunedDate": "2026_02_28","keptWithoutCurrentDate": true,"parallelizationFactor": 5,"appliedExecutorScaleFactor": 3.375,`)
	wantNotIn(t, files["a-manually-tuned.json"], "cale")
}

func TestTheTunedFilesCarryAllMemoryThatTheFitCounted(t *testing.T) {
	s := snapshotOf("a")
	s.Settings = []tuner.RecipeSettings{{Cluster: "a", Recipe: "r.json", MaxExecutors: 1,
		Executor: catalog.Executor{Cores: 8, Heap: 9000, Overhead: 4096, OffHeap: 2048, Python: 1024}}}
	files := contents(t, written(t, tune(t, s, tuner.Options{})))
	for _, name := range []string{"a-manually-tuned.json", "a-auto-scale-tuned.json"} {
		wantIn(t, files[name], `"spark.executor.memory": "9000m"`, `"spark.executor.memoryOverhead": "4g"`, `"spark.executor.pyspark.memory": "1g"`,
			`"spark.memory.offHeap.enabled": "true","spark.memory.offHeap.size": "2g"`, `"total_executor_maximum_allocated_memory_gb": 9`)
		// Dataproc's default of 2 instances is above the maximum, which Spark refuses.
		if n := strings.Count(files[name], `"spark.executor.instances": "1"`); n != 1 {
			t.Errorf("%s sets the instances %d times", name, n)
		}
	}
}

func TestPolicyNames(t *testing.T) {
	for workers, want := range map[int]string{
		4: "small-workload-autoscaling", 5: "medium-workload-autoscaling", 8: "large-workload-autoscaling", 10: "extra-large-workload-autoscaling", 11: "sparktune-a",
	} {
		r := resultOf(t, "a")
		c := &r.Clusters[0]
		c.Secondary, c.Policy.Max = c.Workers, cost.Size{Primary: 2, Secondary: 12}
		c.Secondary.Count = workers - 2
		files := contents(t, written(t, r))
		wantIn(t, files["a-manually-tuned.json"], `"autoscaling_policy": "`+want+`"`)
		wantIn(t, files["_generation_summary.json"], `"max_workers_from_policy": 14`)
	}
}

func TestAQuotaThatThereIsNotIsNull(t *testing.T) {
	r := tune(t, snapshotOf("a"), tuner.Options{Limits: strategy.Limits{Quotas: strategy.Quotas{Accounting: strategy.NoQuotas}}})
	wantIn(t, contents(t, written(t, r))["_generation_summary.json"], `"c3": {"used_cores": 0,"quota_cores": null,"pct_used": null}`)
}

func TestClusterNamesStayTextAndInside(t *testing.T) {
	long := strings.Repeat("x", 300)
	names := []string{"../up", "/root", `a\b`, "a/b", "a_b", "..", ".", "etl", "ETL", "Etl", "Solo", "con", "con.x", "NUL.", "a:b", "=1+1", "-rf", `q"uo,te`,
		"line\nbreak", "é", "e\u0301", "a ", long + "1", long + "2", "_plan", ".sparktune-commit"}
	r := resultOf(t, names...)
	dir := written(t, r)
	portable := regexp.MustCompile(`^out/[A-Za-z0-9_][A-Za-z0-9._~-]{0,240}$`)
	files, folded := contents(t, filepath.Dir(dir)), map[string]bool{}
	var found []string
	for name, text := range files {
		if folded[strings.ToLower(name)] = true; !portable.MatchString(name) || strings.HasPrefix(name, "out/con.") || strings.HasPrefix(name, "out/NUL.") {
			t.Errorf("the file name %q is not safe everywhere", name)
		}
		if strings.HasSuffix(name, "-manually-tuned.json") {
			var file struct{ ClusterConf map[string]json.RawMessage }
			check(t, json.Unmarshal([]byte(text), &file))
			found = slices.AppendSeq(found, maps.Keys(file.ClusterConf))
		}
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(found))); diff != "" || len(folded) != len(files) {
		t.Errorf("%d of %d files differ in more than case; clusters:\n%s", len(folded), len(files), diff)
	}
	for _, plain := range []string{"etl", "Solo", "con", "a_b"} {
		if files["out/"+plain+"-auto-scale-tuned.json"] == "" {
			t.Errorf("%s does not keep its file name", plain)
		}
	}
	wantIn(t, files["out/_clusters-summary.csv"], `'=1+1,`, `"q""uo,te",`)

	check(t, output.Write(t.Context(), dir, resultOf(t, "a"), output.Options{}))
	if diff := cmp.Diff(contents(t, written(t, resultOf(t, "a"))), contents(t, dir)); diff != "" {
		t.Errorf("the next result left some behind:\n%s", diff)
	}
}

// Fault I11: the files of a renamed cluster go.
func TestWriteReplacesOnlyWhatATunerWrote(t *testing.T) {
	dir := t.TempDir()
	others := map[string]string{"notes.txt": "mine", "a.json": "mine", "_diff_summary.txt": "another command's", "deploy.sh": "another set's"}
	for _, name := range []string{"notes.txt", "a.json", "_diff_summary.txt"} {
		put(t, dir, name, others[name])
	}
	put(t, dir, "scala-manually-tuned.json", "{}")
	put(t, dir, "_not_boosted_recipes.json", "{}")
	check(t, output.WriteFiles(t.Context(), dir, []sparktune.File{{Name: "deploy.sh", Data: []byte(others["deploy.sh"])}}, output.FilesOptions{Set: "gcloud"}))
	extra := []sparktune.File{{Name: "_trend_summary.csv", Data: []byte("x")}, {Name: "more/comparison.md", Data: []byte("x")}}
	check(t, output.Write(t.Context(), dir, resultOf(t, "old"), output.Options{Extra: extra}))

	check(t, output.Write(t.Context(), dir, resultOf(t, "old"), output.Options{KeepExtra: true}))
	if files := contents(t, dir); files[extra[0].Name] != "x" || files[extra[1].Name] != "x" {
		t.Errorf("KeepExtra left only %v", slices.Sorted(maps.Keys(files)))
	}

	check(t, output.Write(t.Context(), dir, resultOf(t, "new"), output.Options{}))
	got, want := contents(t, dir), contents(t, written(t, resultOf(t, "new")))
	if len(want) != 12 {
		t.Errorf("one cluster has the files %v", slices.Sorted(maps.Keys(want)))
	}
	maps.Copy(want, others)
	delete(got, ".sparktune-files.json")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestWriteFiles(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, "page.html", "mine")
	page := []sparktune.File{{Name: "page.html", Data: []byte("new"), Executable: true}}
	if err := output.WriteFiles(t.Context(), dir, page, output.FilesOptions{Set: "pages"}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a set replaced someone's file: %v", err)
	}
	check(t, output.WriteFiles(t.Context(), dir, page, output.FilesOptions{}))
	check(t, output.WriteFiles(t.Context(), dir, []sparktune.File{{Name: "other.html"}}, output.FilesOptions{}))
	if diff := cmp.Diff(map[string]string{"page.html": "new", "other.html": ""}, contents(t, dir)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(filepath.Join(dir, "page.html")); err != nil || info.Mode()&0o100 == 0 && runtime.GOOS != "windows" {
		t.Errorf("the file is not executable: %v", err)
	}
}

func TestNothingIsWrittenOfAResultThatCannotBeReadBack(t *testing.T) {
	r, dir := resultOf(t, "a"), filepath.Join(t.TempDir(), "out")
	r.Clusters[0].Workload.Recipes = nil
	refused(t, output.Write(t.Context(), dir, r, output.Options{}))
	refused(t, output.Write(t.Context(), dir, nil, output.Options{}))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder was made: %v", err)
	}
}

func TestBytesDoNotDependOnTheCores(t *testing.T) {
	r := tune(t, mockSnapshot(t, mock.Options{Scenario: mock.Failing, Clusters: 70, Recipes: 2, Events: 3}), tuner.Options{})
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	want := contents(t, written(t, r))
	runtime.GOMAXPROCS(8)
	if diff := cmp.Diff(want, contents(t, written(t, r))); diff != "" {
		t.Error(diff)
	}
	for name, text := range want {
		if strings.HasSuffix(name, ".json") && !json.Valid([]byte(text)) {
			t.Errorf("%s is not JSON", name)
		}
	}
}
