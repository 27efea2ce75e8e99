// Package capacity shares a partition out among the Capacity Scheduler's queues.
//
// The order and width of every floating-point operation here is Hadoop's, because results are
// truncated: 29% of 102400 is 29695. Products are converted explicitly, which keeps a compiler from fusing them.
package capacity

import (
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Share is what a queue effectively has of one partition.
type Share struct {
	Min, Max              resource.Vector
	Ceiling               resource.Vector // the absolute maximum as configured or inherited, if any
	Fraction, MaxFraction float32         // of the partition
}

// A Warning is something that Hadoop's vector engine notes and never shows.
type Warning struct {
	Queue   *queue.Queue
	Kind    string
	Message string
}

// An Engine computes the shares of one partition.
type Engine struct {
	Legacy  bool
	Label   string
	Names   resource.Names
	Calc    resource.Calculator // over the partition
	Cluster resource.Calculator // over all partitions together
	Warn    func(Warning)       // may be nil
}

// Root returns the root's share.
func (e *Engine) Root(root *queue.Queue) Share {
	share := Share{Min: e.Calc.Total, Max: e.Calc.Total, Fraction: 1, MaxFraction: 1}
	if c := root.Partitions[e.Label]; c != nil && e.Legacy {
		share.Ceiling, share.MaxFraction = c.Max.Absolute.Vector(e.Names), max(c.Max.Percent/100, 0)
	}
	return share
}

// Split returns the shares of a parent's children, in their order.
func (e *Engine) Split(parent *queue.Queue, of Share) []Share {
	shares := make([]Share, len(parent.Children))
	configured := make([]*queue.Capacity, len(parent.Children))
	for i, child := range parent.Children {
		configured[i] = child.Partitions[e.Label]
	}
	if e.Legacy {
		e.splitLegacy(configured, of, shares, parent.Parent == nil)
	} else if parent.Partitions[e.Label] != nil {
		e.splitVectors(parent, configured, of, shares)
	}
	return shares
}

// Maximum returns the maximum, and no minimum, that a configuration gives under a parent's share.
func (e *Engine) Maximum(c *queue.Capacity, parent Share) Share {
	if e.Legacy {
		return e.legacyMaximum(c, parent)
	}
	var share Share
	for r := range e.Names {
		if share.Max[r] = e.vectorMaximum(c, parent, r); share.Max[r] == 0 || share.Max[r] > parent.Max[r] {
			share.Max[r] = parent.Max[r]
		}
	}
	return share
}
