package main

import (
	"context"
	"fmt"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// limitedCluster returns a random cluster of either scheduler, with limits that tend to bind.
func limitedCluster(t *trial, labels ...string) *grower {
	if t.chance(30) {
		return fairCluster(t)
	}
	g := newGrower(t, labels...)
	step := pick(t, 1024, 1024, 512, 256)
	g.site["yarn.scheduler.minimum-allocation-mb"] = fmt.Sprint(step)
	count, each := 2+t.IntN(5), size(step*((16384+t.IntN(32768))/step), 8+t.IntN(17))
	for _, label := range labels {
		g.nodes = append(g.nodes, equalNodes(count, label, each)...)
	}
	g.grow("root", 0, count*int(each.Memory), count*each.VCores)
	g.queues["root.ordering-policy"] = pick(t, "utilization", "priority-utilization")
	for _, leaf := range g.leaves {
		g.queues[leaf+".user-limit-factor"] = pick(t, "1", "1", "0.5", "1.5", "4", "-1")
		g.queues[leaf+".minimum-user-limit-percent"] = pick(t, "100", "100", "50", "20")
		g.queues[leaf+".maximum-am-resource-percent"] = pick(t, "0.1", "0.1", "0.03", "0.25", "1")
		g.queues[leaf+".max-parallel-apps"] = pick(t, "2", "100", "100", "100")
		g.queues[leaf+".maximum-allocation-mb"] = pick(t, "6144", "65536", "65536", "65536", "65536")
		g.queues[leaf+".ordering-policy"] = pick(t, "fifo", "fair")
		g.queues[leaf+".priority"] = pick(t, "0", "1", "2")
	}
	return g
}

func fairCluster(t *trial) *grower {
	g := &grower{trial: t, setup: setup{fair: true, queues: settings{}, site: settings{}}, labels: []string{""}}
	g.nodes = equalNodes(2+t.IntN(5), "", size(1024*(16+t.IntN(32)), 8+t.IntN(17)))
	g.parents, g.leaves = []string{"root", "root.p"}, []string{"root.default", "root.b", "root.p.c", "root.p.d", "root.p.e"}
	policy := pick(t, "fair", "drf")
	g.queues["defaultQueueSchedulingPolicy"] = policy
	for _, path := range append([]string{"root.p"}, g.leaves...) {
		g.queues[path+".weight"] = pick(t, "1", "2", "0.5", "5")
		g.queues[path+".minResources"] = pick(t, "0 mb, 0 vcores", "8192 mb,4 vcores", "memory-mb=20480, vcores=2")
		g.queues[path+".maxResources"] = pick(t, "100%", "60% memory, 80% cpu", "30720 mb, 20 vcores", "memory-mb=40960", "vcores=12", "memory-mb=50%, vcores=50%")
	}
	for _, leaf := range g.leaves {
		g.queues[leaf+".maxAMShare"] = pick(t, "0.5", "0.5", "0.1", "-1")
		g.queues[leaf+".maxRunningApps"] = pick(t, "2", "100", "100")
		g.queues[leaf+".schedulingPolicy"] = pick(t, policy, "fifo", "fair")
	}
	return g
}

// compareWhatIf predicts what a random request gets, submits it, and then does both again after the advised edits.
func compareWhatIf(t *trial) {
	g := limitedCluster(t, []string{"", "x"}[:1+t.IntN(2)]...)
	label := pick(t, g.labels...)
	request := yarn.Request{
		Queue: pick(t, g.leaves...), User: "alice", Partition: &label, Applications: pick(t, 1, 1, 2, 4, 7),
		AM: pick(t, size(0, 0), size(896, 1), size(2432, 1)), Executor: size(1500+t.IntN(7000), 1+t.IntN(4)), Executors: 1 + t.IntN(14),
	}
	neighbour, busy := pick(t, g.leaves...), t.chance(20)
	attempt := func(s setup) *yarn.Outcome {
		if err := t.start(s, busy); err != nil { // a small absolute parent can have more children than vcores
			_, ours := t.load(s.file(), siteFile)
			t.compare("refusals", err.Error(), ours != nil, true)
			return nil
		}
		files := []string{s.file(), siteFile}
		options := yarn.WhatIfOptions{Hardware: s.hardware()}
		if busy {
			if app, err := t.run(neighbour, "bob", label, size(1024, 1), size(3072, 1), 4); err == nil {
				if started, _ := t.granted(app); !started {
					return nil // a neighbour that still waits would compete, which a what-if leaves out
				}
				must(t.do("ask", app, size(3072, 1), 0, label))
				t.settle()
			}
			files, options = append(files, t.save("scheduler", "nodes", "apps")...), yarn.WhatIfOptions{}
		}
		outcome := must(must(t.load(files...)).WhatIf(context.Background(), request, options))
		t.compare("outcomes", fmt.Sprintf("%+v on %q, busy %v in %s (%+v)", request, label, busy, neighbour, outcome.Limit),
			[]int{outcome.Applications, outcome.TotalExecutors}, t.submit(request))
		return outcome
	}
	before := attempt(g.setup)
	if before == nil || before.Limit == nil {
		return
	}
	t.tally[string(before.Limit.Code)]++
	if edited, err := t.apply(*before.Limit); err != nil {
		t.faultf("the remedy %q is refused: %v", before.Limit.Remedy, err)
	} else if edited {
		after := attempt(t.current)
		if after != nil && after.Limit != nil && after.Limit.Code == before.Limit.Code && after.Applications == before.Applications && after.TotalExecutors <= before.TotalExecutors {
			t.faultf("the remedy %q gains nothing: %s", before.Limit.Remedy, after.Limit.Message)
		}
		t.tally["remedies"]++
	}
}

// submit plays a request, and returns how many applications run and how many executors they have.
func (t *trial) submit(r yarn.Request) []int {
	var apps []string
	for range r.Applications {
		if app, err := t.do("submit", r.Queue, r.User, *r.Partition, r.AM, 0); err == nil {
			apps = append(apps, app)
		}
	}
	t.settle()
	for _, app := range apps {
		if started, _ := t.granted(app); !started {
			continue
		} else if _, err := t.do("ask", app, r.Executor, r.Executors, *r.Partition); err != nil {
			return []int{0, 0} // Spark gives up on a container that is too large
		}
	}
	t.settle()
	got := []int{0, 0}
	for _, app := range apps {
		if started, executors := t.granted(app); started {
			got[0], got[1] = got[0]+1, got[1]+executors
		}
	}
	return got
}

// compareFit asks for more executors than a worker holds, and compares the number granted with the fit check's.
func compareFit(t *trial) {
	worker := catalog.Node{
		Memory: sparktune.MiB(pick(t, 6554, 13544, 27088, 54176, 4096+t.IntN(120000))), VCores: pick(t, 2, 4, 8, 16, 32),
		Step: sparktune.MiB(pick(t, 1, 256, 512, 1024)), MemoryOnly: t.chance(50),
	}
	workers := 1 + t.IntN(3)
	s := setup{
		queues: settings{"root.queues": "default", "root.default.capacity": "100", "maximum-am-resource-percent": "1"},
		site: settings{
			"yarn.scheduler.minimum-allocation-mb": fmt.Sprint(int(worker.Step)), "yarn.scheduler.maximum-allocation-mb": fmt.Sprint(int(worker.Memory)),
			"yarn.scheduler.maximum-allocation-vcores": "32000",
		},
		nodes: equalNodes(workers, "", size(int(worker.Memory), worker.VCores)),
	}
	if !worker.MemoryOnly {
		s.queues["resource-calculator"] = dominant
	}
	for range 3 {
		// Sizes near a whole fraction of the worker are where rounding decides.
		container := worker.Memory/sparktune.MiB(1+t.IntN(6)) + sparktune.MiB(pick(t, 0, 0, 1, -1, -200, -t.IntN(900)))
		executor := catalog.Executor{Cores: 1 + t.IntN(worker.VCores/pick(t, 1, 2)), Heap: max(container-384, 512), Overhead: 384}
		if t.chance(30) {
			executor.Heap, executor.Overhead = max(container*10/11, 512), 0
		}
		master, promised := size(0, 0), workers*worker.Holds(executor)
		if t.chance(30) {
			master, promised = size(896, 1), promised-worker.Holds(executor)+worker.Beside(896, 1).Holds(executor)
		}
		require(t.start(s, false))
		granted := 0
		if app, err := t.run("default", "alice", noLabel, master, size(int(executor.Container()), executor.Cores), promised+5); err == nil {
			_, granted = t.granted(app)
		}
		// A request that would round up past the worker is cut to the maximum allocation, and granted on some workers. The fit check does not count on that.
		if asked := executor.Container(); asked <= worker.Memory && (asked+worker.Step-1)/worker.Step*worker.Step > worker.Memory {
			t.compare("promises within the last step", fmt.Sprint(asked), promised <= granted, true)
			continue
		}
		t.compare("executor counts", fmt.Sprintf("%+v on %d of %+v beside %v", executor.Container(), workers, worker, master), promised, granted)
	}
}
