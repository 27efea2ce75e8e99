package tuner

import (
	"cmp"
	"slices"
	"time"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
)

// resolveSetups looks up the machines and fills in what Dataproc does by default.
func (c *clusterCase) resolveSetups(machines *catalog.Catalog) {
	for i := range c.setups {
		s := &c.setups[i]
		for _, g := range []*cost.Group{&s.Master, &s.Workers, &s.Secondary} {
			if known, ok := machines.Machine(g.Name); ok {
				g.Machine = known
			} else if g.Name != "" {
				c.warn("machine-unknown", "", "the machine type %q is not in the catalog, so its cost is unknown", g.Name)
			}
		}
		s.Master.Count = cmp.Or(s.Master.Count, 1)
		if s.Executor.Heap == 0 && s.Workers.Memory > 0 {
			s.Executor = s.Workers.DefaultExecutor()
		} else if s.Executor.Cores == 0 && s.Workers.Memory > 0 {
			s.Executor.Cores = s.Workers.DefaultExecutor().Cores
		}
		if s.Executor.Cores == 0 || s.Executor.Heap <= 0 {
			s.Executor = catalog.Executor{}
		}
		s.DriverHeap = cmp.Or(s.DriverHeap, s.Master.DefaultDriverHeap())
	}
	slices.SortFunc(c.setups, func(a, b Setup) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(b.Workers.Name, a.Workers.Name), cmp.Compare(b.Master.Name, a.Master.Name),
			b.Size().Total()-a.Size().Total())
	})
}

// today returns the setup of the whole name, or else that of the latest incarnation.
func (c *clusterCase) today() (Setup, bool) {
	switch {
	case len(c.setups) == 0:
		return Setup{}, false
	case c.setups[0].Since.IsZero():
		return c.setups[0], true
	}
	return c.setups[len(c.setups)-1], true
}

// shapeDuring returns the machines of one incarnation. The cluster must have a setup.
func (c *clusterCase) shapeDuring(span cost.Span) cost.Shape {
	today, _ := c.today()
	i, own := slices.BinarySearchFunc(c.setups, span.Start, func(s Setup, t time.Time) int { return s.Since.Compare(t) })
	if !own {
		return today.Shape
	}
	// An audit log may name the types and leave the rest to the cluster's description.
	shape := c.setups[i].Shape
	for g, known := range map[*cost.Group]cost.Group{&shape.Master: today.Master, &shape.Workers: today.Workers, &shape.Secondary: today.Secondary} {
		if g.Name == "" && g.Count == 0 && today.Since.IsZero() && g != &shape.Secondary {
			*g = known
		} else if g.Name == known.Name {
			g.Disk = cmp.Or(g.Disk, known.Disk)
		}
	}
	return shape
}
