package yarn_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// twoQueues gives etl a quarter of the cluster.
func twoQueues(settings ...string) string {
	return xmlOf(append([]string{"root.queues=default,etl", "root.default.capacity=75", "root.etl.capacity=25"}, settings...)...)
}

func whatIf(t *testing.T, cluster *yarn.Cluster, hardware yarn.Hardware, request yarn.Request) *yarn.Outcome {
	t.Helper()
	return must(cluster.WhatIf(t.Context(), request, yarn.WhatIfOptions{Hardware: hardware}))(t)
}

func edits(reasons ...yarn.Reason) map[string]string {
	settings := map[string]string{}
	for _, r := range reasons {
		for _, s := range r.Settings {
			settings[s.Key] = s.Value
		}
	}
	return settings
}

func TestWhatIfNamesTheBindingLimit(t *testing.T) {
	const free = "root.etl.user-limit-factor=-1"
	gpu := "gpu"
	for _, c := range []struct {
		why                     string
		file                    string
		change                  func(*yarn.Request)
		applications, executors int
		code                    sparktune.Code
		remedy                  string
	}{
		{"a lone user stops one container past the guarantee", twoQueues(), nil, 1, 4, yarn.UserLimit, "user-limit-factor to 2.3"},
		{"without that cap all are granted", twoQueues(free), nil, 1, 10, "", ""},
		{"the maximum is never passed", twoQueues(free, "root.etl.maximum-capacity=50"), nil, 1, 7, yarn.QueueAtMax, "maximum-capacity to 65"},
		{"an absolute maximum is raised as an amount", twoQueues(free, vectors, "root.etl.maximum-capacity=[memory=20480,vcores=8]"), nil, 1, 4, yarn.QueueAtMax, "[memory=41984,vcores=8]"},
		{"vcores count only for the dominant calculator", twoQueues(free, dominant), func(r *yarn.Request) { r.Executor.VCores = 4 }, 1, 7, yarn.ClusterFull, "9 vcores"},
		{"the total would hold six, the nodes four", twoQueues(free), func(r *yarn.Request) { r.Executor.Memory, r.Executors = 9000, 6 }, 1, 4, yarn.FitsNoNode, "smaller"},
		{"too large is rejected, not trimmed", twoQueues("root.etl.maximum-allocation-mb=2048"), nil, 0, 0, yarn.ContainerTooLarge, "maximum-allocation-mb to 4096"},
		{"stopped", twoQueues("root.etl.state=STOPPED"), nil, 0, 0, yarn.QueueStopped, "state to RUNNING"},
		{"no guarantee means no applications", twoQueues("root.default.capacity=100", "root.etl.capacity=0"), nil, 0, 0, yarn.MaxApplications, "maximum-applications to 1"},
		{"a label without nodes", twoQueues(), func(r *yarn.Request) { r.Partition = &gpu }, 0, 0, yarn.NoUsableNode, "label gpu"},
		{"a parent's cap holds too", twoQueues(free, "root.max-parallel-apps=1"), func(r *yarn.Request) { r.Applications = 2 }, 1, 10, yarn.RunningAppCap, "root.max-parallel-apps to 2"},
		{"a user's masters get a part of the guarantee", twoQueues(), func(r *yarn.Request) { r.Applications, r.Executors = 3, 1 }, 2, 1, yarn.UserAMLimit, "percent to 0.13"},
		{"an unmanaged master is charged the minimum", twoQueues(), func(r *yarn.Request) { r.AM, r.Applications, r.Executors = yarn.Resources{}, 3, 1 }, 2, 1, yarn.UserAMLimit, "percent to 0.13"},
		{
			"a queue made on submission follows its template",
			twoQueues(vectors, "root.etl.auto-queue-creation-v2.enabled=true", "root.etl.auto-queue-creation-v2.leaf-template.maximum-capacity=25"),
			func(r *yarn.Request) { r.Queue = "root.etl.alice" }, 1, 3, yarn.QueueAtMax, "root.etl.alice.maximum-capacity",
		},
		{"the Fair Scheduler tests vcores under any policy", fairQueue("<maxResources>65536 mb, 4 vcores</maxResources>"), nil, 1, 3, yarn.QueueAtMax, "65536 mb, 11 vcores"},
		{"and does not waive its limit for a first master", fairQueue("<maxAMShare>0.01</maxAMShare>"), nil, 0, 0, yarn.AMLimit, "maxAMShare to 0.02"},
	} {
		t.Run(c.why, func(t *testing.T) {
			request := yarn.Request{Queue: "etl", AM: size(896, 1), Executor: size(4000, 1), Executors: 10}
			if c.change != nil {
				c.change(&request)
			}
			got := whatIf(t, load(t, c.file), workers(4, 16384, 8), request)
			var limit yarn.Reason
			if got.Limit != nil {
				limit = *got.Limit
			}
			if got.Applications != c.applications || got.Starts != (c.applications > 0) || got.Executors != c.executors || limit.Code != c.code || !strings.Contains(limit.Remedy, c.remedy) {
				t.Errorf("%d applications with %d executors, %s: %s; %s\nwant %d with %d, %s: %s",
					got.Applications, got.Executors, limit.Code, limit.Message, limit.Remedy, c.applications, c.executors, c.code, c.remedy)
			}
		})
	}
}

func fairQueue(elements string) string {
	return `<allocations><queue name="etl">` + elements + `</queue></allocations>`
}

