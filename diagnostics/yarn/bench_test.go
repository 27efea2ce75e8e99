package yarn_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

// largeCluster returns the XML and the scheduler reply of a cluster with 10 partitions, where every leaf waits on one of them.
func largeCluster(queues int) (configuration, reply string) {
	const perParent = 49
	labels := strings.Split(",a,b,c,d,e,f,g,h,i", ",")
	settings, described := []string{vectors, dominant}, 0
	describe := func(path string, leaves int, children []string) string {
		described++
		var usages []string
		for i, label := range labels {
			if infix := ".accessible-node-labels." + label; path != "root" {
				settings = append(settings, path+strings.TrimSuffix(infix, ".accessible-node-labels.")+".capacity=[memory=2w,vcores=1w]")
			}
			pending := `"memory":0,"vCores":0`
			if i == described%len(labels) {
				pending = `"memory":2048,"vCores":1`
			}
			usages = append(usages, fmt.Sprintf(`{"partitionName":%q,"used":{"memory":%d,"vCores":%d},"pending":{%s}}`, label, 16384*leaves, leaves, pending))
		}
		return fmt.Sprintf(`{"queueName":%q,"numActiveApplications":1,"users":{"user":{"username":"u","resources":{"resourceUsagesByPartition":[%s]}}},"resources":{"resourceUsagesByPartition":[%[2]s]},"queues":{"queue":[%s]}}`,
			path, strings.Join(usages, ","), strings.Join(children, ","))
	}
	var parents, parentNames []string
	for p := range queues / (perParent + 1) {
		var leaves, names []string
		for l := range perParent {
			names, leaves = append(names, fmt.Sprint("l", l)), append(leaves, describe(fmt.Sprintf("root.p%d.l%d", p, l), 1, nil))
		}
		parentNames, parents = append(parentNames, fmt.Sprint("p", p)), append(parents, describe(fmt.Sprint("root.p", p), perParent, leaves))
		settings = append(settings, fmt.Sprintf("root.p%d.queues=%s", p, strings.Join(names, ",")))
	}
	reply = `{"scheduler":{"schedulerInfo":` + describe("root", len(parents)*perParent, parents) + "}}"
	return xmlOf(append(settings, "root.queues="+strings.Join(parentNames, ","))...), reply
}

func largeHardware(queues int) yarn.Hardware {
	hardware := yarn.Hardware{Partitions: map[string]yarn.Partition{}}
	for _, label := range strings.Split(",a,b,c,d,e,f,g,h,i", ",") {
		hardware.Partitions[label] = yarn.Partition{Total: size(24576*sparktune.MiB(queues), 2*queues)}
	}
	return hardware
}

func BenchmarkCapacityAndDryRun(b *testing.B) {
	for _, queues := range []int{1250, 5000, 20000} {
		b.Run(fmt.Sprint(queues, "-queues"), func(b *testing.B) {
			configuration, reply := largeCluster(queues)
			cluster, hardware := load(b, configuration, reply), largeHardware(queues)
			for b.Loop() {
				all := must(cluster.Capacity(b.Context(), yarn.CapacityOptions{Hardware: hardware}))(b)
				run := must(cluster.DryRun(b.Context(), yarn.DryRunOptions{Hardware: hardware}))(b)
				if len(all.Queues) != (queues+1)*10 || len(run.Children[0].Reasons) < 49 {
					b.Fatalf("%d rows, %d reasons under the first child", len(all.Queues), len(run.Children[0].Reasons))
				}
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	configuration, reply := largeCluster(5000)
	for name, text := range map[string]string{"xml": configuration, "reply": reply} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				load(b, text)
			}
		})
	}
}

func BenchmarkWhatIf(b *testing.B) {
	cluster, options := load(b, twoQueues()), yarn.WhatIfOptions{Hardware: workers(100, 54176, 16)}
	for name, executors := range map[string]int{"granted": 10, "limited": 500} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(cluster.WhatIf(b.Context(), yarn.Request{Queue: "etl", Executor: size(9000, 4), Executors: executors, Applications: 3}, options))(b)
			}
		})
	}
}
