package capacity

import (
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

func (e *Engine) splitLegacy(children []*queue.Capacity, parent Share, shares []Share, underRoot bool) {
	var weights float32
	var wanted resource.Vector
	for _, c := range children {
		if c != nil {
			weights += max(c.Min.Weight, 0)
			wanted = wanted.Plus(c.Min.Absolute.Vector(e.Names))
		}
	}
	scaled := e.Cluster.Compare(parent.Min, wanted) < 0 && (!underRoot || !parent.Min.Zero())
	for i, c := range children {
		if c == nil {
			continue
		}
		share := e.legacyMaximum(c, parent)
		if c.Min.Bracketed {
			share.Min = c.Min.Absolute.Vector(e.Names)
			for r := range e.Names {
				if scaled && wanted[r] != 0 {
					ratio := float32(parent.Min[r]) / float32(wanted[r])
					share.Min[r] = resource.Truncate(float64(float32(float32(share.Min[r]) * ratio)))
				}
			}
			share.Fraction = e.Cluster.Ratio(share.Min, parent.Min) * parent.Fraction
		} else {
			fraction := c.Min.Percent / 100
			if weights > 1e-6 {
				fraction = max(fraction, c.Min.Weight/weights)
			}
			share.Fraction = fraction * parent.Fraction
			share.Min = e.Calc.Total.Scale(float64(share.Fraction))
		}
		shares[i] = share
	}
}

func (e *Engine) legacyMaximum(c *queue.Capacity, parent Share) Share {
	share := Share{Ceiling: ceiling(c, parent.Ceiling, e.Names)}
	if !c.Min.Bracketed {
		share.MaxFraction = max(c.Max.Percent/100, 0) * parent.MaxFraction
		share.Max = e.Calc.Total.Scale(float64(share.MaxFraction))
		return share
	}
	if share.Max = parent.Ceiling; share.Max.Zero() {
		share.Max = parent.Max
	}
	if !share.Ceiling.Zero() {
		share.Max = e.Calc.Min(share.Ceiling, share.Max)
	}
	share.MaxFraction = e.Cluster.Ratio(share.Max, parent.Max) * parent.MaxFraction
	return share
}

// ceiling returns a queue's configured absolute maximum. One with an absolute minimum takes its parent's if it has none.
func ceiling(c *queue.Capacity, parent resource.Vector, names resource.Names) resource.Vector {
	if c.Max.Absolute == nil && c.Min.Absolute != nil {
		return parent
	}
	return c.Max.Absolute.Vector(names)
}
