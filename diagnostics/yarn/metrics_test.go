package yarn_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/internal/sharedtest"
)

const allPartitions = "*"

func metricsOf(t *testing.T, texts ...string) *yarn.Metrics {
	t.Helper()
	return must(load(t, texts...).Metrics(t.Context(), yarn.MetricsOptions{}))(t)
}

func metric(t *testing.T, m *yarn.Metrics, partition, queue, user string) yarn.Metric {
	t.Helper()
	for _, row := range slices.Concat(m.Queues, m.Partitions, m.PartitionQueues, m.Users) {
		if row.Queue == queue && row.User == user && (row.Partition == nil && partition == allPartitions || row.Partition != nil && *row.Partition == partition) {
			return row
		}
	}
	t.Fatalf("no row for partition %q, queue %q, user %q", partition, queue, user)
	return yarn.Metric{}
}

func wantAmount(t *testing.T, what string, got *yarn.Resources, want yarn.Resources) {
	t.Helper()
	if got == nil || got.String() != want.String() {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEverySourceGivesTheSameAllocationsAndNoneIsCountedTwice(t *testing.T) {
	for _, names := range [][]string{{"scheduler.json"}, {"jmx.json"}, {"nodes.json", "apps.json"}, {"scheduler.json", "jmx.json", "nodes.json", "apps.json", "apps.json"}} {
		m := metricsOf(t, sample(t, names...)...)
		wantAmount(t, names[0]+": root", metric(t, m, allPartitions, "root", "").Allocated, size(88576, 24))
		wantAmount(t, names[0]+": default partition", metric(t, m, "", "", "").Allocated, size(41472, 12))
		wantAmount(t, names[0]+": ml on gpu", metric(t, m, "gpu", "root.ml", "").Allocated, size(47104, 12))
		wantAmount(t, names[0]+": pending in default", metric(t, m, "", "root.default", "").Pending, size(20480, 5))
		wantAmount(t, names[0]+": a user at root", metric(t, m, "", "root", "airflow").Allocated, size(19968, 6))
	}
}

func TestBeansEqualTheResourceManagersOwn(t *testing.T) {
	var dump struct{ Beans []map[string]any }
	if err := json.Unmarshal([]byte(sample(t, "jmx.json")[0]), &dump); err != nil {
		t.Fatal(err)
	}
	compared := 0
	for _, ours := range metricsOf(t, sample(t, "scheduler.json")...).Beans() {
		for _, theirs := range dump.Beans {
			for attribute, value := range ours.Attributes {
				if theirs["name"] != ours.Name {
					break
				} else if compared++; theirs[attribute] != float64(value) {
					t.Errorf("%s %s: got %d, want %v", ours.Name, attribute, value, theirs[attribute])
				}
			}
		}
	}
	if compared < 100 {
		t.Errorf("only %d attributes have a counterpart", compared)
	}
}

func TestBeansCanBeReadBack(t *testing.T) {
	first := metricsOf(t, sample(t, "jmx.json")...)
	dump := must(json.Marshal(map[string][]yarn.Bean{"beans": first.Beans()}))(t)
	if got, want := must(json.Marshal(metricsOf(t, string(dump))))(t), must(json.Marshal(first))(t); string(got) != string(want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestAPartitionsOwnBeanWinsOverQueueMetrics(t *testing.T) {
	bean := func(name string, allocated int) string {
		return fmt.Sprintf(`{"name":"Hadoop:service=ResourceManager,name=%s,q0=root","AllocatedMB":%d}`, name, allocated)
	}
	beans := []string{bean("QueueMetrics", 3072), bean("PartitionQueueMetrics,partition=", 1024), bean("PartitionQueueMetrics,partition=x", 2048)}
	for range 2 {
		slices.Reverse(beans)
		m := metricsOf(t, `{"beans":[`+strings.Join(beans, ",")+`]}`)
		wantAmount(t, "all partitions", metric(t, m, allPartitions, "root", "").Allocated, size(3072, 0))
	}
}

func TestUnknownIsNotZero(t *testing.T) {
	m := metricsOf(t, sample(t, "nodes.json")...)
	if row := metric(t, m, "gpu", "", ""); row.Pending != nil || row.Reserved != nil {
		t.Errorf("nodes do not say what is pending, but got %+v", row)
	}
	wantProblem(t, m.Problems, "missing-file", "/ws/v1/cluster/apps")
}

func TestPublicReplies(t *testing.T) {
	corpus := func(names ...string) (texts []string) {
		for _, name := range names {
			texts = append(texts, read(t, sharedtest.Path(t, "corpus", "yarn", name)))
		}
		return texts
	}
	pai := metricsOf(t, corpus("pai-2.9-labels.scheduler.json", "pai-2.9-labels.nodes.json")...)
	wantAmount(t, "use without a guarantee", metric(t, pai, "test_vc", "root.vc_a", "").Allocated, size(1024, 1))
	wantAmount(t, "its guarantee", metric(t, pai, "test_vc", "root.vc_a", "").Available, size(0, 0))
	wantAmount(t, "pending where it was asked for", metric(t, pai, "", "root.vc_a", "").Pending, size(2048, 1))
	wantAmount(t, "a labelled partition", metric(t, pai, "test_vc", "", "").Available, size(208896-1024, 23))
	wantAmount(t, "no nodes", metric(t, metricsOf(t, corpus("pai-empty.nodes.json")...), "", "", "").Available, size(0, 0))
	wantAmount(t, "one node", metric(t, metricsOf(t, corpus("eagle-2.6-single.node.json")...), "", "", "").Available, size(43008, 22))
	wantAmount(t, "two applications", metric(t, metricsOf(t, corpus("eagle-spark.apps.json")...), "", "root.default", "").Allocated, size(3113984+7168, 194))
	wantAmount(t, "a busy dump", metric(t, metricsOf(t, corpus("exporter-3.3.0.jmx.json")...), allPartitions, "root", "").Available, size(86016, 34))
	metric(t, metricsOf(t, corpus("ambari-2.0.jmx.json")...), allPartitions, "root.default.sub_queue", "")
	metric(t, metricsOf(t, corpus("kylin-2x-nested.scheduler.json")...), "dev", "root", "")

	wantReason(t, dryRun(t, load(t, corpus("kylin-3x-labels.scheduler.json")...), yarn.DryRunOptions{}), "root.sys_kylin_w", yarn.WrongPartition, "kylinbasement1")
	wantReason(t, dryRun(t, load(t, corpus("kylin-fair.scheduler.json")...), yarn.DryRunOptions{}), "root.users.user1", yarn.QueueAtMax, "24 vcores")
	mixed := load(t, append(corpus("hadoop-3.4.1-mixed.scheduler.json"), read(t, sharedtest.Path(t, "cases", "yarn", "rest-per-resource-mix-32", "capacity-scheduler.xml")))...)
	if problems := mixed.Problems(); len(problems) > 0 {
		t.Errorf("the reply and its XML agree, but got %v", problems)
	}
	wantProblem(t, load(t, corpus("ambari.capacity-scheduler.xml")...).Problems(), "setting-without-queue", "root.default")

	hardware := workers(10, 102400, 100)
	hardware.Partitions["GPU"] = yarn.Partition{Total: size(8192, 8)}
	all := must(load(t, corpus("wikimedia.capacity-scheduler.xml")...).Capacity(t.Context(), yarn.CapacityOptions{Hardware: hardware}))(t)
	wantAmount(t, "a maximum of -1", new(capacityOf(t, all, "root.production", "").Max), size(1024000, 1000))
	wantAmount(t, "the GPU label", new(capacityOf(t, all, "root.gpus", "GPU").Min), size(8192, 8))
	capped := whatIf(t, load(t, corpus("wikimedia.fair-scheduler.xml")...), workers(10, 102400, 100), yarn.Request{Queue: "sequential", Applications: 2})
	if capped.Applications != 1 {
		t.Errorf("got %+v", capped)
	}
}
