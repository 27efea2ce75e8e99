package report

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/internal/parallel"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/csvcodec"
)

const analysisFile = "_auto_tuner_analysis.json"

// Files returns the Scala tuner's six files on an evolution, and _changes.md, which says for a pull request
// what changed and how earlier changes fared. Pass them to output.Write as extra files.
func Files(ctx context.Context, e *autotune.Evolution) ([]sparktune.File, error) {
	a := e.Analysis
	renderers := []struct {
		name   string
		render func() ([]byte, error)
	}{
		{analysisFile, func() ([]byte, error) { return analysisJSON(e), nil }},
		{"_trend_summary.csv", func() ([]byte, error) { return table(trendRows(a), true) }},
		{"_correlations.csv", func() ([]byte, error) { return table(correlationRows(a.Delta), true) }},
		{"_divergences.csv", func() ([]byte, error) { return table(divergenceRows(a.Delta), true) }},
		{"_generation_summary_auto_tuner.json", func() ([]byte, error) { return summaryJSON(e), nil }},
		{"_generation_summary_auto_tuner.txt", func() ([]byte, error) { return summaryText(e), nil }},
		{"_changes.md", func() ([]byte, error) { return changesMarkdown(ctx, e) }},
	}
	files := make([]sparktune.File, len(renderers))
	err := parallel.Each(ctx, len(files), func(i int) (err error) {
		files[i].Name = renderers[i].name
		files[i].Data, err = renderers[i].render()
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

func table[T any](rows []T, noFinalNewline bool) ([]byte, error) {
	var text bytes.Buffer
	err := csvcodec.Write(&text, slices.Values(rows), csvcodec.WriteOptions{NoFinalNewline: noFinalNewline})
	return text.Bytes(), err
}

func clock(r *tuner.Result) string { return r.GeneratedAt.UTC().Format(time.RFC3339Nano) }

// trendCounts are the five counts of recipes that several files hold.
type trendCounts struct {
	Improved int `json:"improved"`
	Degraded int `json:"degraded"`
	Stable   int `json:"stable"`
	New      int `json:"new_entries"`
	Dropped  int `json:"dropped_entries"`
}

func countTrends(a *autotune.Analysis) trendCounts {
	n := a.Counts
	return trendCounts{n[autotune.Improved], n[autotune.Degraded], n[autotune.Stable], n[autotune.New], n[autotune.Dropped]}
}

func (c trendCounts) total() int { return c.Improved + c.Degraded + c.Stable + c.New + c.Dropped }

// A viewKind holds the Scala tuner's labels for a kind of view.
type viewKind struct{ label, prefix string }

func deltaView() viewKind    { return viewKind{"delta", "delta_"} }
func snapshotView() viewKind { return viewKind{"current_snapshot", ""} }

func (k viewKind) name(m autotune.Metric) string { return k.prefix + m.String() }

// bytesPerRecipe is a little above what a paired recipe takes in the analysis, so that the text is allocated once.
const bytesPerRecipe = 3200

func analysisJSON(e *autotune.Evolution) []byte {
	a, counts := e.Analysis, countTrends(e.Analysis)
	t := &tree{text: make([]byte, 0, bytesPerRecipe*(counts.total()+1))}
	perCluster := func(key string, write func(key string, v autotune.View)) {
		t.object(key, func() {
			for _, c := range a.Clusters {
				if c.Delta != nil {
					write(escaped(c.Cluster), *c.Delta)
				}
			}
		})
	}
	t.object("", func() {
		t.object("metadata", func() {
			t.word("generated_at", clock(e.Result))
			t.word("reference_date", string(a.Reference))
			t.word("current_date", string(a.Current))
			t.count("total_clusters", len(a.Clusters))
			t.count("total_recipes", counts.total())
			t.word("strategy", strategyFlag(e.Result))
		})
		t.object("trends_summary", func() {
			t.count("improved", counts.Improved)
			t.count("degraded", counts.Degraded)
			t.count("stable", counts.Stable)
			t.count("new_entries", counts.New)
			t.count("dropped_entries", counts.Dropped)
		})
		t.list("cluster_trends", func() {
			for _, c := range a.Clusters {
				t.clusterTrend(c)
			}
		})
		byMetric := slices.SortedStableFunc(slices.Values(a.Delta.Divergences), func(a, b autotune.Divergence) int { return cmp.Compare(a.Metric, b.Metric) })
		t.correlations("correlations", a.Delta, deltaView())
		t.correlations("correlations_current_snapshot", a.Snapshot, snapshotView())
		perCluster("correlations_per_cluster", func(key string, v autotune.View) { t.correlations(key, v, deltaView()) })
		t.divergences("divergences", byMetric, deltaView())
		t.divergences("divergences_current_snapshot", a.Snapshot.Divergences, snapshotView())
		perCluster("divergences_per_cluster", func(key string, v autotune.View) { t.divergences(key, v.Divergences, deltaView()) })
		t.object("scatter_data", func() {
			t.scatter(a.Delta, deltaView())
			t.scatter(a.Snapshot, snapshotView())
		})
	})
	return t.text
}

func (t *tree) clusterTrend(c autotune.ClusterTrend) {
	t.object("", func() {
		t.word("cluster", c.Cluster)
		t.word("overall_trend", string(c.Trend))
		t.list("recipes", func() {
			for _, r := range c.Recipes {
				t.object("", func() { t.recipeTrend(r) })
			}
		})
	})
}

func (t *tree) recipeTrend(r autotune.RecipeTrend) {
	t.word("recipe", r.Recipe)
	t.word("trend", string(r.Trend))
	t.number("confidence", r.Confidence)
	t.word("action", r.Action)
	t.word("reason", r.Reason)
	t.list("deltas", func() {
		for m := autotune.AvgExecutors; m <= autotune.Runs && r.Paired(); m++ {
			t.object("", func() {
				t.word("metric", m.String())
				t.number("reference", r.Reference[m])
				t.number("current", r.Current[m])
				t.number("pct_change", r.Percent(m))
			})
		}
	})
	if r.Paired() {
		return
	}
	key := "current_metrics"
	if r.Current == nil {
		key = "reference_metrics"
	}
	t.object(key, func() {
		for m, value := range cmp.Or(r.Current, r.Reference) {
			t.number(autotune.Metric(m).String(), value)
		}
	})
}

func (t *tree) correlations(key string, v autotune.View, kind viewKind) {
	t.list(key, func() {
		for _, c := range v.Correlations {
			t.object("", func() {
				t.word("metric_a", kind.name(c.A))
				t.word("metric_b", kind.name(c.B))
				t.number("pearson", c.Pearson)
				t.number("covariance", c.Covariance)
				t.count("n", len(v.Members))
				t.word("view", kind.label)
			})
		}
	})
}

func (t *tree) divergences(key string, all []autotune.Divergence, kind viewKind) {
	t.list(key, func() {
		for _, d := range all {
			t.object("", func() {
				t.word("cluster", d.Cluster)
				t.word("recipe", d.Recipe)
				t.word("metric", kind.name(d.Metric))
				t.number("reference", d.Reference)
				t.number("current", d.Current)
				t.number("z_score", d.Z)
				t.flag("is_outlier", true)
				t.word("view", kind.label)
				t.flag("is_new_entry", d.New)
			})
		}
	})
}

func (t *tree) scatter(v autotune.View, kind viewKind) {
	pairs := autotune.Pairs()
	slices.SortFunc(pairs, func(a, b [2]autotune.Metric) int { return cmp.Compare(a[0].String(), b[0].String()) })
	t.object(kind.label, func() {
		for _, pair := range pairs {
			t.list(kind.name(pair[0])+"__"+kind.name(pair[1]), func() {
				for i := range v.Members {
					m := &v.Members[i]
					t.object("", func() {
						t.word("cluster", m.Cluster)
						t.word("recipe", m.Recipe)
						t.number("x", m.Values[pair[0]])
						t.number("y", m.Values[pair[1]])
						t.flag("is_new", m.New)
					})
				}
			})
		}
	})
}

type trendRow struct {
	Cluster    string `csv:"cluster"`
	Recipe     string `csv:"recipe"`
	Trend      string `csv:"trend"`
	Confidence string `csv:"confidence"`
	Action     string `csv:"action"`
	Reason     string `csv:"reason"`
	Reference  string `csv:"p95_duration_ref"`
	Current    string `csv:"p95_duration_cur"`
	Change     string `csv:"p95_duration_pct_change"`
}

func trendRows(a *autotune.Analysis) []trendRow {
	rows := make([]trendRow, 0, countTrends(a).total())
	for _, c := range a.Clusters {
		for _, r := range c.Recipes {
			row := trendRow{Cluster: c.Cluster, Recipe: r.Recipe, Trend: string(r.Trend), Confidence: figure(r.Confidence), Action: r.Action, Reason: r.Reason}
			if m := autotune.P95Duration; r.Paired() {
				row.Reference, row.Current, row.Change = figure(r.Reference[m]), figure(r.Current[m]), figure(r.Percent(m))
			}
			rows = append(rows, row)
		}
	}
	return rows
}

type correlationRow struct {
	A          string `csv:"metric_a"`
	B          string `csv:"metric_b"`
	Covariance string `csv:"covariance"`
	Pearson    string `csv:"pearson_correlation"`
	Size       string `csv:"sample_size"`
}

func correlationRows(v autotune.View) (rows []correlationRow) {
	for _, c := range v.Correlations {
		rows = append(rows, correlationRow{deltaView().name(c.A), deltaView().name(c.B), figure(c.Covariance), figure(c.Pearson), figure(float64(len(v.Members)))})
	}
	return rows
}

type divergenceRow struct {
	Cluster   string `csv:"cluster"`
	Recipe    string `csv:"recipe"`
	Metric    string `csv:"metric"`
	Reference string `csv:"reference_value"`
	Current   string `csv:"current_value"`
	Z         string `csv:"z_score"`
	Outlier   string `csv:"is_outlier"`
}

func divergenceRows(v autotune.View) (rows []divergenceRow) {
	for _, d := range v.Divergences {
		rows = append(rows, divergenceRow{d.Cluster, d.Recipe, deltaView().name(d.Metric), figure(d.Reference), figure(d.Current), figure(d.Z), "true"})
	}
	return rows
}
