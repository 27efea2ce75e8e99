package scaling

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	maxRelatives = 64
	ownVote      = 0.5 // a relative of the very same shape has 1
	alikeSpread  = 0.1 // a relative whose ratio to the series wanders by this much, in logs, has a quarter
)

// A lender is a relative as it looks from the borrowing series.
type lender struct {
	shape   shape   // at equal total vCPUs
	sampled shape   // the same, seen only at the borrower's sizes
	weight  float64 // by how alike the two are
}

// pooled returns the series' own curve, corrected by the weighted median of what its relatives
// did at sizes that it lacks. A median, because one relative may fall off a memory cliff of its own.
func (s *series) pooled() func(size float64) float64 {
	var lenders []lender
	for _, relative := range s.relatives {
		if relative != s && len(relative.points) > 1 {
			lenders = append(lenders, s.borrow(relative))
		}
	}
	last := s.points.last()
	return func(size float64) float64 {
		own := s.points.at(size)
		votes := []vote{{math.Log(own), ownVote}}
		for _, l := range lenders {
			switch {
			case size > last.size && l.covers(last.size):
				votes = append(votes, vote{math.Log(last.seconds * l.shape.at(size) / l.shape.at(last.size)), l.weight})
			case size <= last.size && l.covers(size):
				votes = append(votes, vote{math.Log(own * l.shape.at(size) / l.sampled.at(size)), l.weight})
			}
		}
		return math.Exp(weightedMedian(votes))
	}
}

func (l lender) covers(size float64) bool {
	return size >= l.shape[0].size && size <= l.shape.last().size
}

func (s *series) borrow(relative *series) lender {
	var l lender
	for _, p := range relative.points {
		l.shape = append(l.shape, point{p.size * float64(relative.machine.VCPUs) / float64(s.machine.VCPUs), p.seconds})
	}
	var ratios []float64
	for _, p := range s.points {
		seconds := l.shape.at(p.size)
		l.sampled = append(l.sampled, point{p.size, seconds})
		if p.size >= l.shape[0].size {
			ratios = append(ratios, math.Log(seconds/p.seconds))
		}
	}
	l.weight = 1
	if len(ratios) > 1 {
		l.weight = 1 / square(1+stat.PopVariance(ratios, nil)/square(alikeSpread))
	}
	return l
}

type vote struct{ value, weight float64 }

// weightedMedian interpolates between the middles of the votes, so that it moves smoothly with them.
func weightedMedian(votes []vote) float64 {
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.weight, b.weight)) })
	var total float64
	for _, v := range votes {
		total += v.weight
	}
	left := (total - votes[0].weight) / 2
	for i, v := range votes[1:] {
		step := (votes[i].weight + v.weight) / 2
		if left <= step {
			return votes[i].value + (v.value-votes[i].value)*left/step
		}
		left -= step
	}
	return votes[len(votes)-1].value
}
