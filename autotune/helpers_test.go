package autotune_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

func week(n int) tuner.Date { return tuner.DateOf(tuner.Date("2026_01_05").Time().AddDate(0, 0, 7*n)) }

// row is a recipe of ten runs of a second, alone on its cluster.
func row(cluster, recipe string, p95 float64) tuner.RecipeMetrics {
	return tuner.RecipeMetrics{Cluster: cluster, Recipe: recipe, Concurrency: 1,
		Metrics: strategy.Metrics{AvgExecutors: p95 / 2, P95Executors: p95, AvgDurationMS: 1000, P95DurationMS: 1000, Runs: 10}}
}

func slowed(m tuner.RecipeMetrics, factor float64) tuner.RecipeMetrics {
	m.AvgDurationMS, m.P95DurationMS = m.AvgDurationMS*factor, m.P95DurationMS*factor
	return m
}

// A history is a fleet that evolves week by week.
type history struct {
	*testing.T
	options autotune.Options
	weeks   int
	last    *tuner.Result
	step    *autotune.Evolution
}

func newHistory(t *testing.T, o autotune.Options) *history {
	t.Helper()
	if o.Tuner.Catalog == nil {
		var err error
		if o.Tuner.Catalog, err = catalog.New(catalog.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	return &history{T: t, options: o}
}

func (h *history) snapshot(rows ...tuner.RecipeMetrics) *tuner.Snapshot {
	return &tuner.Snapshot{Date: week(h.weeks), Metrics: rows}
}

// oom is a new failure of this week.
func (h *history) oom(cluster, recipe string, executor bool) diagnostics.OOM {
	return diagnostics.OOM{Time: week(h.weeks).Time(), JobID: fmt.Sprint(recipe, "-", h.weeks), Cluster: cluster, Recipe: recipe, Heap: true, LostTask: executor}
}

func (h *history) kill(cluster string) diagnostics.Exit {
	return diagnostics.Exit{Time: week(h.weeks).Time(), JobID: fmt.Sprint("job-", h.weeks), Cluster: cluster, Code: 247}
}

// plan tunes the first week and evolves each later one, and checks the fit.
func (h *history) plan(s *tuner.Snapshot) *tuner.Result {
	h.Helper()
	var err error
	if s.Date = week(h.weeks); h.last == nil {
		h.last, err = tuner.Tune(h.Context(), s, h.options.Tuner)
	} else if h.step, err = autotune.Evolve(h.Context(), autotune.Input{Reference: h.last, Current: s}, h.options); err == nil {
		h.last = h.step.Result
	}
	if err != nil {
		h.Fatalf("week %d: %v", h.weeks, err)
	}
	h.weeks++
	h.checkFit(s)
	return h.last
}

// next is plan with the state stored and read in between.
func (h *history) next(rows ...tuner.RecipeMetrics) *tuner.Result {
	h.Helper()
	return h.store(h.snapshot(rows...))
}

func (h *history) nextWith(ooms []diagnostics.OOM, exits []diagnostics.Exit, rows ...tuner.RecipeMetrics) *tuner.Result {
	h.Helper()
	return h.store(&tuner.Snapshot{Metrics: rows, OOMs: ooms, Exits: exits})
}

func (h *history) failing(executor bool, rows ...tuner.RecipeMetrics) *tuner.Result {
	h.Helper()
	return h.nextWith([]diagnostics.OOM{h.oom(rows[0].Cluster, rows[0].Recipe, executor)}, nil, rows...)
}

func (h *history) store(s *tuner.Snapshot) *tuner.Result {
	h.Helper()
	text := encoded(h, h.plan(s))
	h.last = &tuner.Result{}
	if err := json.Unmarshal([]byte(text), h.last); err != nil {
		h.Fatal(err)
	}
	return h.last
}

func encoded(tb testing.TB, r *tuner.Result) string {
	tb.Helper()
	text, err := json.Marshal(r)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// checkFit works the first guarantee out anew, from the telemetry, the cores that it counts and the settings alone.
func (h *history) checkFit(s *tuner.Snapshot) {
	h.Helper()
	jobs, peaks := map[string]int{}, map[[2]string]float64{}
	for _, m := range s.Metrics {
		jobs[m.Cluster], peaks[[2]string{m.Cluster, m.Recipe}] = max(jobs[m.Cluster], m.Concurrency), m.P95Executors
	}
	for _, c := range h.last.Clusters {
		if c.Master.ConcurrentJobs() < jobs[c.Name] || !c.Policy.Holds(c.Size()) {
			h.Fatalf("%s: %s: its master or policy does not fit", s.Date, c.Name)
		}
		for i, r := range c.Recipes {
			counted := cmp.Or(c.Workload.Recipes[i].Current.Cores, r.Executor.Cores)
			capacity := c.Size().Total() * c.Workers.Node().Holds(r.Executor)
			need := int(math.Ceil(peaks[[2]string{c.Name, r.Name}]*float64(jobs[c.Name]*counted)/float64(r.Executor.Cores) - 1e-9))
			if r.Min < 1 || r.Min > r.Initial || r.Initial > r.Max || max(r.Max, r.Instances, need) > capacity || catalog.MasterReserve+r.DriverHeap > c.Master.Memory {
				h.Fatalf("%s: %s/%s: %+v for a need of %d on a capacity of %d", s.Date, c.Name, r.Name, r.RecipePlan, need, capacity)
			}
		}
	}
}

func (h *history) cluster(name string) *tuner.Cluster {
	h.Helper()
	c, ok := h.last.Cluster(name)
	if !ok {
		h.Fatalf("%s has no cluster %s: %v", h.last.Date, name, h.last.Problems)
	}
	return c
}

func (h *history) recipe(cluster, name string) *tuner.Recipe {
	h.Helper()
	r := recipeIn(h.cluster(cluster), name)
	if r == nil {
		h.Fatalf("%s: %s has no recipe %s", h.last.Date, cluster, name)
	}
	return r
}

func recipeIn(c *tuner.Cluster, name string) *tuner.Recipe {
	if c != nil {
		if i := slices.IndexFunc(c.Recipes, func(r tuner.Recipe) bool { return r.Name == name }); i >= 0 {
			return &c.Recipes[i]
		}
	}
	return nil
}

func (h *history) wantAction(cluster string, action tuner.Action, why sparktune.Code) {
	h.Helper()
	if c := h.cluster(cluster); c.History.Action != action || !hasReason(c, why) {
		h.Fatalf("%s: %s: action %s, want %s for the reason %s: %+v", h.last.Date, cluster, c.History.Action, action, why, c.Why)
	}
}

func (h *history) wantVerdict(kind tuner.ChangeKind, helped bool) {
	h.Helper()
	if !slices.ContainsFunc(h.last.History.Verdicts, func(v tuner.Verdict) bool { return v.Kind == kind && v.Helped == helped }) {
		h.Fatalf("%s: no verdict that the %s helped=%v: %+v", h.last.Date, kind, helped, h.last.History.Verdicts)
	}
}

func hasReason(c *tuner.Cluster, code sparktune.Code) bool {
	return slices.ContainsFunc(c.Why, func(r strategy.Reason) bool { return r.Code == code })
}

func hasProblem(r *tuner.Result, code sparktune.Code) bool {
	return slices.ContainsFunc(r.Problems, func(p sparktune.Problem) bool { return p.Code == code })
}

// changed returns the clusters whose settings differ from the reference's, by the stored fields and not by Compare.
func (h *history) changed() (names []string) {
	for _, c := range h.last.Clusters {
		before, ok := h.step.Reference.Cluster(c.Name)
		same := ok && before.Shape == c.Shape && before.Policy == c.Policy && slices.EqualFunc(before.Recipes, c.Recipes, func(a, b tuner.Recipe) bool {
			return a.Name == b.Name && a.Counts == b.Counts && a.Executor == b.Executor && a.DriverHeap == b.DriverHeap
		})
		if !same {
			names = append(names, c.Name)
		}
	}
	return names
}

func withStrategy(tb testing.TB, name string) autotune.Options {
	tb.Helper()
	s, err := tuner.Strategies().Lookup(name)
	if err != nil {
		tb.Fatal(err)
	}
	return autotune.Options{Tuner: tuner.Options{Strategy: s}}
}
