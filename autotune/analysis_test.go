package autotune_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/tuner"
	"gonum.org/v1/gonum/stat"
)

func analysed(t *testing.T, before, after []tuner.RecipeMetrics) *autotune.Analysis {
	t.Helper()
	h := newHistory(t, autotune.Options{})
	h.next(before...)
	h.next(after...)
	return h.step.Analysis
}

func TestTrendLabels(t *testing.T) {
	base := row("a", "r", 4)
	capped := func(m tuner.RecipeMetrics, share float64) tuner.RecipeMetrics {
		m.CapFraction = &share
		return m
	}
	for _, test := range []struct {
		before, after tuner.RecipeMetrics
		want          autotune.Trend
		reason        string
	}{
		{base, slowed(base, 1.099), autotune.Stable, "Performance stable (confidence=1.0). Keeping reference config."},
		{base, slowed(base, 0.951), autotune.Stable, ""},
		{base, slowed(base, 0.94), autotune.Improved, ""},
		{base, slowed(base, 1.5), autotune.Degraded, "Performance degraded: p95_job_duration_ms changed 50.0%. Re-planning with current metrics."},
		{base, capped(slowed(base, 0.5), 0.2), autotune.Degraded, "Performance degraded: fraction_reaching_cap changed 100.0%. Re-planning with current metrics."},
		{capped(base, 0.5), capped(base, 0.57), autotune.Stable, ""},
		// The larger change is named, whatever its sign.
		{capped(base, 0.5), slowed(base, 1.5), autotune.Degraded, "Performance degraded: fraction_reaching_cap changed -100.0%. Re-planning with current metrics."},
	} {
		got := analysed(t, []tuner.RecipeMetrics{test.before}, []tuner.RecipeMetrics{test.after}).Clusters[0].Recipes[0]
		if got.Trend != test.want || test.reason != "" && got.Reason != test.reason {
			t.Errorf("%v to %v: %s, %q", got.Reference, got.Current, got.Trend, got.Reason)
		}
	}
}

func TestStatisticsAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 9))
	truth := randomFleet(random, 12)
	a := analysed(t, noisy(random, truth[3:], false), noisy(random, truth[:len(truth)-2], false))
	if len(a.Delta.Members) != len(truth)-5 || len(a.Snapshot.Members) != len(truth)-2 || a.Counts[autotune.New] != 3 || a.Counts[autotune.Dropped] != 2 {
		t.Fatalf("%d paired and %d current of %d: %v", len(a.Delta.Members), len(a.Snapshot.Members), len(truth), a.Counts)
	}
	views := []autotune.View{a.Delta, a.Snapshot}
	for _, c := range a.Clusters {
		if c.Delta != nil {
			views = append(views, *c.Delta)
		}
	}
	for _, v := range views {
		var columns [len(autotune.Values{})][]float64
		for _, member := range v.Members {
			for m, value := range member.Values {
				columns[m] = append(columns[m], value)
			}
		}
		n, outliers := float64(len(v.Members)), 0
		for _, c := range v.Correlations {
			x, y := columns[c.A], columns[c.B]
			pearson := stat.Correlation(x, y, nil)
			if math.IsNaN(pearson) {
				pearson = 0
			}
			if want := []float64{pearson, stat.Covariance(x, y, nil) * (n - 1) / n}; !cmp.Equal(want, []float64{c.Pearson, c.Covariance}, cmpopts.EquateApprox(1e-9, 1e-9)) {
				t.Errorf("%+v, want %v", c, want)
			}
		}
		for _, column := range columns {
			mean, sd := stat.PopMeanStdDev(column, nil)
			outliers += len(slices.DeleteFunc(column, func(x float64) bool { return sd == 0 || math.Abs(x-mean) < (2-1e-9)*sd }))
		}
		if len(v.Correlations) != 4 || len(v.Divergences) != outliers {
			t.Errorf("%d correlations and %d divergences, want 4 and %d", len(v.Correlations), len(v.Divergences), outliers)
		}
	}
}

func TestEqualValuesDoNotVaryAndOneInFiveIsAnOutlier(t *testing.T) {
	var before []tuner.RecipeMetrics
	for i := range 5 {
		before = append(before, row("a", fmt.Sprint(i), 0.7))
	}
	after := append(slices.Clone(before[1:]), slowed(before[0], 1.0137))
	a := analysed(t, before, after)
	if len(a.Clusters[0].Delta.Divergences) != 2 || a.Snapshot.Correlations[0].Pearson != 0 {
		t.Errorf("%+v, %+v", a.Clusters[0].Delta.Divergences, a.Snapshot.Correlations)
	}
}

