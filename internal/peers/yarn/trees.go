package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/diagnostics/yarn"
)

const gpu = "yarn.io/gpu"

// A grower makes a random tree of the Capacity Scheduler.
type grower struct {
	*trial
	setup
	mode    string // percent, weight, absolute or vector
	labels  []string
	gpus    bool
	leaves  []string
	parents []string
}

func newGrower(t *trial, labels ...string) *grower {
	g := &grower{trial: t, setup: setup{queues: settings{}, site: settings{}}, labels: labels}
	g.mode = pick(t, "percent", "percent", "weight", "absolute", "vector", "vector", "vector")
	if g.mode == "vector" {
		g.queues["legacy-queue-mode.enabled"] = "false"
	}
	if t.chance(50) {
		g.queues["resource-calculator"] = dominant
	}
	return g
}

func key(path, label, setting string) string {
	if label != "" {
		path += ".accessible-node-labels." + label
	}
	return path + "." + setting
}

// split returns positive whole parts of total.
func (g *grower) split(total, parts int) []int {
	amounts := slices.Repeat([]int{1}, parts)
	left := max(total-parts, 0)
	for i := range parts - 1 {
		taken := g.IntN(2*left/(parts-i) + 1)
		amounts[i], left = amounts[i]+taken, left-taken
	}
	amounts[parts-1] += left
	return amounts
}

// grow gives a queue children, which in absolute mode share out memory and vcores.
func (g *grower) grow(path string, depth, memory, vcores int) {
	names := make([]string, 1+g.IntN(4))
	for i := range names {
		names[i] = strings.TrimPrefix(path[strings.LastIndex(path, ".")+1:], "root") + string(rune('a'+i))
	}
	g.queues[path+".queues"], g.parents = strings.Join(names, ","), append(g.parents, path)
	memories, cores := g.split(memory, len(names)), g.split(vcores, len(names))
	for _, label := range g.labels {
		tenths := g.split(1000, len(names))
		for i, name := range names {
			least, most := g.spell(tenths[i], memories[i], cores[i], depth)
			g.queues[key(path+"."+name, label, "capacity")] = least
			if g.chance(50) && most != "" {
				g.queues[key(path+"."+name, label, "maximum-capacity")] = most
			}
		}
	}
	for i, name := range names {
		if depth < 2 && g.chance(35) {
			g.grow(path+"."+name, depth+1, memories[i], cores[i])
		} else {
			g.leaves = append(g.leaves, path+"."+name)
		}
	}
}

func (g *grower) spell(tenths, memory, vcores, depth int) (least, most string) {
	percent, weight := fmt.Sprint(float64(tenths)/10), pick(g.trial, "1w", "2w", "3w", "7w", "0.5w", "12.5w")
	absolute, most := fmt.Sprintf("[memory=%d,vcores=%d]", memory, vcores), fmt.Sprint(tenths/10+1+g.IntN(100-min(tenths/10, 99)))
	if tenths == 1000 {
		most = "100"
	}
	ceiling := ""
	if depth == 0 {
		ceiling = fmt.Sprintf("[memory=%d,vcores=%d]", memory+g.IntN(memory+1), vcores+g.IntN(vcores+1))
	}
	switch g.mode {
	case "percent":
		return percent, most
	case "weight":
		return weight, most
	case "absolute":
		return absolute, ceiling
	}
	part := func(amount int) string { return pick(g.trial, fmt.Sprint(amount), percent+"%", weight) }
	mixed := "[memory=" + part(memory) + ",vcores=" + part(vcores)
	if g.gpus {
		mixed += "," + gpu + "=" + part(1+g.IntN(4))
	}
	return pick(g.trial, percent, weight, absolute, mixed+"]", mixed+"]"), pick(g.trial, most, ceiling, "[memory="+most+"%,vcores="+fmt.Sprint(vcores*2)+"]")
}

