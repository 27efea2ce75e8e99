package yarn_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// sample returns files that a real ResourceManager served for the invented cluster of the docs.
func sample(tb testing.TB, names ...string) (texts []string) {
	for _, name := range names {
		texts = append(texts, read(tb, "../../examples/sample/yarn/"+name))
	}
	return texts
}

func wholeSample(tb testing.TB) []string {
	return sample(tb, "capacity-scheduler.xml", "yarn-site.xml", "scheduler.json", "nodes.json", "apps.json", "jmx.json")
}

func dryRun(t *testing.T, cluster *yarn.Cluster, options yarn.DryRunOptions) *yarn.DryRun {
	t.Helper()
	return must(cluster.DryRun(t.Context(), options))(t)
}

func order(run *yarn.DryRun) string {
	var names []string
	for _, child := range run.Children {
		names = append(names, cmp.Or(child.Application, strings.TrimPrefix(child.Queue, "root.")))
	}
	return strings.Join(names, " ")
}

func reasonsIn(run *yarn.DryRun, queue string) (reasons []yarn.Reason) {
	for _, child := range run.Children {
		reasons = append(reasons, slices.DeleteFunc(slices.Clone(child.Reasons), func(r yarn.Reason) bool { return r.Queue != queue })...)
	}
	return reasons
}

func wantReason(t *testing.T, run *yarn.DryRun, queue string, code sparktune.Code, phrases ...string) yarn.Reason {
	t.Helper()
	reasons := reasonsIn(run, queue)
	if len(reasons) == 0 || reasons[0].Code != code || !containsAll(reasons[0].Message+" "+reasons[0].Remedy, phrases) {
		t.Fatalf("%s: want first %s with %q, got %+v", queue, code, phrases, reasons)
	}
	return reasons[0]
}

func amount(memory, vcores int) string {
	return fmt.Sprintf(`{"memory":%d,"vCores":%d}`, memory, vcores)
}

func fairReply(policy string, children ...string) string {
	return fmt.Sprintf(`{"scheduler":{"schedulerInfo":{"type":"fairScheduler","rootQueue":{"queueName":"root","schedulingPolicy":%q,"clusterResources":%s,"childQueues":{"queue":[%s]}}}}}`,
		policy, amount(100_000_000, 1000), strings.Join(children, ","))
}

