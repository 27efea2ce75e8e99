package tuner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

const gib = sparktune.GiB

func hour(n float64) time.Time {
	return time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC).Add(time.Duration(n * float64(time.Hour)))
}

func money(text string) sparktune.Money {
	m, _ := sparktune.ParseMoney(text)
	return m
}

func row(cluster, recipe string, avg, p95 float64, concurrency int) tuner.RecipeMetrics {
	return tuner.RecipeMetrics{Cluster: cluster, Recipe: recipe, Concurrency: concurrency,
		Metrics: strategy.Metrics{AvgExecutors: avg, P95Executors: p95, AvgDurationMS: 1000, P95DurationMS: 1000, Runs: 10}}
}

// snapshot has the rows, or else one small recipe r.json on cluster a.
func snapshot(rows ...tuner.RecipeMetrics) *tuner.Snapshot {
	if len(rows) == 0 {
		rows = append(rows, row("a", "r.json", 2, 4, 1))
	}
	return &tuner.Snapshot{Date: "2026_03_14", Metrics: rows, Lives: map[string]cost.Life{}}
}

// oneHour is a life of an hour, at the size given if any.
func oneHour(from float64, size ...cost.Size) cost.Life {
	life := cost.Life{Spans: []cost.Span{{Index: 1, Start: hour(from), End: hour(from + 1)}}}
	for _, s := range size {
		life.Events = append(life.Events, cost.Event{Time: hour(from), Current: s, HasCurrent: true, Target: s})
	}
	return life
}

func oom(cluster, recipe string, executor bool) diagnostics.OOM {
	return diagnostics.OOM{Cluster: cluster, Recipe: recipe, JobID: "job-" + recipe, Heap: true, LostTask: executor}
}

func setup(cluster, master, worker string, workers int) tuner.Setup {
	return tuner.Setup{Cluster: cluster, Shape: cost.Shape{
		Master: cost.Group{Machine: catalog.Machine{Name: master}, Count: 1}, Workers: cost.Group{Machine: catalog.Machine{Name: worker}, Count: workers},
	}}
}

// twoMachines has round prices: its e2-highcpu-32 costs 1.344 EUR an hour with the Scala tuner's 64 GB, and e2-standard-32 1.6128.
func twoMachines() tuner.Options {
	machines, _ := catalog.New(catalog.Options{
		Machines: []catalog.Machine{{Name: "e2-standard-32", Family: "e2", VCPUs: 32, Memory: 128 * gib}, {Name: "e2-highcpu-32", Family: "e2", VCPUs: 32, Memory: 64 * gib}},
		Rates:    []catalog.Rate{{Family: "e2", Currency: sparktune.EUR, VCPU: money("0.0336"), GB: money("0.0042")}},
	})
	return tuner.Options{Catalog: machines}
}

func tune(t *testing.T, s *tuner.Snapshot, o tuner.Options) *tuner.Result {
	t.Helper()
	r, err := tuner.Tune(t.Context(), s, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// want compares the values, printed with spaces between them, with the text.
func want(t *testing.T, text string, values ...any) {
	t.Helper()
	if got := strings.TrimSpace(fmt.Sprintln(values...)); got != text {
		t.Errorf("got %s, want %s", got, text)
	}
}

func problems(r *tuner.Result, code sparktune.Code) sparktune.Problems {
	return slices.DeleteFunc(slices.Clone(r.Problems), func(p sparktune.Problem) bool { return p.Code != code })
}

func wantWords(t *testing.T, value any, words ...string) {
	t.Helper()
	for _, word := range words {
		if text := fmt.Sprint(value); !strings.Contains(text, word) {
			t.Errorf("%q is not in %s", word, text)
		}
	}
}

func estimate(c tuner.Cluster) string {
	return c.Estimate.EUR.Cost(c.Estimate.Timeline.Use(), 4).Fixed(4)
}