func TestCompare(t *testing.T) {
	h := newHistory(t, autotune.Options{DropAbsent: true})
	before := h.next(row("boosted", "r", 2), row("gone", "r", 4), row("same", "r", 4))
	after := h.failing(true, row("boosted", "r", 2), row("new", "r", 40), row("same", "r", 4))
	d, err := autotune.Compare(t.Context(), before, after, autotune.DiffOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var statuses []autotune.Status
	var sum sparktune.Money
	for _, c := range d.Clusters {
		if statuses, sum = append(statuses, c.Status), sum.Add(*c.Hourly.Difference); len(c.Why) == 0 {
			t.Errorf("%s differs without a reason", c.Name)
		}
	}
	heap := d.Clusters[0].Changes[0]
	if !slices.Equal(statuses, []autotune.Status{autotune.Changed, autotune.Removed, autotune.Added}) || d.Unchanged != 1 || heap.Before != "8g" || heap.After != "12g" {
		t.Errorf("%v, %d unchanged, %+v", statuses, d.Unchanged, heap)
	}
	if want := after.Hourly.Total.Sub(before.Hourly.Total); !sum.Equal(want) || !d.Hourly.Difference.Equal(want) {
		t.Errorf("the clusters add up to %s and the fleet has %s, want %s", sum, d.Hourly.Difference, want)
	}

	h.options.Tuner.Catalog, _ = catalog.New(catalog.Options{Currency: sparktune.USD})
	d, err = autotune.Compare(t.Context(), after, h.next(row("boosted", "r", 2), row("new", "r", 40), row("same", "r", 4)), autotune.DiffOptions{})
	if err != nil || d.Hourly.Difference != nil || len(d.Clusters) > 0 || !d.Problems.Has(sparktune.Warning) {
		t.Errorf("euros were taken from dollars: %+v, %v", d, err)
	}
}

// storedStates returns two results with every kind of boost, and a check that wants an error or a result, never a panic, from any text.
func storedStates(tb testing.TB) (states []string, evolve func(*testing.T, string)) {
	machines, _ := catalog.New(catalog.Options{})
	o := autotune.Options{QuietDates: 1, ScaleZ: new(0.0), DivergenceZ: new(0.0), Tuner: tuner.Options{Catalog: machines}}
	date := func(n int) *tuner.Snapshot {
		return &tuner.Snapshot{
			Date: week(n), Metrics: []tuner.RecipeMetrics{slowed(row("a", "r", 4), float64(1+n*n)), row("a", fmt.Sprint(n/2), 2)},
			OOMs:  []diagnostics.OOM{{JobID: fmt.Sprint(n), Cluster: "a", Recipe: "r", Heap: true, LostTask: n%2 == 0}},
			Exits: []diagnostics.Exit{{JobID: fmt.Sprint(n), Cluster: "a", Code: 247}},
		}
	}
	e, err := autotune.Evolve(tb.Context(), autotune.Input{ReferenceSnapshot: date(1), Current: date(2)}, o)
	if err != nil {
		tb.Fatal(err)
	}
	for _, r := range []*tuner.Result{e.Reference, e.Result} {
		r.Problems, r.Quotas, r.Clusters[0].Why = nil, nil, nil
		states = append(states, encoded(tb, r))
	}
	return states, func(t *testing.T, stored string) {
		var reference tuner.Result
		if json.Unmarshal([]byte(stored), &reference) != nil {
			return
		}
		if e, err := autotune.Evolve(t.Context(), autotune.Input{Reference: &reference, Current: date(3)}, o); err == nil {
			encoded(t, e.Result)
		}
	}
}

func FuzzReference(f *testing.F) {
	states, evolve := storedStates(f)
	for _, state := range states {
		f.Add(state)
	}
	f.Fuzz(evolve)
}

func TestEveryStoredNumberMayBeWrong(t *testing.T) {
	states, evolve := storedStates(t)
	for _, state := range states {
		for _, at := range regexp.MustCompile(`":[0-9.]+`).FindAllStringIndex(state, -1) {
			for _, wrong := range []string{"0", "-1", "9223372036854775807", "1e308"} {
				evolve(t, state[:at[0]]+`":`+wrong+state[at[1]:])
			}
		}
	}
}

func TestMetricsReadBackFromTheirNames(t *testing.T) {
	for want := autotune.AvgExecutors; want <= autotune.Runs; want++ {
		var got autotune.Metric
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Errorf("%s reads back as %s, %v", want, got, err)
		}
	}
	if new(autotune.Metric).UnmarshalText([]byte("colour")) == nil {
		t.Error("an unknown metric is accepted")
	}
}
