package report

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// evolutionOf has the clusters, each with the recipes, of which the first runs out of heap on the second date.
func evolutionOf(clusters []string, recipes ...string) *autotune.Evolution {
	first, second := &tuner.Snapshot{Date: "2026_03_02"}, &tuner.Snapshot{Date: "2026_03_09"}
	for _, cluster := range clusters {
		for _, recipe := range recipes {
			first.Metrics = append(first.Metrics, tuner.RecipeMetrics{Cluster: cluster, Recipe: recipe, Metrics: strategy.Metrics{AvgExecutors: 2, P95Executors: 4, Runs: 7}})
		}
		second.OOMs = append(second.OOMs, diagnostics.OOM{JobID: "job", Cluster: cluster, Recipe: recipes[0], Heap: true, LostTask: true})
	}
	second.Metrics = first.Metrics
	e, err := autotune.Evolve(context.Background(), autotune.Input{ReferenceSnapshot: first, Current: second}, autotune.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return e
}

func ExampleFiles() {
	files, err := Files(context.Background(), evolutionOf([]string{"nightly"}, "orders.json"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s", files[1].Name, files[1].Data)
	// Output:
	// _trend_summary.csv
	// cluster,recipe,trend,confidence,action,reason,p95_duration_ref,p95_duration_cur,p95_duration_pct_change
	// nightly,orders.json,stable,0.7000,keep_as_is,Performance stable (confidence=0.7). Keeping reference config.,0,0,0
}

func TestFiguresRoundAsDecimals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		x := math.Round(random.NormFloat64()*math.Pow10(random.IntN(12))) / math.Pow10(random.IntN(9))
		want := exact.Fixed(x, 4)
		if x == math.Trunc(x) {
			want = exact.Fixed(x, 0)
		}
		if got := figure(x); got != want {
			t.Fatalf("%v is spelled %s, want %s", x, got, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "=a|b`<img src=x>\"\\,\n# @all\x1b"
	files, err := Files(t.Context(), evolutionOf([]string{name}, name, "b", "c", "d", "e"))
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		switch text := string(f.Data); {
		case strings.HasSuffix(f.Name, ".json"):
			if !json.Valid(f.Data) || !strings.Contains(text, compact(name)) {
				t.Errorf("%s is not valid, or lacks the name", f.Name)
			}
		case strings.HasSuffix(f.Name, ".csv"):
			if rows, err := csv.NewReader(bytes.NewReader(f.Data)).ReadAll(); err != nil || f.Name == "_trend_summary.csv" && rows[1][0] != "'"+name {
				t.Errorf("%s: %q, %v", f.Name, rows, err)
			}
		case strings.Contains(text, "\n# @all") || strings.Contains(text, "\x1b"):
			t.Errorf("%s has raw control characters", f.Name)
		case f.Name == "_changes.md" && !strings.Contains(text, "| `` =a\\|b`<img src=x>"):
			t.Errorf("the name is not one code span:\n%s", text)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	var clusters []string
	for i := range 400 {
		clusters = append(clusters, fmt.Sprint("cluster-", i))
	}
	text, err := changesMarkdown(t.Context(), evolutionOf(clusters, "orders.json"))
	if err != nil || len(text) > 65_536 || !bytes.Contains(text, []byte("clusters, with smaller changes")) {
		t.Errorf("%d bytes, %v", len(text), err)
	}
}

func folderOf(texts map[string]string) sparktune.Source {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return sparktune.Source{Name: "folder", FS: files}
}

func tunedText(workers int, heap, version string) string {
	return fmt.Sprintf(`{"clusterConf":{"a":{"num_workers":%d,"tuner_version":%q}},"recipeSparkConf":{"r":{"sparkOptsMap":{"spark.executor.memory":%q}}}}`, workers, version, heap)
}

func TestDiffFiles(t *testing.T) {
	a := folderOf(map[string]string{
		"_clusters-summary.csv": "cluster_name,num_of_workers,dag_id\na,2,x\ngone,2,x\n", "_generation_summary.csv": "cluster_name\na\n",
		"_generation_summary.json": `{"generated_at": "2026-01-01T00:00:00Z"}`, "sub/folder.json": "",
		"a-manually-tuned.json": tunedText(2, "8g", "1"), "b-manually-tuned.json": tunedText(2, "8g", "1"),
	})
	b := folderOf(map[string]string{
		"_clusters-summary.csv":    "\ufeffCluster_Name;num_of_workers;dag_id\r\nnew;2;x\r\na;3;y,z\r\n",
		"_generation_summary.json": `{"generated_at": "2027-02-02T01:01:01.123Z"}`, ".hidden": "", "z.txt": "",
		"a-manually-tuned.json": tunedText(3, "12g", "1"), "b-manually-tuned.json": tunedText(2, "8g", "2"),
	})
	files, err := DiffFiles(t.Context(), &autotune.Diff{}, a, b)
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"_diff_file_inventory.csv": "file,presence,equal\n_generation_summary.csv,only_in_A,\nz.txt,only_in_B,\n_generation_summary.json,in_both,true\n" +
			"_clusters-summary.csv,in_both,false\na-manually-tuned.json,in_both,false\nb-manually-tuned.json,in_both,false\n",
		"_diff_clusters_summary.csv":   "key,category,column,value_A,value_B\ngone,only_in_A,,,\nnew,only_in_B,,,\na,field_diff,dag_id,x,\"y,z\"\na,field_diff,num_of_workers,2,3\n",
		"_diff_generation_summary.csv": "key,category,column,value_A,value_B\n",
		"_diff_json_content.csv": "file,field,value_A,value_B\na-manually-tuned.json,num_workers,2,3\na-manually-tuned.json,r/spark.executor.memory,8g,12g\n" +
			"b-manually-tuned.json,content_other,differs,differs\n",
	}
	for _, f := range files {
		if text, listed := want[f.Name]; listed && string(f.Data) != text {
			t.Errorf("%s:\n%s\nwant:\n%s", f.Name, f.Data, text)
		}
		delete(want, f.Name)
	}
	if len(want) > 0 {
		t.Errorf("missing: %v", want)
	}
}

const analysisHead = `{"metadata":{"current_date":"2026_03_09","total_recipes":3},"other":[1],"trends_summary":{"stable":3},"cut`

func TestIndexLeavesOutWhatItCannotRead(t *testing.T) {
	outputs := folderOf(map[string]string{
		"2026_03_02/_plan.json": "", "2026_03_09/" + analysisFile: analysisHead, "2026_03_16/" + analysisFile: "{}", "copy/" + analysisFile: analysisHead,
	})
	file, problems, err := Index(t.Context(), outputs.FS, time.Time{})
	var index struct{ Entries []indexEntry }
	if err != nil || json.Unmarshal(file.Data, &index) != nil || len(index.Entries) != 1 || index.Entries[0].Trends.Stable != 3 || len(problems) != 1 {
		t.Errorf("%s, %v, %v", file.Data, problems, err)
	}
	if _, _, err := Index(t.Context(), os.DirFS("no such folder"), time.Time{}); err == nil {
		t.Error("a missing folder has an index")
	}
}

// FuzzFolders gives the text to each reader of an output folder's files.
func FuzzFolders(f *testing.F) {
	for _, seed := range []string{analysisHead, tunedText(2, "8g", "1"), "cluster_name,num_of_workers\na,\"2\"\nb\n"} {
		f.Add(seed)
	}
	other := folderOf(map[string]string{"_clusters-summary.csv": "cluster_name,num_of_workers\na,3\n", "a-manually-tuned.json": tunedText(3, "9g", "1")})
	f.Fuzz(func(t *testing.T, text string) {
		source := folderOf(map[string]string{"2026_03_09/" + analysisFile: text, "_clusters-summary.csv": text, "a-manually-tuned.json": text})
		if file, _, err := Index(t.Context(), source.FS, time.Time{}); err != nil || !json.Valid(file.Data) {
			t.Fatalf("index: %s, %v", file.Data, err)
		}
		if _, err := DiffFiles(t.Context(), &autotune.Diff{}, source, other); err != nil && !strings.Contains(err.Error(), "_clusters-summary.csv") {
			t.Fatal(err)
		}
		same := folder{fsys: source.FS}
		if rows, err := compareSummaries(t.Context(), same, same, "_clusters-summary.csv"); err == nil && len(rows) > 0 {
			t.Fatalf("it differs from itself: %v", rows)
		}
	})
}
