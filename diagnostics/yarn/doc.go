// Package yarn answers questions about YARN's queues from files that an operator can save, without
// contacting the cluster.
//
// [Load] reads any mix of these, in any order, and tells them apart by content:
//
//	capacity-scheduler.xml or fair-scheduler.xml    the queues' settings
//	yarn-site.xml, resource-types.xml or /conf      container sizes and custom resources
//	/ws/v1/cluster/scheduler                        what each queue holds and waits for
//	/ws/v1/cluster/nodes or /metrics                each partition's size, each node's free room
//	/ws/v1/cluster/apps                             what each application waits for
//	/jmx                                            YARN's own queue metrics
//
// The resulting [Cluster] answers four questions:
//
//   - [Cluster.Capacity]: each queue's effective minimum and maximum on each partition.
//   - [Cluster.Metrics]: what is allocated, pending, reserved and available.
//   - [Cluster.DryRun]: who is served first, why a queue or application waits, and which setting frees it.
//   - [Cluster.WhatIf]: whether a request would start, and how many executors it would get.
//
// Where the XML and a scheduler reply are both given, settings come from the XML and use from the reply,
// so an edited file shows what an edit would do. A partition is named by its node label, and the default
// partition by the empty string.
package yarn
