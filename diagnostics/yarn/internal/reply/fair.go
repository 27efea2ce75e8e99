package reply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

func (r *reader) fairQueue(s *Scheduler, parent *queue.Queue, v *fastjson.Value) {
	name := str(v, "queueName")
	q, status := r.addQueue(s, parent, name[strings.LastIndex(name, ".")+1:], v)
	if q == nil {
		return
	}
	u := status.on("")
	u.Min, u.Max, u.Effective = r.resources(v, "minResources"), r.resources(v, "maxResources"), true
	u.Used, u.Reserved, u.FairShare = r.resources(v, "usedResources"), r.resources(v, "reservedResources"), r.resources(v, "fairResources")
	u.AMUsed, u.AMLimit = r.resources(v, "amUsedResources"), r.resources(v, "amMaxResources")
	u.HasReserved = has(v, "reservedResources") || status.Containers != nil && status.Containers.Reserved == 0
	u.HasPending = status.Containers != nil && status.Containers.Pending == 0
	if !has(v, "maxResources") {
		u.Max = s.Totals[""]
	}
	if has(v, "demandResources") {
		u.Demand = new(r.resources(v, "demandResources"))
		// Demand stops at the maximum, and then no longer tells what is pending.
		if capped := u.Demand[resource.Memory] >= u.Max[resource.Memory] || u.Demand[resource.VCores] >= u.Max[resource.VCores]; !capped && !u.HasPending {
			u.Pending, u.HasPending = u.Demand.Minus(u.Used), true
		}
	}
	q.Policy = queue.Policy(strings.ToLower(cmp.Or(str(v, "schedulingPolicy"), "fair")))
	q.Min, q.Max = queue.AmountsOf(u.Min, *r.names), queue.AmountsOf(u.Max, *r.names)
	q.Weight, q.AMShare, q.MaxRunning = 1, 0.5, r.count(v, "maxApps", queue.NoCap)
	if u.FairShare[resource.Memory] > 0 && u.AMLimit[resource.Memory] > 0 {
		q.AMShare = min(float32(u.AMLimit[resource.Memory])/float32(u.FairShare[resource.Memory]), 1)
	}
	if largest := r.resources(v, "maxContainerAllocation"); !largest.Zero() {
		q.Allocation = queue.AmountsOf(largest, *r.names)
	}

	var children []*fastjson.Value
	for _, child := range members(v, "childQueues") {
		if has(child, "queueName") { // before 2.8
			children = append(children, child)
		}
		children = append(children, members(child, "queue")...)
	}
	q.Leaf = len(children) == 0 && parent != nil
	if q.Leaf { // an application is active here once it has had a container; see CountRunnable for the others
		status.Active = max(r.count(v, "numActiveApps", 0), 0)
		status.Runnable, status.Apps = status.Active, status.Active+max(r.count(v, "numPendingApps", 0), 0)
		return
	}
	for _, child := range children {
		r.fairQueue(s, q, child)
	}
	if r.err != nil {
		return
	}
	s.sumChildren(q, false)
	u.Pending, u.HasPending = resource.Vector{}, true
	for _, child := range q.Children {
		below := s.Status[child.Path].on("")
		u.Pending, u.HasPending = u.Pending.Plus(below.Pending), u.HasPending && below.HasPending
	}
}

// CountRunnable settles which of the Fair Scheduler's pending applications are runnable, since its reply
// does not say: those that the caps leave room for, except any that apps, by queue, show to be capped.
func (s *Scheduler) CountRunnable(apps map[string][]App) {
	for _, leaf := range s.Tree.Queues {
		if !leaf.Leaf {
			continue
		}
		capped := slices.DeleteFunc(slices.Clone(apps[leaf.Path]), func(a App) bool { return a.Phase != Capped })
		more := s.Status[leaf.Path].Apps - s.Status[leaf.Path].Runnable - len(capped)
		for q := leaf; q != nil; q = q.Parent {
			more = min(more, q.MaxRunning-s.Status[q.Path].Runnable)
		}
		for q := leaf; q != nil; q = q.Parent {
			s.Status[q.Path].Runnable += max(more, 0)
		}
	}
}
