package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// compareBusy runs random applications on labelled nodes, and compares metrics with JMX and the order with the scheduler's.
func compareBusy(t *trial) {
	g := limitedCluster(t, "", "x", "y")
	if !g.fair {
		g.queues["user-metrics.enable"] = "true"
	}
	require(t.start(g.setup, true))
	for range 4 + t.IntN(10) {
		if _, err := t.run(pick(t, g.leaves...), pick(t, "alice", "bob", "carol"), pick(t, g.labels...),
			size(1024*(1+t.IntN(2)), 1), size(1024*(1+t.IntN(6)), 1+t.IntN(3)), t.IntN(9)); err != nil {
			t.tally["rejected applications"]++
		}
	}
	time.Sleep(1100 * time.Millisecond) // JMX caches its beans for a second
	t.save("scheduler", "nodes", "apps", "jmx")
	t.compareMetrics(g.fair)
	t.compareOrder(g, "scheduler.json", "apps.json", g.file(), siteFile)
	if !g.fair {
		t.compareOrder(g, "scheduler.json", "apps.json")
	}
}

func (t *trial) beans(files ...string) map[string]map[string]int64 {
	beans := map[string]map[string]int64{}
	for _, b := range must(must(t.load(files...)).Metrics(context.Background(), yarn.MetricsOptions{})).Beans() {
		beans[b.Name] = b.Attributes
	}
	return beans
}

// compareMetrics compares every attribute that we give, from each source, with the bean of the same name in /jmx.
func (t *trial) compareMetrics(fair bool) {
	var dump struct{ Beans []map[string]any }
	require(json.Unmarshal(t.read("jmx.json"), &dump))
	for _, source := range [][]string{{"scheduler.json", t.current.file()}, {"nodes.json", "apps.json", t.current.file()}, {"jmx.json"}} {
		ours := t.beans(source...)
		for _, theirs := range dump.Beans {
			name := fmt.Sprint(theirs["name"])
			if fair && strings.Contains(name, "Partition") { // these contradict the Fair Scheduler's own QueueMetrics
				continue
			}
			for attribute, value := range ours[name] {
				// A node's free room is not the unused guarantee once containers are reserved.
				otherMeaning := strings.HasPrefix(attribute, "Available") && source[0] == "nodes.json"
				if number, present := theirs[attribute].(float64); present && !otherMeaning {
					t.compare("attributes from "+source[0], name+" "+attribute, value, max(int64(number), 0))
				}
			}
			if allocated, _ := theirs["AllocatedMB"].(float64); allocated > 0 && ours[name] == nil && (!fair || !strings.Contains(name, "user=")) {
				t.faultf("%s gives no bean %s", source[0], name)
			}
		}
	}
}

func (t *trial) compareOrder(g *grower, files ...string) {
	cluster := must(t.load(files...))
	for _, path := range slices.Concat(g.parents, g.leaves) {
		for _, label := range g.labels {
			if label != "" && slices.Contains(g.leaves, path) {
				continue
			}
			theirs := strings.Fields(must(t.do("order", path, label)))
			isLeaf := func(path string) bool { return slices.Contains(g.leaves, path) }
			mixed := slices.ContainsFunc(theirs, isLeaf) && len(slices.DeleteFunc(slices.Clone(theirs), isLeaf)) > 0
			if mixed && !slices.Contains(files, g.file()) { // a reply lists leaves first, and so loses the order that breaks exact ties
				continue
			}
			var ours []string
			for _, child := range must(cluster.DryRun(context.Background(), yarn.DryRunOptions{Parent: path, Partition: label})).Children {
				if name := cmp.Or(child.Application, child.Queue); child.Application == "" || slices.Contains(theirs, name) { // it orders only active ones
					ours = append(ours, name)
				}
			}
			if len(theirs) > 1 {
				t.compare("orders", fmt.Sprintf("%s on %q from %v", path, label, files), ours, theirs)
			}
		}
	}
}
