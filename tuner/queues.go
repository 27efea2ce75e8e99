package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/strategy"
)

// whatIf asks what the recipe's queue grants on an idle cluster of such nodes, under Dataproc's allocation sizes.
func (c *clusterCase) whatIf(ctx context.Context, r strategy.Recipe, request yarn.Request, node catalog.Node, nodes int) (*yarn.Outcome, error) {
	request.Queue, request.Partition = c.queues[r.Name], new("")
	if am := r.ApplicationMaster; am.Cores > 0 {
		request.AM = container(am)
	}
	total := yarn.Resources{Memory: node.Memory * sparktune.MiB(nodes), VCores: node.VCores * nodes}
	return c.yarn.WhatIf(ctx, request, yarn.WhatIfOptions{Idle: true, Hardware: yarn.Hardware{
		Partitions:    map[string]yarn.Partition{"": {Total: total, Nodes: nodes}},
		CountCores:    !node.MemoryOnly,
		MinAllocation: yarn.Resources{Memory: 1, VCores: 1},
		MaxAllocation: yarn.Resources{Memory: node.Memory, VCores: node.VCores},
	}})
}

func container(e catalog.Executor) yarn.Resources {
	return yarn.Resources{Memory: e.Container(), VCores: e.Cores}
}

// limitContainers gives each recipe its queue's allocation limit, which holds on any machine.
func (c *clusterCase) limitContainers(ctx context.Context) error {
	if c.yarn == nil {
		return nil
	}
	boundless := catalog.Node{Memory: 1 << 26, VCores: 1 << 12}
	for i := range c.workload.Recipes {
		r := &c.workload.Recipes[i]
		c.queues[r.Name] = cmp.Or(c.queues[r.Name], "default")
		outcome, err := c.whatIf(ctx, *r, yarn.Request{Executor: yarn.Resources{Memory: 1, VCores: 1}, Executors: 1}, boundless, 2)
		if _, unknown := errors.AsType[*sparktune.OptionError](err); unknown {
			c.warn("queue-unknown", r.Name, "no queue limit is applied: %v", err)
			delete(c.queues, r.Name)
			continue
		} else if err != nil {
			return fmt.Errorf("queues of cluster %s: %w", c.name, err)
		}
		if most := outcome.MaxContainer; most != nil && (most.Memory < boundless.Memory || most.VCores < boundless.VCores) {
			r.MaxContainer = catalog.Node{Memory: most.Memory, VCores: most.VCores}
		}
	}
	return nil
}

// limitCounts lowers each recipe's counts to what its queue grants one run on the planned cluster, and says what binds.
func (c *clusterCase) limitCounts(ctx context.Context, cluster *Cluster) error {
	if c.yarn == nil {
		return nil
	}
	for i, load := range cluster.Workload.Recipes {
		r := &cluster.Recipes[i]
		if r.Queue == "" {
			continue
		}
		because := func(format string, args ...any) string {
			message := fmt.Sprintf(format, args...)
			cluster.Why = append(cluster.Why, strategy.Reason{Code: "queue-limit", Recipe: r.Name, Message: message})
			return message
		}
		if limit := load.MaxContainer; limit.Memory > 0 && r.Executor.Cores < cluster.Draft.Executor.Cores {
			because("%s: queue %s grants containers of at most %d MiB and %d vcores (maximum-allocation), so executors have %d cores",
				yarn.ContainerTooLarge, r.Queue, min(limit.Memory, cluster.Node.Memory), min(limit.VCores, cluster.Node.VCores), r.Executor.Cores)
		}
		if load.ClusterMode {
			load.ApplicationMaster.Heap = max(load.ApplicationMaster.Heap, r.DriverHeap)
		}
		request := yarn.Request{Executor: container(r.Executor), Executors: max(r.Max, r.Instances)}
		alone, err := c.whatIf(ctx, load, request, cluster.Node, cluster.Size().Total())
		if err != nil {
			return queueMisfit(r.Name, err)
		}
		if limit := alone.Limit; limit != nil && (!alone.Starts || alone.Executors == 0) {
			return &strategy.FitError{Limit: limit.Code, Recipe: r.Name, Detail: limit.Message + " " + limit.Remedy}
		} else if limit != nil {
			r.Wanted, r.Counts = r.Counts, r.AtMost(alone.Executors)
			message := because("%s: queue %s grants %d of %d executors: %s %s", limit.Code, alone.Queue, alone.Executors, request.Executors, limit.Message, limit.Remedy)
			if float64(alone.Executors) < r.Demand {
				c.warn("queue-below-demand", r.Name, "%s", message)
			}
		}
		request.Applications = cluster.Workload.Concurrency
		together, err := c.whatIf(ctx, load, request, cluster.Node, cluster.Size().Total())
		if err != nil {
			return queueMisfit(r.Name, err)
		}
		if limit := together.Limit; limit != nil && together.Applications < request.Applications {
			c.warn("queue-holds-jobs", r.Name, "%s", because("%s: queue %s starts %d of the cluster's %d concurrent jobs, should all go to it: %s %s",
				limit.Code, together.Queue, together.Applications, request.Applications, limit.Message, limit.Remedy))
		}
	}
	return nil
}

// queueMisfit spares the other clusters when YARN would refuse a configuration on a cluster of the planned size.
func queueMisfit(recipe string, err error) error {
	if _, refused := errors.AsType[*sparktune.InputError](err); refused {
		return &strategy.FitError{Limit: "queue-configuration", Recipe: recipe, Detail: err.Error()}
	}
	return err
}