// spoil writes one setting as people mistype it, or in a way that Hadoop may refuse.
func (g *grower) spoil() {
	path, label := pick(g.trial, slices.Concat(g.leaves, g.parents)...), pick(g.trial, g.labels...)
	switch g.IntN(8) {
	case 0:
		g.queues[path+".accessible-node-labels"] = pick(g.trial, "x", "y", " ", "")
		g.queues[pick(g.trial, g.leaves...)+".accessible-node-labels"] = pick(g.trial, "*", "x", "x,y")
	case 1:
		setting, value, _ := strings.Cut(pick(g.trial, "state=STOPPED", "state=stopped", "state=DRAINING", "ordering-policy=fair", "ordering-policy=utilization",
			"maximum-allocation-mb=70000", "maximum-allocation=memory-mb=8G,vcores=2", "user-limit-factor=two", "priority=1.5"), "=")
		g.queues[path+"."+setting] = value
		g.queues[pick(g.trial, g.leaves...)+".state"] = "RUNNING"
	case 2:
		delete(g.queues, key(path, label, "capacity"))
	default:
		g.queues[key(path, label, pick(g.trial, "capacity", "maximum-capacity"))] = pick(g.trial,
			"50%", "0", "-1", "101", "2w", "-1w", "20000w", " 25 ", "\n25\n", "25f", "1e1", "[memory=4GB,vcores=2]", "[memory=4G,vcores=2]", "[memory=4Gi,vcores=2]",
			"[memory=1.5Gi,vcores=2]", "[memory=1.5Gi,vcores=50%]", "[memory=2000mb]", "[memory-mb=4096, vcores=2]", "[memory = 4096,vcores=2]", "[vcores=4]",
			"[memory=50%,vcores=2w]", "[memory=2w,vcores=2w]", "[memory=999999,vcores=999]", "[memory=1,vcores=1]", "[memory=4096,vcore=2]")
	}
}

// compareTree compares the effective resources and warnings of a random tree, or that both sides refuse it.
func compareTree(t *trial) {
	g := newGrower(t, []string{"", "x", "y"}[:1+t.IntN(3)]...)
	if g.gpus = t.chance(3) || g.queues["resource-calculator"] != "" && t.chance(50); g.gpus {
		g.site["yarn.resource-types"] = gpu
	}
	for _, label := range g.labels {
		for range 1 + t.IntN(3) {
			n := node{label, size(pick(t, 1024*(4+t.IntN(120)), 3000+t.IntN(200000)), 2+t.IntN(62))}
			if g.gpus {
				n.size.Custom = map[string]int64{gpu: 1 + t.Int64N(8)}
			}
			g.nodes = append(g.nodes, n)
		}
	}
	g.grow("root", 0, 20000+t.IntN(200000), 30+t.IntN(100))
	if t.chance(40) {
		g.spoil()
	}
	refusal := t.start(g.setup, false)
	cluster, err := t.load(capacityFile, siteFile)
	if t.compare("acceptance", "the file", err == nil, refusal == nil); err != nil || refusal != nil {
		if t.tally["refused"]++; t.faults != nil {
			t.faultf("ours: %v; YARN's: %v", err, refusal)
		}
		return
	}
	rows := strings.Fields(must(t.do("shares")))
	ours, err := cluster.Capacity(context.Background(), yarn.CapacityOptions{Hardware: g.hardware()})
	_, refusal = t.do("refresh")
	if t.compare("acceptance at a refresh", "the file", err == nil, refusal == nil); err != nil {
		return
	}
	t.tally["trees"]++
	t.compareShares(ours, rows)
}

func (t *trial) compareShares(ours *yarn.Capacities, rows []string) {
	shares, ourWarnings, theirWarnings := map[string]string{}, map[string]bool{}, map[string]bool{}
	starved := map[string]bool{}
	for _, q := range ours.Queues {
		starved[q.Queue] = starved[q.Queue] || strings.Contains(q.Min.String()+",", "=0,")
		shares[q.Queue+"|"+q.Partition] = q.Min.String() + "|" + q.Max.String()
	}
	for _, w := range ours.Warnings {
		ourWarnings[w.Queue+"|"+w.Kind] = true
	}
	for _, row := range rows {
		if fields := strings.Split(row, "|"); len(fields) == 2 {
			theirWarnings[row] = true
		} else if subject := fields[0] + "|" + fields[1]; fields[0] != "root" {
			t.compare("shares", subject, shares[subject], must(yarn.ParseResources(fields[2])).String()+"|"+must(yarn.ParseResources(fields[3])).String())
		}
	}
	// Under a parent that has none of a resource Hadoop computes 0/0, and the NaN hides some warnings and raises another.
	fromNaN := func(warning string, _ bool) bool {
		path, kind, _ := strings.Cut(warning, "|")
		return kind == "BRANCH_UNDERUTILIZED" && starved[path] || kind == "QUEUE_ZERO_RESOURCE" && starved[path[:max(strings.LastIndex(path, "."), 0)]]
	}
	maps.DeleteFunc(ourWarnings, fromNaN)
	maps.DeleteFunc(theirWarnings, fromNaN)
	t.compare("sets of warnings", "the tree", slices.Sorted(maps.Keys(ourWarnings)), slices.Sorted(maps.Keys(theirWarnings)))
}
