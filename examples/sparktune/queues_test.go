package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/diagnostics/yarn"
)

const yarnSample = "../sample/yarn/"

func wantQueuesText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func TestQueuesCapacityTakesTotalsFromFlags(t *testing.T) {
	got := command(t, "queues", "capacity", yarnSample+"capacity-scheduler.xml", yarnSample+"yarn-site.xml", "--json",
		"--resources", "memory-mb=10240,vcores=10", "--resources", "gpu:memory=4g,vcores=2").wantStatus(t, exitDone)
	document := decode[struct {
		Queues []struct {
			Queue, Partition string
			Min, Max         map[string]int
		}
		Warnings []yarn.Warning
	}](t, got)
	etl, ml := document.Queues[2], document.Queues[7]
	if etl.Queue != "root.etl" || etl.Min["memory-mb"] != 6144 || ml.Partition != "gpu" || ml.Max["vcores"] != 2 || document.Warnings == nil {
		t.Errorf("got %+v", document)
	}
}

func TestQueuesCapacityShowsHadoopsWarnings(t *testing.T) {
	got := command(t, "queues", "capacity", yarnSample+"capacity-scheduler.xml", yarnSample+"nodes.json", "--strict",
		"--set", "yarn.scheduler.capacity.legacy-queue-mode.enabled=false", "--set", "root.etl.capacity=[memory=4GB,vcores=4]").wantStatus(t, exitNoPlan)
	wantQueuesText(t, got.stdout, "(default) root.etl 4/4")
	wantQueuesText(t, got.stderr, "memory=4GB is 4 MiB", "BRANCH_UNDERUTILIZED in root")
}

func TestQueuesCapacityNamesTheKindAndQueueOfALoadError(t *testing.T) {
	got := command(t, "queues", "capacity", yarnSample+"capacity-scheduler.xml", "--set", "root.etl.maximum-capacity=2w", "--json").wantStatus(t, exitBadInput)
	wantQueuesText(t, got.stdout, "WEIGHT_AS_MAX in root.etl", `"code": "weight-as-max"`)
}

func TestQueuesMetricsAsTableAndBeans(t *testing.T) {
	got := command(t, "queues", "metrics", yarnSample+"scheduler.json").wantStatus(t, exitDone)
	wantQueuesText(t, got.stdout, "root 88576/24", "gpu root.ml 47104/12", "(default) root.etl airflow 19968/6")

	beans := command(t, "queues", "metrics", yarnSample+"scheduler.json", "--beans").wantStatus(t, exitDone)
	wantQueuesText(t, beans.stdout, `"Hadoop:service=ResourceManager,name=PartitionQueueMetrics,partition=,q0=root,q1=etl"`)
	saved := filepath.Join(t.TempDir(), "beans.json")
	if err := os.WriteFile(saved, []byte(beans.stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	again := decode[yarn.Metrics](t, command(t, "queues", "metrics", saved, "--json").wantStatus(t, exitDone))
	if first := again.Partitions[0]; *first.Partition != "" || first.Allocated.Memory != 41472 {
		t.Errorf("got %+v", first)
	}
}

func TestQueuesDryRunPrintsOneLineAQueueAndTheFix(t *testing.T) {
	got := command(t, "queues", "dryrun", yarnSample+"apps.json", yarnSample+"scheduler.json").wantStatus(t, exitDone)
	wantQueuesText(t, got.stdout, "0002 root.etl min(58982,28) max(88473,43) dem(22528,7) use(19968,6)",
		"_0006 in root.etl: am-limit", "fix: set yarn.scheduler.capacity.root.etl.maximum-am-resource-percent to")
}

func TestQueuesWhatIfTriesAnEdit(t *testing.T) {
	args := []string{"queues", "whatif", yarnSample + "capacity-scheduler.xml", "--resources", "memory-mb=98304,vcores=48,nodes=4",
		"--executor", "memory=4g,vcores=2", "--executors", "10", "--json"}
	before := decode[yarn.Outcome](t, command(t, args...).wantStatus(t, exitDone))
	if before.Executors != 6 || before.Limit.Code != yarn.UserLimit {
		t.Fatalf("got %+v", before)
	}
	fix := before.Limit.Settings[0]
	if after := decode[yarn.Outcome](t, command(t, append(args, "--set", fix.Key+"="+fix.Value)...).wantStatus(t, exitDone)); after.Executors != 10 || after.Limit != nil {
		t.Errorf("after %v: %+v", fix, after)
	}
}

func TestQueuesMistakes(t *testing.T) {
	configuration := yarnSample + "capacity-scheduler.xml"
	for _, c := range []struct {
		status int
		phrase string
		args   []string
	}{
		{exitBadInput, "--resources", []string{"capacity", configuration}},
		{exitBadInput, "absent.xml", []string{"capacity", "absent.xml"}},
		{exitBadInput, "/ws/v1/cluster/scheduler", []string{"metrics", configuration}},
		{exitBadUsage, "both memory-mb and vcores", []string{"capacity", configuration, "--resources", "memory-mb=1024"}},
		{exitBadUsage, "twice", []string{"capacity", configuration, "--resources", "memory-mb=1,vcores=1", "--resources", ":memory-mb=2,vcores=1"}},
		{exitBadUsage, "KEY=VALUE", []string{"capacity", configuration, "--set", "root.etl.capacity"}},
		{exitBadUsage, "root.etl", []string{"dryrun", yarnSample + "scheduler.json", "--parent", "elt"}},
		{exitBadUsage, `"gpu"`, []string{"dryrun", yarnSample + "scheduler.json", "--partition", "GPU"}},
	} {
		wantQueuesText(t, command(t, append([]string{"queues"}, c.args...)...).wantStatus(t, c.status).stderr, c.phrase)
	}
}
