package schedule

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/capacity"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Standing is what a policy looks at in a queue or an application.
type Standing struct {
	Queue *queue.Queue
	App   *reply.App // nil for a queue
	capacity.Share

	Used, Demand resource.Vector
	HasDemand    bool
	Weight       float32 // negative where there is none
	Utilization  float32 // the Capacity Scheduler's: used over guaranteed, or over the partition without a guarantee

	name       string
	priority   int
	started    int64
	reaches    bool
	configured resource.Vector // an absolute minimum
}

// Order returns a parent's children in the order in which a node of the partition is offered to them.
func (v *View) Order(parent *queue.Queue, label string) []*Standing {
	order := make([]*Standing, len(parent.Children))
	for i, child := range parent.Children {
		order[i] = v.standing(child, label)
	}
	slices.SortStableFunc(order, v.policy(parent))
	return order
}

func (v *View) standing(q *queue.Queue, label string) *Standing {
	u := v.usage(q, label)
	s := &Standing{Queue: q, Share: v.Share(q, label), Used: u.Used, Weight: -1, name: q.Path, priority: q.Priority, reaches: q.Reaches(label)}
	if v.Tree.Fair {
		s.Demand, s.HasDemand, s.Weight = v.demand(q), true, q.Weight
		return s
	}
	s.Demand, s.HasDemand = u.Used.Plus(u.Pending), u.HasPending || u == &v.nothing
	if c := q.Partitions[label]; c != nil {
		s.Weight, s.configured = c.Min.Weight, c.Min.Absolute.Vector(v.Names)
	}
	switch calc := v.calc(label); {
	case v.Reported && s.Fraction > 0:
		s.Utilization = u.UsedOfMin
	case v.Reported:
		s.Utilization = u.UsedOfTotal
	case s.Fraction > 0:
		s.Utilization = calc.Ratio(u.Used, calc.Max(s.Min, v.Minimum))
	default:
		s.Utilization = calc.Ratio(u.Used, calc.Total)
	}
	return s
}

// AppOrder returns a leaf's applications in the order in which they are served.
func (v *View) AppOrder(leaf *queue.Queue) []*Standing {
	apps := v.Apps[leaf.Path]
	order := make([]*Standing, len(apps))
	for i := range apps {
		app := &apps[i]
		s := &Standing{Queue: leaf, App: app, Used: app.Allocated, Demand: app.Allocated, Weight: 1, name: app.ID, priority: app.Priority, started: app.Started}
		s.HasDemand = app.Asks != nil || app.Partitions != nil
		for _, ask := range app.Asks {
			s.Demand = s.Demand.Plus(ask.Size.Times(ask.Count))
		}
		if app.Asks == nil {
			s.Demand = s.Demand.Plus(app.Master)
		}
		order[i] = s
	}
	slices.SortStableFunc(order, v.policy(leaf))
	return order
}

