package knapsack

import (
	"cmp"
	"math"
	"slices"
)

// A state is a choice of options, with what it holds of each pool at each moment.
type state struct {
	*solver
	chosen []int
	held   [][]int
	room   []int // scratch, by pool
}

func (s *solver) empty() *state {
	st := &state{solver: s, chosen: make([]int, len(s.items)), held: make([][]int, len(s.limits)), room: make([]int, len(s.limits))}
	for pool := range st.held {
		st.held[pool] = make([]int, s.moments+1)
	}
	return st
}

func (s *solver) load(chosen []int) *state {
	st := s.empty()
	copy(st.chosen, chosen)
	st.recount()
	return st
}

// recount fills held from chosen, in time that does not grow with the length of the intervals.
func (st *state) recount() {
	for _, held := range st.held {
		clear(held)
	}
	for i, chosen := range st.chosen {
		o := &st.items[i].Options[chosen]
		for _, d := range o.Draws {
			for _, on := range st.on[i] {
				st.held[d.Pool][on.from] += o.Units * d.Amount
				st.held[d.Pool][on.to] -= o.Units * d.Amount
			}
		}
	}
	for _, held := range st.held {
		for moment := range st.moments {
			held[moment+1] += held[moment]
		}
	}
}

func (st *state) take(item, option int) {
	st.chosen[item] = option
	st.hold(item, 1)
}

func (st *state) release(item int) { st.hold(item, -1) }

func (st *state) hold(item, sign int) {
	o := &st.items[item].Options[st.chosen[item]]
	for _, d := range o.Draws {
		amount := sign * o.Units * d.Amount
		for _, on := range st.on[item] {
			held := st.held[d.Pool][on.from:on.to]
			for moment := range held {
				held[moment] += amount
			}
		}
	}
}

const unknownRoom = math.MinInt

// fitter returns a function that lists the pools without room for an option of the item, which must
// hold nothing. It is good until the state changes or fitter is called again.
func (st *state) fitter(item int) func(option int, full []int) []int {
	for pool := range st.room {
		st.room[pool] = unknownRoom
	}
	return func(option int, full []int) []int {
		o := &st.items[item].Options[option]
		for _, d := range o.Draws {
			if st.room[d.Pool] == unknownRoom {
				st.room[d.Pool] = math.MaxInt
				for _, on := range st.on[item] {
					st.room[d.Pool] = min(st.room[d.Pool], st.limits[d.Pool]-slices.Max(st.held[d.Pool][on.from:on.to]))
				}
			}
			if o.Units*d.Amount > st.room[d.Pool] {
				full = append(full, d.Pool)
			}
		}
		return full
	}
}

func (st *state) peaks() []int {
	peaks := make([]int, len(st.held))
	for pool, held := range st.held {
		peaks[pool] = slices.Max(held)
	}
	return peaks
}

// overrun returns how many pools are overrun, and the sum of the shares of their peaks that are.
func (st *state) overrun() (pools int, share float64) {
	for pool, peak := range st.peaks() {
		if over := peak - st.limits[pool]; over > 0 {
			pools, share = pools+1, share+float64(over)/float64(peak)
		}
	}
	return pools, share
}

func (st *state) feasible() bool {
	pools, _ := st.overrun()
	return pools == 0
}

// beats prefers fewer overrun pools. Where a limit must be raised anyway, a hundredth less of it is
// worth a hundredth of the cost, and no more.
func (st *state) beats(other *state) bool {
	pools, share := st.overrun()
	otherPools, otherShare := other.overrun()
	return pools < otherPools || pools == otherPools && st.cost()*(1+share) < other.cost()*(1+otherShare)
}

func (st *state) cost() float64 {
	var cost float64
	for i, chosen := range st.chosen {
		cost += st.items[i].Options[chosen].Cost
	}
	return cost
}

// improve moves items to cheaper options that have room, those with the most to gain first, until none can move.
func (st *state) improve() {
	gain := func(i int) float64 { return st.items[i].Options[st.chosen[i]].Cost - st.items[i].Options[0].Cost }
	var order []int
	for i, chosen := range st.chosen {
		if chosen > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(gain(b), gain(a)), cmp.Compare(a, b)) })
	var full []int
	for moved := true; moved; {
		moved = false
		for _, i := range order {
			was := st.chosen[i]
			if was == 0 {
				continue
			}
			st.release(i)
			option, lacking := 0, st.fitter(i)
			for ; option < was; option++ {
				if full = lacking(option, full[:0]); len(full) == 0 {
					moved = true
					break
				}
			}
			st.take(i, option)
		}
	}
}

// greedy gives each item the option that is cheapest at the pools' prices and has room, starting with
// the largest items or those that lose most by their second best.
// Where none has room, it overruns the fewest pools.
func (s *solver) greedy(r relaxation, scale float64, largestFirst bool) *state {
	urgency, order := make([]float64, len(s.items)), make([]int, len(s.items))
	for i, item := range s.items {
		best, second := math.Inf(1), math.Inf(1)
		for k, o := range item.Options {
			priced := o.Cost + float64(scale*r.charges[i][k])
			best, second = min(best, priced), min(second, max(best, priced))
		}
		if urgency[i], order[i] = second-best, i; largestFirst {
			urgency[i] = best
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(urgency[b], urgency[a]), cmp.Compare(a, b)) })
	st := s.empty()
	var full []int
	for _, i := range order {
		best, fewest, least, lacking := 0, math.MaxInt, 0.0, st.fitter(i)
		for k, o := range s.items[i].Options {
			priced := o.Cost + float64(scale*r.charges[i][k])
			if fewest == 0 && priced >= least {
				continue
			}
			if full = lacking(k, full[:0]); len(full) == len(o.Draws) && len(full) > 0 {
				priced = o.Cost // the prices are for sharing out room, and there is none
			}
			if len(full) < fewest || len(full) == fewest && priced < least {
				best, fewest, least = k, len(full), priced
			}
		}
		st.take(i, best)
	}
	return st
}

func (st *state) solution(bound float64) Solution {
	solution := Solution{Chosen: st.chosen, Blocking: make([][]int, len(st.chosen)), Peaks: st.peaks(), Cost: st.cost()}
	solution.Bound = min(bound, solution.Cost)
	for i, chosen := range st.chosen {
		if chosen > 0 {
			st.release(i)
			solution.Blocking[i] = st.fitter(i)(0, nil)
			st.take(i, chosen)
		}
	}
	return solution
}
