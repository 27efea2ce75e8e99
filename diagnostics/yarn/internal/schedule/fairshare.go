package schedule

import (
	"math"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A claim is one child's part in the sharing of one resource.
type claim struct {
	weight   float64
	min, max int64
}

// divideFairly finds the ratio of resource to weight at which the claims, each held between its bounds, use up total.
// The count of bisections is the Fair Scheduler's, and shows in the result.
func divideFairly(claims []claim, total int64) []int64 {
	const bisections = 25
	shares := make([]int64, len(claims))
	var most int64
	for i, c := range claims {
		if c.max > 0 && c.weight <= 0 {
			shares[i] = c.min
			total -= c.min
		} else if c.max > 0 {
			most += c.max
		}
	}
	target := min(most, max(total, 0))
	share := func(ratio float64) (sum int64) {
		for i, c := range claims {
			if c.max > 0 && c.weight > 0 {
				shares[i] = resource.Truncate(min(max(c.weight*ratio, float64(c.min)), float64(c.max)))
				sum += shares[i]
			}
		}
		return sum
	}
	low, high := 0.0, 1.0
	for share(high) < target && !math.IsInf(high, 0) {
		high *= 2
	}
	for range bisections {
		middle := (low + high) / 2
		sum := share(middle)
		if sum < target {
			low = middle
			continue
		}
		if high = middle; sum == target {
			break
		}
	}
	share(high)
	return shares
}

// fairShare returns a queue's instantaneous fair share, in which only queues with a runnable application take part.
func (v *View) fairShare(q *queue.Queue) resource.Vector {
	parent := q.Parent
	if parent == nil {
		return v.Totals[""]
	}
	if reported := v.usage(q, "").FairShare; v.Reported && !reported.Zero() {
		return reported
	}
	if v.fairShares[parent] != nil {
		return v.fairShares[parent][q.Position]
	}
	shares, whole := make([]resource.Vector, len(parent.Children)), v.fairShare(parent)
	for r := range v.Names {
		if r != resource.Memory && parent.Policy != queue.DRF {
			break
		}
		claims := make([]claim, len(parent.Children))
		for i, child := range parent.Children {
			if v.status(child).Runnable > 0 || leadsTo(child, v.joining) {
				bounds := v.Share(child, "")
				claims[i] = claim{float64(child.Weight), bounds.Min[r], bounds.Max[r]}
			}
		}
		for i, amount := range divideFairly(claims, whole[r]) {
			shares[i][r] = amount
		}
	}
	v.fairShares[parent] = shares
	return shares[q.Position]
}

func leadsTo(ancestor, q *queue.Queue) bool {
	for q != nil && q != ancestor {
		q = q.Parent
	}
	return q != nil
}

// demand returns what a queue of the Fair Scheduler uses and asks for, up to its maximum.
func (v *View) demand(q *queue.Queue) resource.Vector {
	if known, done := v.demands[q]; done {
		return known
	}
	u := v.usage(q, "")
	var demand resource.Vector
	switch {
	case u.Demand != nil && (v.Reported || q.Leaf && v.Apps == nil):
		v.demands[q] = *u.Demand
		return *u.Demand
	case q.Leaf:
		demand = u.Used.Plus(v.pending(q, ""))
	}
	for _, child := range q.Children {
		demand = demand.Plus(v.demand(child))
	}
	v.demands[q] = demand.AtMost(v.Share(q, "").Max)
	return v.demands[q]
}

// pending returns what a leaf waits for. Where only containers are counted, it takes them to be like those that run.
func (v *View) pending(q *queue.Queue, label string) resource.Vector {
	u, status := v.usage(q, label), v.status(q)
	if u.HasPending || label != "" {
		return u.Pending
	}
	var asked resource.Vector
	for _, app := range v.Apps[q.Path] {
		for _, ask := range app.Asks {
			asked = asked.Plus(ask.Size.Times(ask.Count))
		}
	}
	switch {
	case !asked.Zero():
		return asked
	case u.Demand != nil && !u.Demand.Minus(u.Used).Zero():
		return u.Demand.Minus(u.Used)
	case status.Containers != nil:
		return u.Used.Over(max(status.Containers.Allocated, 1)).AtLeast(v.Minimum).Times(status.Containers.Pending)
	}
	return asked
}
