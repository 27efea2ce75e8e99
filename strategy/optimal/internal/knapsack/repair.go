package knapsack

import (
	"cmp"
	"math"
	"slices"
)

// repair works through the overrun moments, worst first. At each it moves the items that give up
// the pool most cheaply, at the relaxation's prices, to options that make nothing else worse.
func (st *state) repair(r relaxation) {
	for pool, held := range st.held {
		for {
			worst := slices.Max(held)
			if worst <= st.limits[pool] || !st.relieve(r, pool, slices.Index(held, worst)) {
				break
			}
		}
	}
}

func (o *Option) draw(pool int) int {
	for _, d := range o.Draws {
		if d.Pool == pool {
			return o.Units * d.Amount
		}
	}
	return 0
}

// relieve reports whether it brought the pool within its limit at that moment.
func (st *state) relieve(r relaxation, pool, moment int) bool {
	type move struct {
		item, option int
		price        float64 // of each unit of relief that is needed
	}
	over := func() int { return st.held[pool][moment] - st.limits[pool] }
	relief := func(item, option int) int {
		return st.items[item].Options[st.chosen[item]].draw(pool) - st.items[item].Options[option].draw(pool)
	}
	var moves []move
	for i, item := range st.items {
		if !slices.ContainsFunc(st.on[i], func(on stretch) bool { return on.from <= moment && moment < on.to }) {
			continue
		}
		now := item.Options[st.chosen[i]].Cost + r.charges[i][st.chosen[i]]
		for k, o := range item.Options {
			if freed := relief(i, k); freed > 0 && !math.IsInf(r.charges[i][k], 1) {
				moves = append(moves, move{i, k, (o.Cost + r.charges[i][k] - now) / float64(min(freed, over()))})
			}
		}
	}
	slices.SortFunc(moves, func(a, b move) int {
		return cmp.Or(cmp.Compare(a.price, b.price), cmp.Compare(a.item, b.item), cmp.Compare(a.option, b.option))
	})
	var full []int
	for _, m := range moves {
		if relief(m.item, m.option) <= 0 {
			continue
		}
		options, next := st.items[m.item].Options, st.chosen[m.item]
		st.release(m.item)
		full = st.fitter(m.item)(m.option, full[:0])
		if !slices.ContainsFunc(full, func(p int) bool { return options[m.option].draw(p) > options[next].draw(p) }) {
			next = m.option
		}
		if st.take(m.item, next); over() <= 0 {
			return true
		}
	}
	return false
}
