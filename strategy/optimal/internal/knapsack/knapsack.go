// Package knapsack picks one option for each item, at the least total cost, so that the items that
// are on at any one time keep to the limits of the pools that they share.
//
// The problem is NP-hard. Prices on each pool at each busy moment (a Lagrangian relaxation) give a
// lower bound and guide a greedy choice; small problems are then searched to the end.
package knapsack

import (
	"context"
	"math"
	"slices"
)

// A Problem is items and the pools that they draw on.
type Problem struct {
	Items  []Item
	Limits []int // by pool
}

// An Item needs one of its options.
type Item struct {
	During  []Interval // disjoint; none means always
	Options []Option   // at least one, cheapest first
}

// An Interval includes From and excludes To.
type Interval struct{ From, To int64 }

// An Option is a number of equal units.
type Option struct {
	Cost  float64
	Units int
	Draws []Draw // of one unit, each on another pool
}

// A Draw is an amount of a pool.
type Draw struct{ Pool, Amount int }

// A Solution is a choice for every item. If none was found within the limits, some peaks exceed them,
// and Bound and Blocking are for limits that are raised to those peaks.
type Solution struct {
	Chosen      []int
	Blocking    [][]int // by item: the pools that have no room for its cheapest option
	Peaks       []int   // by pool
	Cost, Bound float64 // no choice costs less than Bound
	Impossible  bool    // it is proven that no choice keeps to the limits
}

// Solve returns the best choice that it finds. Equal problems give equal solutions.
func Solve(ctx context.Context, p Problem) (Solution, error) {
	s := newSolver(p)
	best := s.load(make([]int, len(p.Items)))
	if best.feasible() {
		return best.solution(math.Inf(1)), nil
	}
	best, bound := s.solve(ctx, best)
	if best.feasible() {
		return best.solution(bound), ctx.Err()
	}
	// A pool that must be raised for one moment is raised for all, and nothing is gained by sparing it at the others.
	s.limits = slices.Clone(s.limits)
	for pool, peak := range best.peaks() {
		s.limits[pool] = max(s.limits[pool], peak)
	}
	impossible := math.IsInf(bound, 1)
	best, bound = s.solve(ctx, best)
	solution := best.solution(bound)
	solution.Impossible = impossible
	return solution, ctx.Err()
}

// solve improves on a choice, and returns a lower bound, which is +Inf if nothing keeps to the limits.
func (s *solver) solve(ctx context.Context, best *state) (*state, float64) {
	consider := func(candidate *state) {
		if candidate.beats(best) {
			best = candidate
		}
	}
	best.improve()
	relaxed := s.relax(ctx)
	polish := func(st *state) {
		st.repair(relaxed)
		st.improve()
		consider(st)
	}
	polish(s.load(relaxed.response))
	// Higher prices leave room for the items that come last, and far higher ones make every item frugal.
	for _, scale := range []float64{1, 1.5, 4, 1000} {
		polish(s.greedy(relaxed, scale, false))
		polish(s.greedy(relaxed, scale, true))
		if ctx.Err() != nil || best.feasible() || relaxed.impossible {
			break
		}
	}
	if relaxed.impossible {
		return best, math.Inf(1)
	}
	found, complete := s.search(ctx, relaxed, best)
	consider(found)
	switch {
	case !complete:
		return best, relaxed.bound
	case !best.feasible():
		return best, math.Inf(1)
	}
	return best, best.cost()
}

// A solver holds a problem with time reduced to the moments that matter.
type solver struct {
	items   []Item
	limits  []int
	moments int
	on      [][]stretch // by item
}

// A stretch is the moments from one index up to, but not including, another.
type stretch struct{ from, to int }

// newSolver keeps only the moments just before something ends that follow a start. At any other, a subset of one of those is on.
func newSolver(p Problem) *solver {
	var starts, ends []int64
	for _, item := range p.Items {
		for _, in := range item.During {
			if in.From < in.To {
				starts, ends = append(starts, in.From), append(ends, in.To)
			}
		}
	}
	slices.Sort(starts)
	slices.Sort(ends)
	var moments []int64
	for i, start := range starts {
		if next, _ := slices.BinarySearch(ends, start+1); i+1 == len(starts) || ends[next] <= starts[i+1] {
			moments = append(moments, start)
		}
	}
	s := &solver{items: p.Items, limits: p.Limits, moments: max(len(moments), 1), on: make([][]stretch, len(p.Items))}
	for i, item := range p.Items {
		if len(item.During) == 0 {
			s.on[i] = []stretch{{0, s.moments}}
		}
		for _, in := range item.During {
			from, _ := slices.BinarySearch(moments, in.From)
			if to, _ := slices.BinarySearch(moments, in.To); from < to {
				s.on[i] = append(s.on[i], stretch{from, to})
			}
		}
	}
	return s
}
