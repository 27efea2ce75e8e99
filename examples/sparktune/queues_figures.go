package main

import (
	"fmt"
	"io"

	"github.com/sparktune/sparktune/diagnostics/yarn"
)

type queuesCapacityCommand struct {
	queueFiles
	queueEdits
}

func (*queuesCapacityCommand) Help() string {
	return `The partitions' sizes come from --resources, or from a saved /ws/v1/cluster/nodes.
A file that the ResourceManager would refuse exits with status 1.

Example:

    sparktune queues capacity capacity-scheduler.xml --resources memory-mb=98304,vcores=48 --resources gpu:memory-mb=49152,vcores=16`
}

func (cmd *queuesCapacityCommand) Run(c *console) error {
	cluster, hardware, err := cmd.apply(c, cmd.queueFiles)
	if err != nil {
		return err
	}
	result, err := cluster.Capacity(c.ctx, yarn.CapacityOptions{Hardware: hardware})
	if err != nil {
		return namingResourcesFlag(err)
	}
	return c.finish(result, result.Problems, func(w io.Writer) {
		t := newTable("PARTITION", "QUEUE", ">MIN MiB/vcores", ">MAX MiB/vcores")
		for _, q := range result.Queues {
			t.add(partitionName(q.Partition), q.Queue, resourcesCell(&q.Min), resourcesCell(&q.Max))
		}
		t.write(w)
	})
}

type queuesMetricsCommand struct {
	queueFiles
	Beans bool `help:"Print JSON beans under YARN's own JMX names, as /jmx does."`
}

func (*queuesMetricsCommand) Help() string {
	return `Reads a saved /ws/v1/cluster/scheduler, or /jmx, or /ws/v1/cluster/nodes and /apps.

Example:

    sparktune queues metrics scheduler.json nodes.json`
}

type beansDocument struct {
	envelope
	Beans []yarn.Bean `json:"beans"`
}

func (cmd *queuesMetricsCommand) Run(c *console) error {
	cluster, err := cmd.load(c, yarn.Options{})
	if err != nil {
		return err
	}
	result, err := cluster.Metrics(c.ctx, yarn.MetricsOptions{})
	if err != nil {
		return err
	}
	if cmd.Beans {
		c.json = true
		return c.finish(beansDocument{newEnvelope(result.Problems), result.Beans()}, result.Problems, nil)
	}
	return c.finish(result, result.Problems, func(w io.Writer) {
		fmt.Fprintln(w, "Figures are MiB/vcores; ? is what the files do not say. A parent includes its children.")
		writeMetrics(w, "By queue, over all partitions", result.Queues)
		writeMetrics(w, "By partition", result.Partitions)
		if len(result.Partitions) > 1 {
			writeMetrics(w, "By partition and queue", result.PartitionQueues)
		}
		writeMetrics(w, "By user", result.Users)
	})
}

func writeMetrics(w io.Writer, title string, rows []yarn.Metric) {
	if len(rows) == 0 {
		return
	}
	var t *table
	for _, m := range rows {
		var headings, cells []string
		if m.Partition != nil {
			headings, cells = append(headings, "PARTITION"), append(cells, partitionName(*m.Partition))
		}
		if m.Queue != "" {
			headings, cells = append(headings, "QUEUE"), append(cells, m.Queue)
		}
		if m.User != "" {
			headings, cells = append(headings, "USER"), append(cells, m.User)
		}
		if t == nil {
			t = newTable(append(headings, ">ALLOCATED", ">PENDING", ">RESERVED", ">AVAILABLE")...)
		}
		t.add(append(cells, resourcesCell(m.Allocated), resourcesCell(m.Pending), resourcesCell(m.Reserved), resourcesCell(m.Available))...)
	}
	fmt.Fprintf(w, "\n%s\n", title)
	t.write(w)
}
