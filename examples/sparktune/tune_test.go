package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner"
)

const smallMetrics = `cluster_name,recipe_filename,avg_executors_per_job,p95_run_max_executors,avg_job_duration_ms,p95_job_duration_ms,runs,fraction_reaching_cap,max_concurrent_jobs
a,r.json,2,4,1000,1000,10,,1
b,r.json,20,40,1000,1000,10,,2
`

// writeFolder returns a new folder that holds the files.
func writeFolder(tb testing.TB, files map[string]string) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func smallBase(tb testing.TB) string {
	tb.Helper()
	return writeFolder(tb, map[string]string{"inputs/2026_03_14/b13_recommendations_inputs_per_recipe_per_cluster.csv": smallMetrics})
}

func TestTuneTakesADateOrAFolder(t *testing.T) {
	base := smallBase(t)
	byDate := command(t, "tune", "2026_03_14", "--base", base, "--json").wantStatus(t, exitDone)
	byFolder := command(t, "tune", filepath.Join(base, "inputs", "2026_03_14"), "--out", t.TempDir(), "--json").wantStatus(t, exitDone)
	stored, err := os.ReadFile(filepath.Join(base, "outputs", "2026_03_14", "_plan.json"))
	if err != nil || string(stored) != byDate.stdout || byFolder.stdout != byDate.stdout {
		t.Errorf("the two forms and _plan.json differ: %v", err)
	}
	if r := decode[tuner.Result](t, byDate); r.Format != 1 || r.Date != "2026_03_14" || r.Currency != sparktune.EUR || len(r.Clusters) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestTuneExitStatuses(t *testing.T) {
	for _, test := range []struct {
		args   string
		status int
		says   string
	}{
		{"2026_03_14 --strategy cost_biased", exitDone, ""},
		{"2026_03_14 --strict", exitNoPlan, "executor-size-assumed"},
		{"2026_03_14 --max-workers 3", exitNoPlan, "cluster b: max-workers"},
		{"2026_03_15", exitBadInput, "2026_03_15"},
		{"2026_03_14 --strict Flattened=False", exitBadInput, "metrics"},
		{"2026_03_14 --prices absent.csv", exitBadInput, "absent.csv"},
		{"2026_03_14 --config absent.yaml", exitBadInput, "absent.yaml"},
		{"2026_13_45", exitBadUsage, "calendar date"},
		{"2026_03_14 --strategy=cheap", exitBadUsage, "performance_biased"},
		{"2026_03_14 --topology=4c", exitBadUsage, "4cx2GBpc"},
		{"2026_03_14 --region=mars", exitBadUsage, "us-central1"},
		{"2026_03_14 --currency=GBP", exitBadUsage, "EUR or USD"},
		{"2026_03_14 --quota-accounting=all", exitBadUsage, "summed"},
		{"2026_03_14 --quota n9=1", exitBadUsage, "N2_CPUS"},
		{"2026_03_14 --memory-heap-boost-factor=0", exitBadUsage, "1 to 5"},
		{"2026_03_14 --subnet 255", exitBadUsage, "/29"},
		{"2026_03_14 extra", exitBadUsage, "extra"},
		{"", exitBadUsage, "--event-logs"},
	} {
		base := smallBase(t)
		got := command(t, append([]string{"tune", "--json", "--base", base}, strings.Fields(test.args)...)...)
		if got.status != test.status || !strings.Contains(got.stderr, test.says) {
			t.Errorf("tune %s: status %d, want %d and %q in:\n%s", test.args, got.status, test.status, test.says, got.stderr)
		}
		if document := decode[envelope](t, got); document.Format != 1 || len(document.Problems) == 0 {
			t.Errorf("tune %s: the document is %+v", test.args, document)
		}
		if wrote, failed := isFolder(filepath.Join(base, "outputs")), test.status == exitBadInput || test.status == exitBadUsage; wrote == failed {
			t.Errorf("tune %s: wrote outputs: %v", test.args, wrote)
		}
	}
}

func TestConfigHoldsAnySettingAndFlagsWin(t *testing.T) {
	base := smallBase(t)
	config := filepath.Join(writeFolder(t, map[string]string{"c.yaml": "\ufeff# fleet\r\nstrategy: perf\r\ncurrency: USD\r\neur-per-usd: 0.90\r\n" +
		"families: [n2, n2d]\r\nquota: {n2: 64, n2d: 70}\r\nevent-logs: []\r\nreference-tuning-date: 2026_03_02\r\njson: true\r\n"}), "c.yaml")
	r := decode[tuner.Result](t, command(t, "tune", "2026_03_14", "--base", base, "--config", config, "--strategy", "cost").wantStatus(t, exitDone))
	if r.Strategy.Name != "cost_biased" || r.Currency != sparktune.USD || r.EURPerUSD.String() != "0.9" || !strings.HasPrefix(r.Clusters[0].Workers.Name, "n2") {
		t.Errorf("got %+v, %+v, %+v", r.Strategy, r.Terms, r.Clusters[0].Workers)
	}
	for text, status := range map[string]int{
		"stratgy: cost": exitBadUsage, "max-workers: many": exitBadUsage, "strategy: [": exitBadInput,
		"strategy: cost\nstrategy: perf": exitBadInput, "quota: {n2: {a: b}}": exitBadInput, "": exitDone,
	} {
		config := filepath.Join(writeFolder(t, map[string]string{"c.yaml": text}), "c.yaml")
		if got := command(t, "tune", "2026_03_14", "--base", base, "--config", config); got.status != status {
			t.Errorf("%q: status %d, want %d: %s", text, got.status, status, got.stderr)
		}
	}
}

func TestRefineNeedsEarlierOutput(t *testing.T) {
	got := command(t, "refine", "--reference-tuning-date=2026_03_14", "--base", smallBase(t)).wantStatus(t, exitBadInput)
	if !strings.Contains(got.stderr, "outputs") {
		t.Errorf("the message does not name the folder: %s", got.stderr)
	}
}

func TestRefineKeepsTheRegionAndCurrency(t *testing.T) {
	base := smallBase(t)
	tuned := command(t, "tune", "2026_03_14", "--base", base, "--json", "--region=us-central1", "--currency=USD", "--quota-accounting=none", "--disk-size=200")
	refine := []string{"refine", "--reference-tuning-date=2026_03_14", "--base", base, "--json"}
	if refined := command(t, refine...).wantStatus(t, exitDone); refined.stdout != tuned.wantStatus(t, exitDone).stdout {
		t.Errorf("refine changed the plan:\n%s\n%s", tuned.stdout, refined.stdout)
	}
	command(t, append(refine, "--currency=EUR")...).wantStatus(t, exitBadUsage)
}

func TestRefineNeedsOnlyTheEvidenceThatThePlanHad(t *testing.T) {
	base, logs := t.TempDir(), "../sample/eventlogs"
	refine := []string{"refine", "--reference-tuning-date=2026_03_02", "--base", base, "--event-logs", logs}
	command(t, "tune", "--event-logs", logs, "--date=2026_03_02", "--out", outputsOf(base, "2026_03_02")).wantStatus(t, exitDone)
	command(t, refine...).wantStatus(t, exitDone)

	command(t, "tune", "2026_03_02", "--base=../sample", "--out", outputsOf(base, "2026_03_02")).wantStatus(t, exitDone)
	if got := command(t, refine...).wantStatus(t, exitBadInput); !strings.Contains(got.stderr, "b16") {
		t.Errorf("the message does not name the file: %s", got.stderr)
	}
}
