package knapsack

import (
	"context"
	"math"
)

// A relaxation drops the limits and charges for each pool at each moment instead. At any prices,
// what the items then pay, less the worth of the limits, is a lower bound on the true optimum.
//
// Products are converted to float64 so that no processor fuses them, and all give the same choice.
type relaxation struct {
	charges    [][]float64 // by item and option
	bound      float64
	impossible bool // the bound passed the dearest choice
}

const (
	relaxRounds = 120
	// memory is the weight of earlier rounds in the direction. Items are much alike, so at one price
	// they all take one pool and at the next all leave it; the average shows the true excess.
	memory = 0.85
)

// relax climbs towards the prices with the highest bound (the volume algorithm of Barahona and Anbil).
func (s *solver) relax(ctx context.Context) relaxation {
	var dearest float64
	for _, item := range s.items {
		dearest += item.Options[len(item.Options)-1].Cost
	}
	table := func() []float64 { return make([]float64, len(s.limits)*s.moments) }
	best, trial, direction := table(), table(), table()
	p := pricer{state: s.empty(), sums: make([]float64, len(s.limits)*(s.moments+1)), rates: make([]float64, len(s.limits))}
	bound := p.respond(best, nil)
	p.blend(direction, 0)
	// The step is sized to gain this much if the bound were linear.
	reach := max(bound, 1) / 50
	for round := 0; round < relaxRounds && bound <= dearest && ctx.Err() == nil; round++ {
		var norm float64
		for i, d := range direction {
			if d > 0 || best[i] > 0 {
				norm += float64(d * d)
			}
		}
		if norm == 0 {
			break
		}
		for i, d := range direction {
			trial[i] = max(best[i]+float64(d*(reach/norm)), 0)
		}
		value := p.respond(trial, nil)
		p.blend(direction, memory)
		if value > bound {
			bound, reach, best, trial = value, reach*1.5, trial, best
		} else {
			reach *= 0.85
		}
	}
	r := relaxation{charges: make([][]float64, len(s.items))}
	// The allowance covers the rounding of the sums.
	r.bound = p.respond(best, r.charges) * (1 - 1e-11)
	r.impossible = r.bound > dearest
	return r
}

// A pricer works out how the items respond to prices.
type pricer struct {
	*state
	sums  []float64 // running sums of each pool's prices
	rates []float64 // what one item pays for one of each pool
}

// respond lets each item take its cheapest option at the prices, and returns the bound. It fills charges unless that is nil.
func (p *pricer) respond(prices []float64, charges [][]float64) float64 {
	var bound float64
	width := p.moments + 1
	for pool, limit := range p.limits {
		sums := p.sums[pool*width : (pool+1)*width]
		for moment, price := range prices[pool*p.moments : (pool+1)*p.moments] {
			sums[moment+1] = sums[moment] + price
		}
		bound -= float64(sums[p.moments] * float64(limit))
	}
	for i := range p.items {
		for pool := range p.rates {
			p.rates[pool] = 0
			for _, on := range p.on[i] {
				p.rates[pool] += p.sums[pool*width+on.to] - p.sums[pool*width+on.from]
			}
		}
		options, least := p.items[i].Options, math.Inf(1)
		if charges != nil {
			charges[i] = make([]float64, len(options))
		}
		for k := range options {
			o := &options[k]
			if charges == nil && o.Cost >= least {
				break
			}
			var rate float64
			for _, d := range o.Draws {
				rate += float64(p.rates[d.Pool] * float64(d.Amount))
			}
			charge := float64(rate * float64(o.Units))
			if charges != nil {
				charges[i][k] = charge
			}
			if o.Cost+charge < least {
				least, p.chosen[i] = o.Cost+charge, k
			}
		}
		bound += least
	}
	return bound
}

// blend mixes the last response's excess over each limit into the direction. Pools differ in their
// units, so the step of each is scaled by its size.
func (p *pricer) blend(direction []float64, kept float64) {
	p.recount()
	for pool, limit := range p.limits {
		row := direction[pool*p.moments : (pool+1)*p.moments]
		for moment := range row {
			row[moment] = float64(kept*row[moment]) + float64((1-kept)*float64(p.held[pool][moment]-limit))
		}
	}
}
