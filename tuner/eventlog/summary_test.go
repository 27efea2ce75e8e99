package eventlog_test

import (
	"bytes"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sparktune/sparktune/tuner/eventlog"
)

func TestShardsMergeToTheWhole(t *testing.T) {
	want, wantProblems := readFS(t, os.DirFS("testdata"), eventlog.Options{})
	first, second := summary(t, want[:20]), summary(t, want[10:])
	for name, files := range map[string]map[string][]byte{
		"overlapping": {"a": first, "b.gz": gzipped(second), "empty": summary(t, nil)},
		"joined":      {"all": slices.Concat(second, first)},
	} {
		got, problems := readFS(t, folder(files), eventlog.Options{})
		same(t, name, got, want)
		same(t, name, problems, wantProblems)
	}
}

func TestTheMoreCompleteReadingWins(t *testing.T) {
	log := smallLog("a").Bytes()
	early, _ := read(t, log[:len(log)/2])
	late, _ := read(t, log[:len(log)-20])
	whole, _ := read(t, log)
	same(t, "whole last", eventlog.Merge(early, late, whole), whole)
	same(t, "whole first", eventlog.Merge(whole, late, early), whole)
	same(t, "unfinished", eventlog.Merge(early, late), late)
}

// watchedFS records the files that are opened. It must be read by one worker.
type watchedFS struct {
	fstest.MapFS
	opened []string
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	w.opened = append(w.opened, name)
	return w.MapFS.Open(name)
}

func TestOnlyNewLogsAreOpened(t *testing.T) {
	files := map[string][]byte{"local-1": smallLog("local-1").Bytes(), "local-2": newLog("local-2", nil).Bytes(), "local-3": smallLog("local-3").Bytes()}
	known, _ := readFS(t, folder(files), eventlog.Options{})
	files["local-3"], files["local-4"] = append(files["local-3"], '\n'), smallLog("local-4").Bytes()

	watched := &watchedFS{MapFS: folder(files)}
	runs, _ := readFS(t, watched, eventlog.Options{Known: known, Workers: 1})
	same(t, "opened", watched.opened, []string{"local-2", "local-3", "local-4"})
	same(t, "runs", len(runs), 4)

	files["summary"] = summary(t, known)
	watched = &watchedFS{MapFS: folder(files)}
	readFS(t, watched, eventlog.Options{Workers: 1})
	same(t, "opened beside a summary", watched.opened, []string{"summary", "local-2", "local-3", "local-4"})
}

func TestBadSummaries(t *testing.T) {
	runs, _ := read(t, smallLog("a").Bytes())
	good := string(summary(t, runs))
	for want, text := range map[string]string{
		"cut short":      good[:len(good)-30],
		"format 2":       strings.Replace(good, `"format":1`, `"format":2`, 1),
		"value of tasks": strings.Replace(good, `"tasks":2`, `"tasks":"two"`, 1),
		"out of range":   strings.Replace(good, `"heap_mib":1024`, `"heap_mib":-1`, 1),
	} {
		if runs, problems := read(t, []byte(text)); len(runs) != 0 || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("got %d runs and %v, want %q", len(runs), problems, want)
		}
	}
}

func TestRecipeNames(t *testing.T) {
	for _, c := range []struct{ pattern, name, want string }{
		{"", "orders-2026-03-01", "orders"},
		{"", "orders_20260301_1730", "orders"},
		{"", "orders20260301", "orders"},
		{"", "orders 2026/03/01 17:30:05", "orders"},
		{"", "orders 01.03.2026", "orders"},
		{"", "orders-2026-03", "orders"},
		{"", "orders-2026-03-01-2026-03-02", "orders"},
		{"", "orders_2026_03_01_eu", "orders_eu"},
		{"", "2026-03-01T17:30:05.123Z orders", "orders"},
		{"", "dag.load.scheduled__2026-03-01T00:00:00+00:00", "dag.load"},
		{"", "load (2026-03-01)", "load"},
		{"", "load [5f0c1e2a-77aa-4b3c-8d9e-0123456789ab]", "load"},
		{"", "load-a1b2c3d4", "load"},
		{"", "load-a2026030f4e1", "load"},
		{"", "load-1772400000000", "load"},
		{"", "load dt=2026-03-01", "load dt"},
		{"", "tpcds-q72 v2 part 3", "tpcds-q72 v2 part 3"},
		{"", "decade-defaced-1", "decade-defaced-1"},
		{"", "20260301", "20260301"},
		{"", "", "unnamed"},
		{".*", "orders-2026-03-01", "orders-2026-03-01"},
		{`^(\w+):.*job=(\w+)`, "sales: user=x job=load", "sales-load"},
		{`^(\w+):`, "orders-2026-03-01", "orders"},
	} {
		runs, _ := read(t, smallLog("a").Bytes())
		runs[0].AppName = c.name
		var options eventlog.Options
		if c.pattern != "" {
			options.RecipePattern = regexp.MustCompile(c.pattern)
		}
		got, _, err := eventlog.Read(t.Context(), bytes.NewReader(summary(t, runs)), options)
		check(t, err)
		same(t, c.name, got[0].Recipe, c.want)
	}
}