func (v *View) policy(q *queue.Queue) func(a, b *Standing) int {
	switch {
	case v.Tree.Fair && q.Policy == queue.DRF:
		return func(a, b *Standing) int { return cmp.Or(byDominantShare(a, b, v.Totals[""]), byAge(a, b)) }
	case v.Tree.Fair && q.Policy == queue.FIFO:
		return byAge // it looks at a priority too, but gives all applications the same
	case v.Tree.Fair:
		return func(a, b *Standing) int { return cmp.Or(byFairShare(a, b), byAge(a, b)) }
	case !q.Leaf:
		return func(a, b *Standing) int { return byUtilization(a, b, q.Policy == queue.PriorityUtilization) }
	case q.Policy == queue.Fair:
		return func(a, b *Standing) int {
			return cmp.Or(cmp.Compare(magnitude(a, q.SizeBased), magnitude(b, q.SizeBased)),
				trueFirst(a.Demand[resource.Memory] > 0, b.Demand[resource.Memory] > 0), byAge(a, b))
		}
	}
	return func(a, b *Standing) int { return cmp.Or(cmp.Compare(b.priority, a.priority), byID(a.name, b.name)) }
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func byAge(a, b *Standing) int {
	if order := cmp.Compare(a.started, b.started); order != 0 {
		return order
	}
	return slices.Compare(utf16.Encode([]rune(a.name)), utf16.Encode([]rune(b.name)))
}

// byID orders application_1700000000000_9999 before application_1700000000000_10000.
func byID(a, b string) int {
	split := func(id string) (string, int) {
		at := strings.LastIndex(id, "_") + 1
		sequence, _ := strconv.Atoi(id[at:]) // an id of another form is ordered as text
		return id[:at], sequence
	}
	clusterA, sequenceA := split(a)
	clusterB, sequenceB := split(b)
	return cmp.Or(strings.Compare(clusterA, clusterB), cmp.Compare(sequenceA, sequenceB), strings.Compare(a, b))
}

func magnitude(s *Standing, sizeBased bool) float64 {
	used := float64(s.Used[resource.Memory])
	if sizeBased && used > 0 {
		return used / math.Log2(1+float64(s.Demand[resource.Memory]))
	}
	return used
}

func byUtilization(a, b *Standing, respectPriority bool) int {
	if order := cmp.Or(trueFirst(a.reaches, b.reaches), trueFirst(a.Fraction > 0, b.Fraction > 0)); order != 0 {
		return order
	}
	if respectPriority && a.priority != b.priority && (a.Utilization < 1) == (b.Utilization < 1) {
		return cmp.Compare(b.priority, a.priority)
	}
	if order := cmp.Compare(a.Utilization, b.Utilization); order != 0 {
		return order
	}
	if !a.configured.Zero() || !b.configured.Zero() {
		return slices.Compare(b.configured[:], a.configured[:])
	}
	return cmp.Compare(b.Fraction, a.Fraction)
}

func byFairShare(a, b *Standing) int {
	const m = resource.Memory
	owedA, owedB := min(a.Min[m], a.Demand[m]), min(b.Min[m], b.Demand[m])
	usedA, usedB := float64(a.Used[m]), float64(b.Used[m])
	needy := a.Used[m] < owedA
	if order := cmp.Or(trueFirst(a.Demand[m] > 0, b.Demand[m] > 0), trueFirst(needy, b.Used[m] < owedB)); order != 0 {
		return order
	}
	if order := cmp.Compare(usedA/float64(max(owedA, 1)), usedB/float64(max(owedB, 1))); needy && order != 0 {
		return order
	}
	if a.Weight > 0 && b.Weight > 0 {
		return cmp.Compare(usedA/float64(a.Weight), usedB/float64(b.Weight))
	}
	return cmp.Or(trueFirst(a.Weight > 0, b.Weight > 0), cmp.Compare(usedA, usedB))
}

func byDominantShare(a, b *Standing, total resource.Vector) int {
	needyA, ratiosA := dominantRatios(a, total)
	needyB, ratiosB := dominantRatios(b, total)
	return cmp.Or(trueFirst(needyA, needyB), slices.Compare(ratiosA[:], ratiosB[:]))
}

// dominantRatios returns, for the resources from the dominant one down, the use over the minimum share
// if the dominant one is below that, and otherwise the weighted share of the cluster.
func dominantRatios(s *Standing, total resource.Vector) (needy bool, ratios [resource.MaxKinds]float64) {
	var shares [resource.MaxKinds]float64
	var order [resource.MaxKinds]int
	for r := range order {
		if order[r] = r; total[r] > 0 {
			shares[r] = float64(s.Used[r]) / float64(total[r])
		}
	}
	slices.SortStableFunc(order[:], func(x, y int) int { return cmp.Compare(shares[y], shares[x]) })
	needy = s.Used[order[0]] < s.Min[order[0]]
	for i, r := range order {
		if needy && s.Used[r] > 0 {
			ratios[i] = float64(s.Used[r]) / float64(s.Min[r])
		} else if shares[r] > 0 {
			ratios[i] = shares[r] / float64(s.Weight)
		}
	}
	return needy, ratios
}
