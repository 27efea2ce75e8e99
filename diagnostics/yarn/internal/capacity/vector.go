package capacity

import (
	"fmt"
	"math"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A division is one resource of one parent being shared out.
type division struct {
	*Engine
	parent *queue.Queue
	of     Share
	r      int

	scale   float32 // of absolute amounts, when together they exceed the parent's minimum
	weights float64
	batch   float64 // what the earlier kinds left
	left    int64   // what the earlier children left
}

func (e *Engine) splitVectors(parent *queue.Queue, children []*queue.Capacity, of Share, shares []Share) {
	amounts := make([]queue.Amount, len(children))
	for r, name := range e.Names {
		d := division{Engine: e, parent: parent, of: of, r: r, scale: 1, left: of.Min[r]}
		var absolute int64
		for i, c := range children {
			if c == nil {
				continue
			}
			switch amounts[i], _ = c.Min.Vector.Of(name); amounts[i].Kind {
			case queue.Absolute:
				absolute = resource.Truncate(float64(absolute) + amounts[i].Value)
			case queue.Weight:
				d.weights += amounts[i].Value
			}
		}
		if skipped := parent.Parent != nil && parent.Partitions[e.Label].Min.Vector == nil; absolute > of.Min[r] && !parent.Managed && !skipped {
			d.scale = float32(of.Min[r]) / float32(absolute)
			d.warn(parent, "BRANCH_DOWNSCALED", "its children's absolute capacities add up to %d %s and are scaled down to its %d", absolute, of.Min[r])
		}
		for kind := queue.Absolute; kind <= queue.Weight; kind++ {
			d.batch = float64(d.left)
			for i, c := range children {
				if c != nil && c.Min.Vector != nil && amounts[i].Kind == kind {
					d.serve(parent.Children[i], c, amounts[i], &shares[i])
				}
			}
		}
		if d.left != 0 && len(children) > 0 {
			d.warn(parent, "BRANCH_UNDERUTILIZED", "%d %s of its %d are guaranteed to no child", d.left, of.Min[r])
		}
	}
	for i := range shares {
		shares[i].Fraction = e.Calc.Ratio(shares[i].Min, of.Min) * of.Fraction
		shares[i].MaxFraction = e.Calc.Ratio(shares[i].Max, of.Max) * of.MaxFraction
	}
}

func (d *division) serve(q *queue.Queue, c *queue.Capacity, amount queue.Amount, share *Share) {
	r := d.r
	least, most := d.minimum(amount), d.vectorMaximum(c, d.of, r)
	if r != resource.Memory && share.Min[resource.Memory] == 0 {
		least = 0
	}
	if most > d.of.Max[r] {
		d.warn(q, "QUEUE_MAX_RESOURCE_EXCEEDS_PARENT", "its maximum of %d %s is cut to its parent's %d", most, d.of.Max[r])
	}
	if most == 0 || most > d.of.Max[r] {
		most = d.of.Max[r]
	}
	if least > most {
		d.warn(q, "QUEUE_EXCEEDS_MAX_RESOURCE", "its capacity of %d %s is cut to its maximum of %d", least, most)
		least = most
	}
	if least > d.left && d.parent.Managed {
		least = 0
	} else if least > d.left {
		d.warn(q, "QUEUE_OVERUTILIZED", "its capacity of %d %s is cut to the %d that its siblings left", least, d.left)
		least = d.left
	}
	if least == 0 {
		d.warn(q, "QUEUE_ZERO_RESOURCE", "it is guaranteed %d %s of its parent's %d", 0, d.of.Min[r])
	}
	share.Min[r], share.Max[r] = least, most
	d.left -= least
}

func (d *division) minimum(amount queue.Amount) int64 {
	total, parent := float64(d.Calc.Total[d.r]), float64(d.of.Min[d.r])
	remaining := d.batch / parent
	switch {
	case amount.Kind == queue.Absolute:
		return resource.Truncate(math.Floor(float64(d.scale) * remaining * amount.Value))
	case amount.Kind == queue.Percent:
		return resource.Truncate(math.Floor(total * (parent / total * remaining * amount.Value / 100)))
	case amount.Value/d.weights == 1:
		return resource.Truncate(d.batch)
	}
	return resource.Truncate(math.Round(total * (parent / total * remaining * (amount.Value / d.weights))))
}

// vectorMaximum returns the configured maximum of one resource, where 0 stands for the parent's.
func (e *Engine) vectorMaximum(c *queue.Capacity, parent Share, r int) int64 {
	amount, _ := c.Max.Vector.Of(e.Names[r])
	if total := float64(e.Calc.Total[r]); amount.Kind == queue.Percent {
		return resource.Truncate(math.Floor(total * (float64(parent.Max[r]) / total * amount.Value / 100)))
	}
	return resource.Truncate(amount.Value)
}

// warn reports a warning whose format takes a number, the resource's unit and another number.
func (d *division) warn(q *queue.Queue, kind, format string, first, second int64) {
	if d.Warn == nil {
		return
	}
	unit := d.Names[d.r]
	if d.r == resource.Memory {
		unit = "MiB"
	}
	d.Warn(Warning{Queue: q, Kind: kind, Message: fmt.Sprintf(format, first, unit, second)})
}
