package knapsack

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// The search is counted in steps, not time, so that its answer is the same on any machine.
const (
	searchSteps  = 100_000
	searchedSize = 200 // items; with more, the steps would not get past the last few
)

// search looks depth first for a choice within the limits that beats the incumbent, and reports
// whether it saw all that could. A branch ends when either of two lower bounds reaches the best cost:
// its cost with every later item at its cheapest, or the relaxation's bound plus what its options
// cost, at the relaxation's prices, over the best ones.
func (s *solver) search(ctx context.Context, r relaxation, incumbent *state) (best *state, complete bool) {
	if len(s.items) > searchedSize {
		return incumbent, false
	}
	best, ceiling := incumbent, math.Inf(1)
	if incumbent.feasible() {
		ceiling = incumbent.cost()
	}
	order, ranked, reduced := make([]int, len(s.items)), make([][]int, len(s.items)), make([][]float64, len(s.items))
	var cheapest float64
	for i, item := range s.items {
		order[i], cheapest = i, cheapest+item.Options[0].Cost
		for k, o := range item.Options {
			ranked[i], reduced[i] = append(ranked[i], k), append(reduced[i], o.Cost+r.charges[i][k])
		}
		slices.SortStableFunc(ranked[i], func(a, b int) int { return cmp.Compare(reduced[i][a], reduced[i][b]) })
		least := reduced[i][ranked[i][0]]
		for k := range reduced[i] {
			reduced[i][k] -= least
		}
	}
	// Large items first: they decide whether the rest fit.
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.items[b].Options[0].Cost, s.items[a].Options[0].Cost) })

	st, steps := s.empty(), 0
	var full []int
	var descend func(depth int, plain, priced float64) bool
	descend = func(depth int, plain, priced float64) bool {
		if depth == len(order) {
			best = s.load(st.chosen)
			best.improve()
			ceiling = best.cost()
			return true
		}
		i := order[depth]
		for _, k := range ranked[i] {
			plain, priced := plain+s.items[i].Options[k].Cost-s.items[i].Options[0].Cost, priced+reduced[i][k]
			if max(plain, priced) >= ceiling {
				continue
			}
			if steps++; steps > searchSteps || steps%1024 == 0 && ctx.Err() != nil {
				return false
			}
			if full = st.fitter(i)(k, full[:0]); len(full) > 0 {
				continue
			}
			st.take(i, k)
			finished := descend(depth+1, plain, priced)
			st.release(i)
			if !finished {
				return false
			}
		}
		return true
	}
	complete = descend(0, cheapest, r.bound)
	return best, complete
}
