package yarn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/config"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/schedule"
)

const (
	maxExecutors    = 1_000_000
	maxApplications = 100_000
)

// A Request is for one or more equal applications that one user submits together.
// Sizes are of whole containers, overhead included, before YARN rounds them up.
type Request struct {
	Queue string // a full path or a unique leaf name; "default" if empty
	User  string // if empty, one who holds nothing yet

	// Partition is the label asked for. If nil, the queue's default-node-label-expression applies.
	Partition *string

	// AM is the application master's container. The zero value is an unmanaged master, as in client mode on
	// Dataproc: it takes no container, but the Capacity Scheduler counts the minimum allocation against its AM limits.
	AM           Resources
	Executor     Resources
	Executors    int // wanted by each application
	Applications int // 1 if 0

	_ [0]func()
}

// WhatIfOptions are the settings of [Cluster.WhatIf]. The zero value asks about the cluster as the files show it.
type WhatIfOptions struct {
	Hardware Hardware
	Idle     bool // leave out what the replies show to be running

	_ [0]func()
}

// An Outcome is what a [Request] would get.
type Outcome struct {
	Answer
	Queue     string `json:"queue"` // the full path
	Partition string `json:"partition"`

	Starts         bool `json:"starts"`          // at least one application does
	Applications   int  `json:"applications"`    // how many run at once
	Executors      int  `json:"executors"`       // for each of those, if they share evenly
	TotalExecutors int  `json:"total_executors"` // for all of them

	AM       Resources `json:"am"` // the containers, as YARN rounds and counts them
	Executor Resources `json:"executor"`

	// MaxContainer is the largest container that the queue allows, or nil if no file or option says.
	MaxContainer *Resources `json:"max_container"`

	// Limit is what binds, or nil if the request gets all that it wants. If not all the applications start, it is why.
	// Further are the other limits that stand between the request and all that it wants.
	Limit   *Reason  `json:"limit"`
	Further []Reason `json:"further"`

	_ [0]func()
}

// WhatIf says whether a request would start and how many executors it would get, with nothing preempted
// and nobody else asking for more. Masters start first, each on the emptiest node. A call takes microseconds,
// since only the queue's ancestors and their siblings are computed.
//
// It returns a [*sparktune.OptionError] for a queue that is not a leaf, and a [*sparktune.InputError] if
// the files and options lack the queues or the partition's size.
func (c *Cluster) WhatIf(ctx context.Context, request Request, options WhatIfOptions) (*Outcome, error) {
	if err := cmp.Or(ctx.Err(), c.needQueues(), request.check()); err != nil {
		return nil, err
	}
	facts := c.facts
	if options.Idle {
		facts.Status, facts.Apps, facts.UserRunning = c.idleStatus(), nil, nil
		facts.Rooms, _ = rooms(c.nodes, func(n reply.Node) resource.Vector { return n.Total })
	}
	facts, err := c.factsOn(options.Hardware, facts)
	if err != nil {
		return nil, err
	}
	r := schedule.Request{User: request.User, Executors: request.Executors, Applications: max(request.Applications, 1)}
	if r.Leaf, err = c.findLeaf(&facts, cmp.Or(request.Queue, "default")); err != nil {
		return nil, err
	}
	if r.Master, err = request.AM.vector(&facts.Names, "application master"); err != nil {
		return nil, err
	}
	if r.Executor, err = request.Executor.vector(&facts.Names, "executor"); err != nil {
		return nil, err
	}
	if r.Label = r.Leaf.DefaultLabel; request.Partition != nil {
		r.Label = *request.Partition
	}
	if _, sized := facts.Totals[r.Label]; !sized && (len(facts.Totals) == 0 || facts.Reported && slices.Contains(facts.Tree.Labels, r.Label)) {
		return nil, unsized(r.Label)
	} else if !sized { // the other partitions' sizes are known, so this one has no nodes
		facts.Totals = withEmpty(facts.Totals, r.Label)
	}

	got := schedule.NewView(facts).WhatIf(r)
	known := got.Largest[resource.Memory] < resource.Unlimited
	outcome := &Outcome{
		Queue: r.Leaf.Path, Partition: r.Label, Starts: got.Running > 0, Applications: got.Running,
		Executors: got.Executors / max(got.Running, 1), TotalExecutors: got.Executors,
		AM: resourcesOf(got.Master, facts.Names), Executor: resourcesOf(got.Executor, facts.Names),
		MaxContainer: resourcesIf(known, got.Largest, facts.Names),
		Further:      reasonsOf(got.Reasons),
	}
	outcome.Problems = c.assumptions(&facts, options.Hardware)
	if len(outcome.Further) > 0 {
		outcome.Limit, outcome.Further = &outcome.Further[0], outcome.Further[1:]
	}
	if s := c.sources; !options.Idle && s.scheduler == nil && (s.nodes != nil || s.apps != nil || s.beans != nil) {
		outcome.Problems = append(outcome.Problems, problem.Place{}.Warnf("idle-cluster-assumed",
			"no file says what the queues hold, so they are taken to be empty: save /ws/v1/cluster/scheduler too"))
	}
	if !known {
		outcome.Problems = append(outcome.Problems, problem.Place{}.Warnf("maximum-allocation-unknown",
			"container sizes are not checked, because no file has the maximum allocation (8192 MiB and 4 vcores by default): give yarn-site.xml, or save /conf"))
	}
	if _, listed := facts.Rooms[r.Label]; !listed && outcome.Starts {
		outcome.Problems = append(outcome.Problems, problem.Place{}.Warnf("nodes-unknown",
			"containers are not fitted node by node, so fewer may be granted: save /ws/v1/cluster/nodes too, or give the number of nodes"))
	}
	outcome.Answer = c.answer(outcome.Problems)
	return outcome, nil
}