func TestFairOrderOfTheSampleInYARN4104(t *testing.T) {
	type row struct {
		name                           string
		minShare, demand, used, weight int
	}
	// The sample prints the last of these first, which the comparator that it describes does not explain.
	rows := []row{
		{"g_ieg_ttlz_ttlz_import_tdbank", 61439, 13056, 1536, 800},
		{"g_ieg_wegalaxy_wegalaxy_import_tdbank", 61439, 13056, 1536, 800},
		{"safety_cloud", 18432000, 18432000, 10585088, 6000},
		{"g_teg_datacompress", 6144000, 52224, 32256, 2400},
		{"g_input_output_hlw", 368639, 20480, 13312, 800},
		{"g_ecc_express_ecc_express", 1474559, 9472, 6272, 832},
		{"g_iegv2_datacompress", 6144000, 46080, 34560, 2400},
		{"g_raid_datacompress", 6144000, 65280, 52992, 2400},
		{"g_input_output_ieg_tdbank", 2764799, 177408, 145152, 1210},
		{"g_ieg_iegpdata_idata_subject_analysis", 1228799, 1372928, 1022720, 814},
		{"g_isd_999", 6143, 12288, 52194816, 1},
	}
	var want, children []string
	for _, r := range rows {
		want = append(want, r.name)
	}
	rand.New(rand.NewPCG(5, 6)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	allocations := "<allocations>"
	for _, r := range rows {
		allocations += fmt.Sprintf(`<queue name=%q><weight>%d</weight><minResources>%d mb, 0 vcores</minResources></queue>`, r.name, r.weight, r.minShare)
		children = append(children, fmt.Sprintf(`{"queueName":"root.%s","minResources":%s,"demandResources":%s,"usedResources":%s}`,
			r.name, amount(r.minShare, 0), amount(r.demand, 1), amount(r.used, 1)))
	}
	run := dryRun(t, load(t, allocations+"</allocations>", fairReply("fair", children...)), yarn.DryRunOptions{})
	if got := order(run); got != strings.Join(want, " ") {
		t.Errorf("got %s", got)
	}
	if got, want := run.Children[0].String(), "root.g_ieg_ttlz_ttlz_import_tdbank min(61439,0) max(100000000,1000) dem(13056,1) use(1536,1) weight=800"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDRFOrdersByTheDominantShareAndIgnoresDemand(t *testing.T) {
	child := func(name string, least, used string) string {
		return fmt.Sprintf(`{"queueName":"root.%s","minResources":%s,"usedResources":%s}`, name, least, used)
	}
	run := dryRun(t, load(t, fairReply("DRF",
		child("cores", amount(0, 0), amount(1024, 300)), child("memory", amount(0, 0), amount(20_000_000, 1)), child("needy", amount(0, 500), amount(1024, 400)),
	)), yarn.DryRunOptions{})
	if got := order(run); got != "needy memory cores" {
		t.Errorf("got %s", got)
	}
	wantProblem(t, run.Problems, "weights-assumed", "fair-scheduler.xml")
}

// capacityReply has leaves that use and wait for memory, given as name, used, pending.
func capacityReply(leaves ...any) string {
	var children []string
	for leaf := range slices.Chunk(leaves, 3) {
		children = append(children, fmt.Sprintf(`{"queueName":%q,"pendingContainers":1,"resources":{"resourceUsagesByPartition":{"partitionName":"","used":%s,"pending":%s}}}`,
			leaf[0], amount(leaf[1].(int), 0), amount(leaf[2].(int), 0)))
	}
	return `{"scheduler":{"schedulerInfo":{"queueName":"root","queues":{"queue":[` + strings.Join(children, ",") + `]}}}}`
}

func TestCapacityOrder(t *testing.T) {
	settings := []string{"root.queues=none,small,big,over", "root.small.capacity=10", "root.big.capacity=50", "root.over.capacity=40",
		"root.small.priority=1", "root.over.priority=9"}
	reply := capacityReply("none", 0, 0, "small", 5120, 0, "big", 10240, 0, "over", 51200, 0)
	for policy, want := range map[string]string{
		"utilization":          "big small over none", // no guarantee comes last, however idle
		"priority-utilization": "small big over none", // priority counts only on the same side of the guarantee
	} {
		cluster := load(t, xmlOf(append(settings, "root.ordering-policy="+policy)...), reply)
		if got := order(dryRun(t, cluster, yarn.DryRunOptions{Hardware: workers(1, 102400, 100)})); got != want {
			t.Errorf("%s: got %s, want %s", policy, got, want)
		}
	}
}

func TestWaitingWithoutALimit(t *testing.T) {
	options := yarn.DryRunOptions{Hardware: workers(1, 102400, 100)}
	run := dryRun(t, load(t, twoQueues(), capacityReply("default", 1024, 2048, "etl", 20480, 2048)), options)
	wantReason(t, run, "root.default", yarn.NotLimited)
	wantReason(t, run, "root.etl", yarn.BehindInOrder, "root.default also waits")

	run = dryRun(t, load(t, twoQueues(), capacityReply("default", 101376, 0, "etl", 0, 2048)), options)
	wantReason(t, run, "root.etl", yarn.OthersBorrowed, "1024 MiB free", "monitor.enable to true")
}

func TestSampleReasonsAndTheirRemedies(t *testing.T) {
	run := dryRun(t, load(t, wholeSample(t)...), yarn.DryRunOptions{})
	masters := wantReason(t, run, "root.etl", yarn.AMLimit, "hold 7680 MiB", "10240 MiB")
	user := wantReason(t, run, "root.default", yarn.UserLimit, "user analyst")
	if full := wantReason(t, run, "root.ml", yarn.ClusterFull); full.Partition != "gpu" || len(full.Settings) > 0 {
		t.Errorf("got %+v", full)
	}
	if !strings.HasSuffix(masters.Application, "_0006") {
		t.Errorf("the waiting application is %q", masters.Application)
	}

	edited := dryRun(t, must(tryLoad(t, edits(masters, user), wholeSample(t)...))(t), yarn.DryRunOptions{})
	wantReason(t, edited, "root.etl", yarn.NotLimited)
	wantReason(t, edited, "root.default", yarn.BehindInOrder)
}

func TestTheSchedulerReplyAloneGivesTheSameReasons(t *testing.T) {
	run := dryRun(t, load(t, sample(t, "scheduler.json")...), yarn.DryRunOptions{})
	if wantReason(t, run, "root.etl", yarn.AMLimit, "estimate"); len(reasonsIn(run, "root.etl")) != 1 {
		t.Errorf("the waiting master is explained twice: %v", reasonsIn(run, "root.etl"))
	}
	wantReason(t, run, "root.default", yarn.UserLimit)
	wantReason(t, run, "root.ml", yarn.ClusterFull)
}

func TestALeafsChildrenAreItsApplications(t *testing.T) {
	run := dryRun(t, load(t, wholeSample(t)...), yarn.DryRunOptions{Parent: "etl"})
	if len(run.Children) != 4 || run.Policy != "fifo" || len(run.Children[0].Reasons) > 0 || run.Children[3].Reasons[0].Code != yarn.AMLimit {
		t.Errorf("got %+v", run)
	}
}

func TestFairSchedulerMasterWaitsAtItsShare(t *testing.T) {
	var texts []string
	for _, name := range []string{"fair-scheduler.xml", "scheduler.json", "nodes.json", "apps.json"} {
		texts = append(texts, read(t, "testdata/fair/"+name))
	}
	reason := wantReason(t, dryRun(t, load(t, texts...), yarn.DryRunOptions{}), "root.team.etl", yarn.AMLimit, "root.team.etl.maxAMShare to 0.07")
	wantReason(t, dryRun(t, must(tryLoad(t, edits(reason), texts...))(t), yarn.DryRunOptions{}), "root.team.etl", yarn.NotLimited)
}

func TestWhatIfCountsWhatRunsUnlessIdle(t *testing.T) {
	request := yarn.Request{Queue: "ml", AM: size(1024, 1), Executor: size(4096, 1), Executors: 4}
	for _, texts := range [][]string{wholeSample(t), sample(t, "scheduler.json", "nodes.json")} {
		cluster := load(t, texts...)
		busy := must(cluster.WhatIf(t.Context(), request, yarn.WhatIfOptions{}))(t)
		idle := must(cluster.WhatIf(t.Context(), request, yarn.WhatIfOptions{Idle: true}))(t)
		if busy.Executors != 0 || idle.Executors != 4 || idle.Partition != "gpu" || idle.MaxContainer.Memory != 16384 {
			t.Errorf("busy %+v\nidle %+v", busy, idle)
		}
	}
}
