package knapsack

import (
	"context"
	"math"
	"slices"
)

// A relaxation drops the limits and charges for each pool at each moment instead. At any prices,
// what the items then pay, less the worth of the limits, is a lower bound on the true optimum.
//
// Products are converted to float64 so that no processor fuses them, and all give the same choice.
type relaxation struct {
	charges    [][]float64 // by item and option; +Inf for an option that passes a limit by itself
	response   []int       // each item's cheapest option, charge included
	bound      float64
	impossible bool // nothing keeps to the limits
}

// How prices are sought. Any values give a true bound; these give a close one in few rounds.
const (
	relaxRounds         = 70
	firstPace, lastPace = 3, 0.2 // a price changes by this times the share by which its limit is missed
	firstShare          = 0.02   // of the total cost, that each pool's first prices come to
)

// relax raises the price of each pool where it is overrun and lowers it elsewhere. It does so by
// factors, so that pools counted in vCPUs, gigabytes and addresses all move alike.
func (s *solver) relax(ctx context.Context) relaxation {
	p := newPricer(s)
	best, prices := make([]float64, len(s.limits)*s.moments), make([]float64, len(s.limits)*s.moments)
	bound := p.respond(prices, nil)
	p.recount()
	for pool, peak := range p.peaks() {
		for moment := range s.moments {
			prices[pool*s.moments+moment] = firstShare * bound / float64(s.moments) / float64(max(peak, s.limits[pool], 1))
		}
	}
	for round := 0; round < relaxRounds && bound <= p.dearest && ctx.Err() == nil; round++ {
		if value := p.respond(prices, nil); value > bound {
			bound = value
			copy(best, prices)
		}
		p.recount()
		left := 1 - float64(round)/relaxRounds
		pace := lastPace + float64((firstPace-lastPace)*left*left)
		for pool, limit := range s.limits {
			for moment, held := range p.held[pool][:s.moments] {
				if step := float64(pace * min(float64(held-limit)/float64(max(limit, 1)), 1)); step > 0 {
					prices[pool*s.moments+moment] *= 1 + step
				} else {
					prices[pool*s.moments+moment] /= 1 - step
				}
			}
		}
	}
	r := relaxation{charges: make([][]float64, len(s.items)), response: p.chosen}
	r.bound = p.respond(best, r.charges)
	r.impossible = p.oversized || r.bound > p.dearest
	return r
}

// A pricer works out how the items respond to prices.
type pricer struct {
	*state
	barred    [][]bool  // by item and option: it passes a limit by itself
	oversized bool      // every option of some item does, so none of its options is barred
	dearest   float64   // the most that any choice costs
	sums      []float64 // running sums of each pool's prices
	rates     []float64 // what one item pays for one of each pool
}

func newPricer(s *solver) *pricer {
	p := &pricer{state: s.empty(), sums: make([]float64, len(s.limits)*(s.moments+1)), rates: make([]float64, len(s.limits))}
	for i, item := range s.items {
		barred := make([]bool, len(item.Options))
		for k, o := range item.Options {
			barred[k] = len(s.on[i]) > 0 && slices.ContainsFunc(o.Draws, func(d Draw) bool { return o.Units*d.Amount > s.limits[d.Pool] })
		}
		if !slices.Contains(barred, false) {
			p.oversized = true
			clear(barred)
		}
		p.barred, p.dearest = append(p.barred, barred), p.dearest+item.Options[len(item.Options)-1].Cost
	}
	return p
}

// respond lets each item take its cheapest option at the prices, and returns the bound. It fills charges unless that is nil.
func (p *pricer) respond(prices []float64, charges [][]float64) float64 {
	var paid, worth float64
	width := p.moments + 1
	for pool, limit := range p.limits {
		sums := p.sums[pool*width : (pool+1)*width]
		for moment, price := range prices[pool*p.moments : (pool+1)*p.moments] {
			sums[moment+1] = sums[moment] + price
		}
		worth += float64(sums[p.moments] * float64(limit))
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
			if p.barred[i][k] {
				charge = math.Inf(1)
			}
			if charges != nil {
				charges[i][k] = charge
			}
			if o.Cost+charge < least {
				least, p.chosen[i] = o.Cost+charge, k
			}
		}
		paid += least
	}
	// The allowance covers the rounding of the sums.
	return paid - worth - float64(1e-10*(paid+worth))
}