func TestUserProblemApplicationsWaitOnTheAMLimitWithCapacityToSpare(t *testing.T) {
	hardware := workers(4, 28160, 8)
	hardware.MinAllocation = size(512, 1)
	request := yarn.Request{AM: size(2560, 1), Executor: size(10240, 2), Executors: 1, Applications: 5}
	got := whatIf(t, load(t, xmlOf("root.queues=default", "root.default.capacity=100")), hardware, request)
	if got.Applications != 4 || got.Limit.Code != yarn.AMLimit || !containsAll(got.Limit.Message, []string{"11264 MiB", "12800 MiB"}) {
		t.Errorf("%d run: %+v", got.Applications, got.Limit)
	}
	if !containsAll(got.Limit.Remedy, []string{"maximum-am-resource-percent to 0.11", "smaller application masters", "executors do not help"}) {
		t.Errorf("remedy: %s", got.Limit.Remedy)
	}
}

func TestUserProblemOneOfTwoExecutorsFitsBesideTheMaster(t *testing.T) {
	request := yarn.Request{AM: size(1024, 1), Executor: size(20275, 4), Executors: 2}
	got := whatIf(t, load(t, xmlOf("root.queues=default", "root.default.capacity=100")), workers(1, 40960, 16), request)
	if got.Executors != 1 || got.Executor.Memory != 20480 || got.Limit.Code != yarn.ClusterFull {
		t.Errorf("%d executors of %v: %+v", got.Executors, got.Executor, got.Limit)
	}
}

func TestUserProblemOversizedExecutorIsRefusedWithTheLimit(t *testing.T) {
	hardware := workers(4, 262144, 32)
	hardware.MaxAllocation = size(52224, 32)
	got := whatIf(t, load(t, twoQueues()), hardware, yarn.Request{Executor: size(204800, 4), Executors: 1})
	if got.Starts || got.MaxContainer.Memory != 52224 || !containsAll(got.Limit.Message, []string{"204800", "52224"}) {
		t.Errorf("starts %v, largest %v: %+v", got.Starts, got.MaxContainer, got.Limit)
	}
	if want := (yarn.Setting{File: "yarn-site.xml", Key: "yarn.scheduler.maximum-allocation-mb", Value: "204800"}); len(got.Limit.Settings) != 1 || got.Limit.Settings[0] != want {
		t.Errorf("settings: %v", got.Limit.Settings)
	}
}

func TestFollowingRemediesEndsWithAllThatTheNodesHold(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 400 {
		file := xmlOf(pick(vectors, "yarn.unused=1"), pick(dominant, "yarn.unused=1"), "root.queues=a,b", "root.a.capacity=40", "root.b.capacity=60",
			"root.a.queues=x,y", "root.a.x.capacity=30", "root.a.y.capacity=70", "root.a.maximum-capacity="+pick("40", "70", "100"),
			"root.a.x.maximum-capacity="+pick("30", "60", "100"), "root.a.x.user-limit-factor="+pick("0.5", "1", "3", "-1"),
			"root.a.max-parallel-apps="+pick("1", "100"), "root.a.x.maximum-applications="+pick("1", "100"), "root.a.x.maximum-allocation-mb="+pick("2048", "8192"))
		request := yarn.Request{Queue: "x", AM: size(1024, 1), Executor: size(sparktune.MiB(1024+random.IntN(3000)), 1), Executors: 1 + random.IntN(6), Applications: 1 + random.IntN(4)}
		settings := map[string]string{}
		for round := 0; ; round++ {
			got := whatIf(t, must(tryLoad(t, settings, file))(t), workers(8, 16384, 8), request)
			if got.Limit == nil {
				break
			}
			if len(got.Limit.Settings) == 0 || round == 8 {
				t.Fatalf("%+v stays limited with %v under\n%s%+v", request, settings, file, got.Limit)
			}
			for key, value := range edits(*got.Limit) {
				settings[key] = value
			}
		}
	}
}

func TestWhatIfRefusesBadRequests(t *testing.T) {
	cluster := load(t, xmlOf("root.queues=a,b", "root.a.capacity=100", "root.a.queues=x", "root.a.x.capacity=100", "root.b.queues=x"))
	for want, request := range map[string]yarn.Request{
		"root.a.x, root.b.x": {Queue: "x"},
		"a leaf":             {Queue: "root.a"},
		`"default"`:          {},
		"executor count":     {Queue: "a.x", Executors: -1},
		"some memory":        {Queue: "a.x", Executors: 1},
		"amounts from 0":     {Queue: "a.x", AM: size(-1, 0)},
	} {
		_, err := cluster.WhatIf(t.Context(), request, yarn.WhatIfOptions{Hardware: workers(1, 8192, 4)})
		if _, ok := errors.AsType[*sparktune.OptionError](err); !ok || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v, want an option error with %s", request, err, want)
		}
	}
	_, err := cluster.WhatIf(t.Context(), yarn.Request{Queue: "a.x"}, yarn.WhatIfOptions{})
	wantInputError(t, err, "partition-size-unknown", "/ws/v1/cluster/nodes")
}

func TestWhatIfSaysWhatItCouldNotCheck(t *testing.T) {
	total := yarn.Hardware{Partitions: map[string]yarn.Partition{"": {Total: size(65536, 32)}}}
	got := whatIf(t, load(t, twoQueues()), total, yarn.Request{Executor: size(30000, 1), Executors: 1})
	if !got.Starts || got.MaxContainer != nil {
		t.Errorf("starts %v, largest container %v", got.Starts, got.MaxContainer)
	}
	wantProblem(t, got.Problems, "maximum-allocation-unknown", "yarn-site.xml")
	wantProblem(t, got.Problems, "nodes-unknown", "/ws/v1/cluster/nodes")
}
