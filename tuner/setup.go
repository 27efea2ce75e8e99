package tuner

import (
	"cmp"
	"slices"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/internal/words"
)

// resolveSetups looks up the machines.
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
	}
	slices.SortFunc(c.setups, func(a, b Setup) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(b.Workers.Name, a.Workers.Name), cmp.Compare(b.Master.Name, a.Master.Name),
			b.Size().Total()-a.Size().Total())
	})
}

// Today returns, by cluster, the setup that [Tune] takes it to run with, with the machines looked up in the catalog.
func (s *Snapshot) Today(machines *catalog.Catalog) map[string]Setup {
	byCluster := map[string][]Setup{}
	for _, setup := range s.Setups {
		byCluster[setup.Cluster] = append(byCluster[setup.Cluster], setup)
	}
	today := make(map[string]Setup, len(byCluster))
	for name, setups := range byCluster {
		c := clusterCase{name: name, setups: setups, life: s.Lives[name]}
		c.resolveSetups(machines)
		today[name], _ = c.today()
	}
	return today
}

// today returns the setup of the whole name or else, since the metrics come from all incarnations, the
// one that had the most vCPU time. Of equals it takes the latest.
func (c *clusterCase) today() (Setup, bool) {
	if len(c.setups) == 0 {
		return Setup{}, false
	}
	if c.setups[0].Since.IsZero() {
		return c.setups[0], true
	}
	lengths, vcpuTime := map[int64]sparktune.Millis{}, map[string]float64{}
	for _, span := range c.life.Spans {
		lengths[span.Start.UnixMilli()] = max(lengths[span.Start.UnixMilli()], span.Length())
	}
	for _, s := range c.setups {
		vcpuTime[s.Workers.Name] += float64(lengths[s.Since.UnixMilli()]) * float64(s.Workers.VCPUs*max(s.Size().Total(), 1))
	}
	return slices.MaxFunc(c.setups, func(a, b Setup) int {
		return cmp.Or(cmp.Compare(vcpuTime[a.Workers.Name], vcpuTime[b.Workers.Name]), a.Since.Compare(b.Since))
	}), true
}

// executor returns the cluster's default executor, which is zero if unknown, and whether any of it is
// only Dataproc's default for the worker.
func (s Setup) executor() (e catalog.Executor, assumed bool) {
	if e = s.Executor; e.Cores > 0 && e.Heap > 0 {
		return e, false
	}
	if s.Workers.Memory == 0 {
		return catalog.Executor{}, false
	}
	standard := s.Workers.DefaultExecutor()
	e.Cores, e.Heap = cmp.Or(e.Cores, standard.Cores), cmp.Or(e.Heap, max(standard.Heap, 1))
	return e, true
}

// withDefaults fills in the executor and the driver that Dataproc gives the machines.
func (s Setup) withDefaults() Setup {
	s.Executor, _ = s.executor()
	s.DriverHeap = cmp.Or(s.DriverHeap, s.Master.DefaultDriverHeap())
	return s
}

// noteLosses warns of what the cluster has today, and that the plan or its saving takes no account of.
func (c *clusterCase) noteLosses(cluster *Cluster, o Options) {
	today := cluster.Current
	if today == nil {
		return
	}
	if i := slices.IndexFunc(c.setups, func(s Setup) bool { return s.Workers.Name != "" && s.Workers.Name != today.Workers.Name }); i >= 0 {
		c.warn("machines-differ", "", "it ran on both %s and %s workers; its metrics are read as those of %[1]s", today.Workers.Name, c.setups[i].Workers.Name)
	}
	if today.Workers.Name == "" && today.Size().Total() == 0 && today.Master.Name != "" {
		c.warn("single-node", "", "it is a single node today, and a plan has at least two workers; if its jobs run well as they are, keep it")
		return
	}
	had, gets := today.Groups()[1].Disk, cluster.Workers.Disk
	smaller := had.GB > gets.GB && o.Limits.Disk.GB == 0
	slower := had.Type != catalog.PDStandard && gets.Type == catalog.PDStandard && o.Limits.Disk.Type == ""
	if smaller || slower || had.LocalSSDs > gets.LocalSSDs {
		c.warn("disks-reduced", "", "workers have %d GB of %s and %s today, and the plan has %d GB of %s; "+
			"nothing here measures disk use, so set the disk type and size if jobs shuffle or spill much",
			had.GB, had.Type, words.Count(had.LocalSSDs, "local SSD"), gets.GB, gets.Type)
		if cluster.Bills.Saving != nil {
			cluster.Bills.Assumptions = append(cluster.Bills.Assumptions, assumeDisks)
		}
	}
}

// shapeDuring returns the machines of one incarnation.
func (c *clusterCase) shapeDuring(span cost.Span, today Setup) cost.Shape {
	i, own := slices.BinarySearchFunc(c.setups, span.Start, func(s Setup, t time.Time) int { return s.Since.Compare(t) })
	if !own {
		return today.Shape
	}
	// An audit log may name the types and leave the rest to the cluster's description.
	filled := func(g, known cost.Group, mayBeLeftOut bool) cost.Group {
		if mayBeLeftOut && g.Name == "" && g.Count == 0 {
			return known
		}
		if g.Name == known.Name {
			g.Disk = cmp.Or(g.Disk, known.Disk)
		}
		return g
	}
	logged, described := c.setups[i], today.Since.IsZero()
	return cost.Shape{
		Master:    filled(logged.Master, today.Master, described),
		Workers:   filled(logged.Workers, today.Workers, described),
		Secondary: filled(logged.Secondary, today.Secondary, false),
	}
}
