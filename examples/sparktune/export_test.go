package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// planToExport tunes clusters of one recipe each, and returns the output folder.
func planToExport(t *testing.T, clusters ...string) string {
	t.Helper()
	in, out := t.TempDir(), t.TempDir()
	rows := "cluster_name,recipe_filename,avg_executors_per_job,p95_run_max_executors,max_concurrent_jobs\n" +
		strings.Join(clusters, ",orders,3,8,1\n") + ",orders,3,8,1\n"
	if err := os.WriteFile(filepath.Join(in, "b13_recommendations_inputs_per_recipe_per_cluster.csv"), []byte(rows), 0o644); err != nil {
		t.Fatal(err)
	}
	command(t, "tune", in, "--out", out).wantStatus(t, exitDone)
	return out
}

func TestExportFormatsShareAFolderAndDropOnlyTheirOwnStaleFiles(t *testing.T) {
	out, both := t.TempDir(), planToExport(t, "etl", "old")
	for _, format := range []string{"gcloud", "terraform", "airflow", "properties"} {
		got := decode[exportDocument](t, command(t, "export", both, "--format", format, "--out", out, "--json").wantStatus(t, exitDone))
		if !slices.Equal(got.Clusters, []string{"etl", "old"}) {
			t.Errorf("%s exported %v", format, got.Clusters)
		}
	}
	command(t, "export", planToExport(t, "etl"), "--out", out, "--project", "acme-data", "--region", "us-east1", "--max-idle", "1h").wantStatus(t, exitDone)
	for name, want := range map[string]bool{
		"jobs/etl/orders.yaml": true, "jobs/old/orders.yaml": false, "sparktune.tf": true, "policies.sh": true, "properties/old/orders.properties": true,
	} {
		if _, err := os.Stat(filepath.Join(out, name)); (err == nil) != want {
			t.Errorf("%s: %v, want it there: %t", name, err, want)
		}
	}
	script, _ := os.ReadFile(filepath.Join(out, "deploy.sh"))
	for _, want := range []string{"project='acme-data'", "region='us-east1'", "--delete-max-idle=3600s", "executor-size-assumed"} {
		if !strings.Contains(string(script), want) {
			t.Errorf("deploy.sh lacks %s", want)
		}
	}
}

func TestExportKeepsAScriptThatItDidNotWrite(t *testing.T) {
	script := filepath.Join(t.TempDir(), "deploy.sh")
	if err := os.WriteFile(script, []byte("mine"), 0o644); err != nil {
		t.Fatal(err)
	}
	command(t, "export", planToExport(t, "etl"), "--out", filepath.Dir(script)).wantStatus(t, exitBadInput)
	if text, _ := os.ReadFile(script); string(text) != "mine" {
		t.Errorf("deploy.sh now holds %.40q", text)
	}
}

func TestExportStatuses(t *testing.T) {
	plan, out := planToExport(t, "etl", "Not_Valid"), t.TempDir()
	got := command(t, "export", plan, "--out", out).wantStatus(t, exitNoPlan)
	if !strings.Contains(got.stdout, "left out") || !strings.Contains(got.stderr, "Not_Valid: not exported") {
		t.Errorf("stdout: %sstderr: %s", got.stdout, got.stderr)
	}
	for _, flag := range []string{"--format=helm", "--format=", "--out=", "--project=My Project", "--region=us-east1-b", "--max-idle=1s"} {
		command(t, "export", plan, "--out", out, flag).wantStatus(t, exitBadUsage)
	}
	command(t, "export", t.TempDir(), "--out", out).wantStatus(t, exitBadInput)
}

func TestAFolderWithNothingReadableSaysWhy(t *testing.T) {
	dir := writeFolder(t, map[string]string{"a-auto-scale-tuned.json": "{"})
	for _, name := range []string{"export", "report"} {
		got := command(t, name, dir, "--out", filepath.Join(t.TempDir(), "out")).wantStatus(t, exitBadInput)
		if !strings.Contains(got.stderr, "a-auto-scale-tuned.json:1: ") {
			t.Errorf("%s does not name the file: %s", name, got.stderr)
		}
	}
}