func (r Request) check() error {
	switch {
	case r.Executors < 0 || r.Executors > maxExecutors:
		return &sparktune.OptionError{Option: "executor count", Value: strconv.Itoa(r.Executors), Want: "0 to " + strconv.Itoa(maxExecutors)}
	case r.Applications < 0 || r.Applications > maxApplications:
		return &sparktune.OptionError{Option: "application count", Value: strconv.Itoa(r.Applications), Want: "1 to " + strconv.Itoa(maxApplications)}
	case r.Executors > 0 && r.Executor.Memory <= 0:
		return &sparktune.OptionError{Option: "executor", Value: r.Executor.String(), Want: "a size with some memory"}
	}
	return nil
}

func withEmpty(totals map[string]resource.Vector, label string) map[string]resource.Vector {
	extended := map[string]resource.Vector{label: {}}
	maps.Copy(extended, totals)
	return extended
}

// idleStatus returns the queues' status with nothing running. Without XML, their shares have to stay.
func (c *Cluster) idleStatus() map[string]*reply.Status {
	if !c.facts.Reported {
		return nil
	}
	idle := make(map[string]*reply.Status, len(c.facts.Status))
	for path, status := range c.facts.Status {
		idle[path] = &reply.Status{Partitions: map[string]*reply.Usage{}}
		for label, u := range status.Partitions {
			idle[path].Partitions[label] = &reply.Usage{Min: u.Min, Max: u.Max, Effective: u.Effective, Fraction: u.Fraction, MaxFraction: u.MaxFraction}
		}
	}
	return idle
}

// findLeaf resolves a request's queue. If YARN would create it on submission, facts get a tree that has it.
func (c *Cluster) findLeaf(facts *schedule.Facts, name string) (*queue.Queue, error) {
	if dot := strings.LastIndex(name, "."); dot > 0 && !facts.Reported && facts.Tree.Find(name) == nil {
		if parents := facts.Tree.Find(name[:dot]); len(parents) == 1 && parents[0].Creates {
			tree, _, err := c.sources.configuredTree(config.Dynamic{Path: parents[0].Path + name[dot:], Leaf: true})
			if err != nil {
				return nil, err
			}
			facts.Tree, name = tree, parents[0].Path+name[dot:]
		}
	}
	q, err := findQueue(facts.Tree, name)
	if err == nil && !q.Leaf {
		return nil, &sparktune.OptionError{Option: "queue", Value: name, Want: "a leaf, such as " + cmp.Or(queue.List(q.Children), q.Path+".NAME")}
	}
	return q, err
}
