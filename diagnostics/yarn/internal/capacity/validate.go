package capacity

import (
	"maps"
	"math"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// sumTolerance is how far from 0 or 1 the children's fractions may add up.
const sumTolerance = float32(0.0005)

type validator struct {
	tree    *queue.Tree
	names   resource.Names
	totals  map[string]resource.Vector
	cluster resource.Calculator
	faults  sparktune.Problems
}

// Validate returns the faults between queues for which the ResourceManager refuses a configuration.
// Without totals it judges as at a start, when no node has registered; with them, as at a refresh.
func Validate(tree *queue.Tree, names resource.Names, totals map[string]resource.Vector) sparktune.Problems {
	v := &validator{tree: tree, names: names, totals: totals, cluster: resource.Calculator{Dominant: tree.Dominant}}
	for _, total := range totals {
		v.cluster.Total = v.cluster.Total.Plus(total)
	}
	for _, label := range tree.Labels {
		v.checkMaxima(tree.Root(), label, resource.Vector{})
	}
	for _, q := range tree.Queues {
		if tree.Legacy && !q.Dynamic {
			v.checkModes(q)
		}
	}
	return v.faults
}

func (v *validator) checkMaxima(q *queue.Queue, label string, parentCeiling resource.Vector) {
	var own resource.Vector
	if c := q.Partitions[label]; c != nil && (c.Min.Absolute != nil || c.Max.Absolute != nil) {
		own = ceiling(c, parentCeiling, v.names)
		if c.Max.Absolute != nil && !parentCeiling.Zero() && v.cluster.Compare(own, parentCeiling) > 0 {
			v.faults = append(v.faults, c.Max.Place.Refusal("MAX_ABOVE_PARENT_MAX", q.Path,
				"its maximum on %s (%s) is above its parent's (%s)", problem.Partition(label), v.names.Spell(own), v.names.Spell(parentCeiling)))
		}
		if least := c.Min.Absolute.Vector(v.names); !own.Zero() && v.cluster.Compare(least, own) > 0 {
			v.faults = append(v.faults, c.Min.Place.Refusal("MIN_ABOVE_MAX", q.Path,
				"its capacity on %s (%s) is above its maximum (%s)", problem.Partition(label), v.names.Spell(least), v.names.Spell(own)))
		}
	}
	for _, child := range q.Children {
		v.checkMaxima(child, label, own)
	}
}

// mode returns the kind of capacity that queues use on the given partitions. Like Hadoop, it forgets
// a percentage that comes before an absolute capacity.
func mode(queues []*queue.Queue, labels []string) (kind queue.Kind, mixed bool) {
	var percent, weight, absolute bool
	for _, q := range queues {
		for _, label := range labels {
			if c := q.Partitions[label]; c != nil {
				percent = (percent || c.Min.Percent > 0) && c.Min.Absolute == nil
				weight = weight || c.Min.Weight >= 0
				absolute = absolute || c.Min.Absolute != nil
			}
		}
	}
	switch {
	case weight:
		return queue.Weight, percent || absolute
	case absolute:
		return queue.Absolute, percent
	}
	return queue.Percent, false
}

func (v *validator) checkModes(q *queue.Queue) {
	mixedModes := func(place problem.Place, message string) {
		v.faults = append(v.faults, place.Refusal("MIXED_MODES", q.Path, "%s, which needs %slegacy-queue-mode.enabled set to false", message, queue.Prefix))
	}
	first := q.Partitions[""].Min
	for _, c := range q.Partitions {
		if q.Parent != nil && c.Min.Bracketed != first.Bracketed {
			mixedModes(first.Place, "its capacity is absolute on only some of its partitions")
			return
		}
	}
	children := slices.DeleteFunc(slices.Clone(q.Children), func(child *queue.Queue) bool { return child.Dynamic })
	if len(children) == 0 {
		return
	}
	labels := slices.Sorted(maps.Keys(q.Partitions))
	childKind, childrenMixed := mode(children, labels)
	ownKind, ownMixed := mode([]*queue.Queue{q}, labels)
	switch {
	case childrenMixed:
		mixedModes(children[0].Place, "its children mix percentages, weights and absolute capacities")
		return
	case q.Parent != nil && ownMixed:
		mixedModes(first.Place, "its partitions mix percentages and weights")
		return
	case q.Parent != nil && (childKind == queue.Absolute) != (ownKind == queue.Absolute):
		mixedModes(first.Place, "either its capacity or its children's is absolute, but not both")
		return
	}
	for _, label := range labels {
		v.checkSum(q, children, label, ownKind, childKind)
	}
}

func (v *validator) checkSum(q *queue.Queue, children []*queue.Queue, label string, ownKind, childKind queue.Kind) {
	var fractions float32
	var amounts resource.Vector
	for _, child := range children {
		if c := child.Partitions[label]; c != nil {
			fractions += c.Min.Percent / 100
			amounts = amounts.Plus(c.Min.Absolute.Vector(v.names))
		}
	}
	own := q.Partitions[label].Min
	calc := resource.Calculator{Dominant: v.tree.Dominant, Total: v.totals[label]}
	if least := own.Absolute.Vector(v.names); own.Absolute != nil && calc.Compare(least, amounts) < 0 {
		v.faults = append(v.faults, own.Place.Refusal("CHILDREN_ABOVE_PARENT", q.Path,
			"its children's capacities on %s add up to %s, above its own %s", problem.Partition(label), v.names.Spell(amounts), v.names.Spell(least)))
	}
	if childKind != queue.Percent {
		return
	}
	whole, none := max(1-fractions, fractions-1) <= sumTolerance, fractions <= sumTolerance
	strict := ownKind == queue.Percent && !q.AllowZeroSum
	want := ""
	switch {
	case !whole && !none, strict && none && own.Percent/100 > sumTolerance:
		want = "100"
	case strict && whole && own.Percent <= 0:
		want = "0, since its own capacity is 0"
	default:
		return
	}
	v.faults = append(v.faults, children[0].Place.Refusal("CAPACITY_SUM", q.Path,
		"its children's capacities on %s add up to %g: want %s", problem.Partition(label), math.Round(float64(fractions)*1e5)/1e3, want))
}
