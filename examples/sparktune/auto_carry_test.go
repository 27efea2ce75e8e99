package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner"
)

func warnsOf(r tuner.Result, code sparktune.Code) bool {
	return slices.ContainsFunc(r.Problems, func(p sparktune.Problem) bool { return p.Code == code })
}

func putFile(tb testing.TB, path, text string) string {
	tb.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o644)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// baseOfPeaks has three weeks of one recipe, with those p95s.
func baseOfPeaks(tb testing.TB, peaks ...int) string {
	tb.Helper()
	base := tb.TempDir()
	for i, date := range []string{firstWeek, secondWeek, thirdWeek} {
		putFile(tb, filepath.Join(base, "inputs", date, metricsFile), fmt.Sprintf("cluster_name,recipe_filename,avg_executors_per_job,p95_run_max_executors,"+
			"avg_job_duration_ms,p95_job_duration_ms,runs,fraction_reaching_cap,max_concurrent_jobs\na,r.json,2,%d,1000,1000,10,,1\n", peaks[i]))
	}
	return base
}

func TestAutoEvolvesAMissedReferenceFromTheNewestEarlierPlan(t *testing.T) {
	missed, weekly := driftingBase(t, "--scenario", "failing"), driftingBase(t, "--scenario", "failing")
	for _, base := range []string{missed, weekly} {
		command(t, "tune", firstWeek, "--base", base, "--strategy", "optimal").wantStatus(t, exitDone)
	}
	command(t, autoArgs(weekly, firstWeek, secondWeek)...).wantStatus(t, exitDone)
	command(t, autoArgs(weekly, secondWeek, thirdWeek)...).wantStatus(t, exitDone)
	got := command(t, autoArgs(missed, secondWeek, thirdWeek)...).wantStatus(t, exitDone)
	if !reflect.DeepEqual(outputTexts(t, missed), outputTexts(t, weekly)) || !strings.Contains(got.stderr, "from the plan of "+firstWeek) {
		t.Errorf("a missed week gives other outputs than weekly runs, or nothing says what it started from: %s", got.stderr)
	}
}

func TestAutoTakesTheReferencesTermsUnlessAFlagSaysOtherwise(t *testing.T) {
	base := baseOfPeaks(t, 4, 4, 4)
	first := decode[tuner.Result](t, command(t, "tune", firstWeek, "--base", base, "--json", "--region", "us-central1", "--currency", "USD", "--discount", "0.2",
		"--families", "n2d", "--max-workers", "5", "--disk-size", "200", "--quota", "n2d=900").wantStatus(t, exitDone))
	second := decode[tuner.Result](t, command(t, autoArgs(base, firstWeek, secondWeek, "--json")...).wantStatus(t, exitDone))
	if second.Phrase() != first.Phrase() || second.Discount != 0.2 || !reflect.DeepEqual(second.Limits, first.Limits) || warnsOf(second, "terms-changed") {
		t.Errorf("%s, %+v: want the reference's terms and no warning: %v", second.Phrase(), second.Limits, second.Problems)
	}
	third := decode[tuner.Result](t, command(t, autoArgs(base, secondWeek, thirdWeek, "--json", "--max-workers", "0", "--currency", "EUR")...).wantStatus(t, exitDone))
	if third.Limits.MaxWorkers != 0 || third.Currency != sparktune.EUR || third.Region != "us-central1" || !warnsOf(third, "terms-changed") {
		t.Errorf("%s, %+v: want the two flags to hold, with a warning", third.Phrase(), third.Limits)
	}
}

func TestAutoAppliesAQueuesLimitAnewOnEachDate(t *testing.T) {
	base := baseOfPeaks(t, 8, 8, 8)
	queues := func(most int) []string {
		text := "<configuration>"
		for _, setting := range [][2]string{{"queues", "default,other"}, {"default.capacity", "50"}, {"other.capacity", "50"},
			{"default.user-limit-factor", "2"}, {"default.maximum-capacity", fmt.Sprint(most)}} {
			text += fmt.Sprintf("<property><name>yarn.scheduler.capacity.root.%s</name><value>%s</value></property>", setting[0], setting[1])
		}
		return []string{"--json", "--queues", "a=" + putFile(t, filepath.Join(base, "capacity-scheduler.xml"), text+"</configuration>")}
	}
	command(t, append([]string{"tune", firstWeek, "--base", base}, queues(50)...)...).wantStatus(t, exitDone)
	capped := decode[tuner.Result](t, command(t, autoArgs(base, firstWeek, secondWeek, queues(50)...)...).wantStatus(t, exitDone))
	grown := decode[tuner.Result](t, command(t, autoArgs(base, secondWeek, thirdWeek, queues(100)...)...).wantStatus(t, exitDone))
	if was, is := capped.Clusters[0].Recipes[0].Max, grown.Clusters[0].Recipes[0].Max; was != 5 || is != 8 || !warnsOf(capped, "queue-below-demand") || warnsOf(grown, "queue-below-demand") {
		t.Errorf("at most %d executors and then %d: want 5 with a warning, and then 8 without", was, is)
	}
}

func TestAChainsDocumentHoldsTheErrorOfAMiddleDate(t *testing.T) {
	got := command(t, "auto", "--chain", "--base", baseOfPeaks(t, 4, 400, 4), "--max-workers", "4", "--json").wantStatus(t, exitNoPlan)
	if r := decode[tuner.Result](t, got); !warnsOf(r, "no-plan") || strings.Count(got.stderr, "[no-plan]") != 1 {
		t.Errorf("want the error once in the document and on standard error: %v\n%s", r.Problems, got.stderr)
	}
}
