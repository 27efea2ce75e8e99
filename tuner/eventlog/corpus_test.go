package eventlog_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune/internal/sharedtest"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/sparktune/sparktune/tuner/eventlog"
)

func TestPublicLogs(t *testing.T) {
	folder := sharedtest.Path(t, "corpus", "eventlogs")
	var expected map[string]map[string]any
	check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(folder, "expected.json")))(t), &expected))
	runs, _, err := eventlog.ReadFS(t.Context(), os.DirFS(folder), eventlog.Options{})
	check(t, err)
	if len(runs) != len(expected) {
		t.Errorf("got %d runs, want %d", len(runs), len(expected))
	}
	var errs []float64
	for _, run := range runs {
		var got map[string]any
		check(t, json.Unmarshal(must(json.Marshal(run))(t), &got))
		if expected[run.Log.Name] == nil {
			t.Errorf("%s is not expected", run.Log.Name)
		}
		for key, want := range expected[run.Log.Name] {
			if !cmp.Equal(got[key], want) {
				t.Errorf("%s: %s = %v, want %v", run.Log.Name, key, got[key], want)
			}
		}
		if run.Completed && !run.Failed {
			replay := must(scaling.NewReplayer(run.Trace))(t).At(run.Trace.Cores)
			errs = append(errs, math.Abs(replay.ObservedError))
			t.Logf("%s: replay error %+.1f%% of the run, %+.1f%% of its busy time; summary of %d bytes", run.Log.Name, 100*replay.ObservedError,
				100*replay.ObservedError*float64(run.Duration)/float64(run.BusyTime), len(must(json.Marshal(run))(t)))
		}
	}
	slices.Sort(errs)
	if median := errs[len(errs)/2]; median > 0.10 {
		t.Errorf("median replay error %.3f, want at most 0.10", median)
	}
}
