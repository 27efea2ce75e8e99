package output_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/mock"
	"github.com/sparktune/sparktune/tuner/output"
)

const today tuner.Date = "2026_03_14"

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func tune(tb testing.TB, s *tuner.Snapshot, o tuner.Options) *tuner.Result {
	tb.Helper()
	o.Now = time.Date(2026, 3, 15, 8, 0, 0, 120_000, time.UTC)
	r, err := tuner.Tune(tb.Context(), s, o)
	check(tb, err)
	return r
}

// snapshotOf has one small recipe, r.json, on each cluster.
func snapshotOf(clusters ...string) *tuner.Snapshot {
	s := &tuner.Snapshot{Date: today}
	for _, name := range clusters {
		s.Metrics = append(s.Metrics, tuner.RecipeMetrics{Cluster: name, Recipe: "r.json", Concurrency: 1,
			Metrics: strategy.Metrics{AvgExecutors: 2, P95Executors: 4, AvgDurationMS: 1000, P95DurationMS: 1000, Runs: 10}})
	}
	return s
}

func resultOf(tb testing.TB, clusters ...string) *tuner.Result {
	tb.Helper()
	return tune(tb, snapshotOf(clusters...), tuner.Options{})
}

func mockSnapshot(tb testing.TB, o mock.Options) *tuner.Snapshot {
	tb.Helper()
	o.Date = today
	base, err := mock.Fleet(tb.Context(), o)
	check(tb, err)
	day, err := fs.Sub(base, "inputs/"+string(today))
	check(tb, err)
	project, err := fs.Sub(base, "inputs")
	check(tb, err)
	s, err := input.Load(tb.Context(), day, input.Options{Date: today, Project: []fs.FS{project}})
	check(tb, err)
	return s
}

// written returns a new folder that holds the result.
func written(tb testing.TB, r *tuner.Result) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "out")
	check(tb, output.Write(tb.Context(), dir, r, output.Options{}))
	return dir
}

func encoded(tb testing.TB, r *tuner.Result) []byte {
	tb.Helper()
	var text bytes.Buffer
	check(tb, output.Encode(&text, r))
	return text.Bytes()
}

// contents returns every file under dir, by its path.
func contents(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	files := map[string]string{}
	check(tb, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func put(tb testing.TB, dir, name, text string) {
	tb.Helper()
	check(tb, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

// refused returns the first problem of an input error.
func refused(tb testing.TB, err error) sparktune.Problem {
	tb.Helper()
	bad, ok := errors.AsType[*sparktune.InputError](err)
	if !ok || len(bad.Problems) == 0 {
		tb.Fatalf("got %v, want an input error", err)
	}
	return bad.Problems[0]
}
