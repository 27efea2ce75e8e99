package yarn_test

import (
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

func Example() {
	paths, _ := filepath.Glob("../../examples/sample/yarn/*")
	cluster, err := yarn.Load(context.Background(), sparktune.SourcesAt(paths...), yarn.Options{})
	if err != nil {
		log.Fatal(err)
	}
	run, err := cluster.DryRun(context.Background(), yarn.DryRunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, child := range run.Children {
		fmt.Println(child.Queue, child.Reasons[0].Code, child.Reasons[0].Settings)
	}
	// Output:
	// root.ml cluster-full []
	// root.etl am-limit [{capacity-scheduler.xml yarn.scheduler.capacity.root.etl.maximum-am-resource-percent 0.13}]
	// root.default user-limit [{capacity-scheduler.xml yarn.scheduler.capacity.root.default.user-limit-factor 1.1}]
}

// Ask what a queue would grant on a cluster that is only planned.
func ExampleCluster_WhatIf() {
	const configuration = `<configuration>
	  <property><name>yarn.scheduler.capacity.root.queues</name><value>default,etl</value></property>
	  <property><name>yarn.scheduler.capacity.root.default.capacity</name><value>75</value></property>
	  <property><name>yarn.scheduler.capacity.root.etl.capacity</name><value>25</value></property>
	</configuration>`
	ctx := context.Background()
	cluster, err := yarn.Load(ctx, []sparktune.Source{sparktune.SourceOf("capacity-scheduler.xml", []byte(configuration))}, yarn.Options{})
	if err != nil {
		log.Fatal(err)
	}
	planned := yarn.Hardware{
		Partitions:    map[string]yarn.Partition{"": {Total: yarn.Resources{Memory: 10 * 48 * sparktune.GiB, VCores: 10 * 16}, Nodes: 10}},
		MaxAllocation: yarn.Resources{Memory: 48 * sparktune.GiB},
	}
	request := yarn.Request{Queue: "etl", Executor: yarn.Resources{Memory: 12 * sparktune.GiB, VCores: 4}, Executors: 20}
	outcome, err := cluster.WhatIf(ctx, request, yarn.WhatIfOptions{Hardware: planned, Idle: true})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Executors, "executors:", outcome.Limit.Code)
	fmt.Println(outcome.Limit.Remedy)
	// Output:
	// 11 executors: user-limit
	// set yarn.scheduler.capacity.root.etl.user-limit-factor to 1.9, or ask for less
}
