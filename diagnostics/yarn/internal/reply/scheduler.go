package reply

import (
	"cmp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Scheduler is a reply of /ws/v1/cluster/scheduler.
type Scheduler struct {
	Tree   *queue.Tree // with the settings that the reply shows
	Status map[string]*Status
	Totals map[string]resource.Vector // of the partitions whose size it shows
	Grain  int64                      // the greatest common divisor of the memory amounts that are multiples of the minimum allocation
}

// A Status is what a queue and its descendants hold and wait for.
type Status struct {
	Partitions map[string]*Usage
	Containers *Containers // nil when the reply has no counts
	Users      []User      // of a leaf, by name

	Apps     int // all that it has accepted
	Runnable int // those within the caps on running applications
	Active   int // those also within the limits on application masters
}

// Containers are counts of containers.
type Containers struct{ Allocated, Pending, Reserved int }

// Plus returns c + d.
func (c Containers) Plus(d Containers) Containers {
	return Containers{c.Allocated + d.Allocated, c.Pending + d.Pending, c.Reserved + d.Reserved}
}

// A Usage concerns one partition.
type Usage struct {
	Used, Reserved, Pending resource.Vector // under the Capacity Scheduler, Used includes Reserved
	HasReserved, HasPending bool
	AMUsed, AMLimit         resource.Vector

	Min, Max  resource.Vector
	Effective bool // whether the reply has Min and Max

	Fraction, MaxFraction  float32 // of the partition
	UsedOfMin, UsedOfTotal float32

	Demand    *resource.Vector // the Fair Scheduler's, where the reply has it
	FairShare resource.Vector
}

// A User is one user's part of a leaf.
type User struct {
	Name           string
	Partitions     map[string]*Usage
	Apps, Inactive int
	Weight         float32
	Asking         bool            // has a pending request, or the reply does not say
	LastLimit      resource.Vector // cached by YARN, and 0 until first computed
}

func (s *Status) on(label string) *Usage {
	if s.Partitions[label] == nil {
		s.Partitions[label] = &Usage{}
	}
	return s.Partitions[label]
}

func (r *reader) scheduler(info *fastjson.Value) (s *Scheduler, fifo bool) {
	s = &Scheduler{Tree: queue.NewTree(r.place.File), Status: map[string]*Status{}, Totals: map[string]resource.Vector{}}
	switch kind := cmp.Or(str(info, "type"), str(info, "@xsi.type")); {
	case kind == "fifoScheduler":
		return nil, true
	case has(info, "rootQueue"):
		s.Tree.Fair, s.Tree.Dominant = true, true
		s.Totals[""] = r.resources(info.Get("rootQueue"), "clusterResources")
		r.fairQueue(s, nil, info.Get("rootQueue"))
	case has(info, "queues") || has(info, "queueName"):
		s.Tree.Legacy = true
		r.capacityQueue(s, nil, info)
	default:
		r.fail("scheduler.schedulerInfo has no queues")
	}
	return s, false
}

// addQueue returns nil after a fault.
func (r *reader) addQueue(s *Scheduler, parent *queue.Queue, name string, v *fastjson.Value) (*queue.Queue, *Status) {
	if parent == nil {
		name = "root"
	}
	q, err := s.Tree.Add(parent, name, r.place)
	if r.keep(err); r.err != nil {
		return nil, nil
	}
	r.subject = "queue " + q.Path
	status := &Status{Partitions: map[string]*Usage{}}
	if has(v, "pendingContainers") {
		count := func(key string) int { return max(r.count(v, key, 0), 0) }
		status.Containers = &Containers{count("allocatedContainers"), count("pendingContainers"), count("reservedContainers")}
	}
	s.Status[q.Path] = status
	return q, status
}

func (r *reader) capacityQueue(s *Scheduler, parent *queue.Queue, v *fastjson.Value) {
	name := str(v, "queueName")
	q, status := r.addQueue(s, parent, name[strings.LastIndex(name, ".")+1:], v)
	if q == nil {
		return
	}
	children := members(v, "queues", "queue")
	q.Leaf = len(children) == 0 && parent != nil && str(v, "queueType") != "parent" && str(v, "autoCreateChildQueueEnabled") != "true"
	r.capacitySettings(q, v)
	r.capacityShares(s, q, status, v)
	r.usages(status, v, "resources")
	if q.Leaf {
		r.capacityLeaf(s, status, v)
	}
	for _, child := range children {
		r.capacityQueue(s, q, child)
	}
	if r.err == nil && !q.Leaf {
		s.sumChildren(q, !has(v, "resources") && !has(v, "resourcesUsed"))
	}
	for label := range status.Partitions {
		r.keep(s.Tree.AddLabel(label))
	}
}

func (r *reader) capacitySettings(q *queue.Queue, v *fastjson.Value) {
	q.Stopped = str(v, "state") != "" && str(v, "state") != "RUNNING"
	q.Dynamic = strings.HasPrefix(str(v, "creationMethod"), "dynamic") || str(v, "isAutoCreatedLeafQueue") == "true"
	q.MaxRunning = r.count(v, "maxParallelApps", queue.NoCap)
	q.MaxApps, q.MaxAppsPerUser = r.count(v, "maxApplications", queue.NoCap), r.count(v, "maxApplicationsPerUser", queue.NoCap)
	q.UserPercent, q.UserFactor = float32(r.number(v, "userLimit", 100)), float32(r.number(v, "userLimitFactor", 1))
	q.Priority, q.DefaultLabel = r.count(v, "queuePriority", 0), label(v, "defaultNodeLabelExpression")
	q.AMShare = float32(r.number(v, "configuredMaxAMResourceLimit", 0.1))
	q.Access = each(members(v, "nodeLabels"), func(v *fastjson.Value) string { return str(v) })
	if q.Parent == nil {
		q.Access = []string{"*"}
	}
	if largest := r.resources(v, "maximumAllocation"); !largest.Zero() {
		q.Allocation = queue.AmountsOf(largest, *r.names)
	}
	switch policy := strings.ToLower(str(v, "orderingPolicyInfo")); {
	case q.Leaf && strings.HasPrefix(policy, "fair"):
		q.Policy, q.SizeBased = queue.Fair, strings.Contains(policy, "sizebased")
	case q.Leaf:
		q.Policy = queue.FIFO
	case strings.HasPrefix(policy, "priority") || policy == "" && q.Parent != nil && q.Parent.Policy == queue.PriorityUtilization:
		q.Policy = queue.PriorityUtilization
	default:
		q.Policy = queue.Utilization
	}
}

// capacityShares reads the capacities by partition. An old reply has only the default partition's, on the queue itself.
func (r *reader) capacityShares(s *Scheduler, q *queue.Queue, status *Status, v *fastjson.Value) {
	q.Partitions = map[string]*queue.Capacity{}
	entries := members(v, "capacities", "queueCapacitiesByPartition")
	if !slices.ContainsFunc(entries, func(e *fastjson.Value) bool { return label(e, "partitionName") == "" }) {
		entries = append(entries, v)
	}
	for _, e := range entries {
		name := label(e, "partitionName")
		u := status.on(name)
		u.Fraction, u.MaxFraction = r.fraction(e, "absoluteCapacity"), r.fraction(e, "absoluteMaxCapacity")
		u.UsedOfMin, u.UsedOfTotal = r.fraction(e, "usedCapacity"), r.fraction(e, "absoluteUsedCapacity")
		u.Min, u.Max, u.Effective = r.resources(e, "effectiveMinResource"), r.resources(e, "effectiveMaxResource"), has(e, "effectiveMaxResource")
		if q.Parent == nil {
			u.Fraction, u.MaxFraction, u.UsedOfTotal = 1, 1, u.UsedOfMin
			if u.Effective {
				s.Totals[name] = u.Max
			}
		}
		c := &queue.Capacity{
			Min:     queue.PercentSpelling(float32(r.number(e, "capacity", 0))),
			Max:     queue.PercentSpelling(float32(r.number(e, "maxCapacity", 100))),
			AMShare: float32(r.number(e, "maxAMLimitPercentage", float64(q.AMShare*100))) / 100,
		}
		c.Min.Weight = float32(r.number(e, "weight", -1))
		if u.MaxFraction == 0 { // maxCapacity prints 100 for 0
			c.Max = queue.PercentSpelling(0)
		}
		if least := r.resources(e, "configuredMinResource"); least[resource.Memory] > 0 && q.Parent != nil {
			c.Min = queue.AbsoluteSpelling(queue.AmountsOf(least, *r.names))
			c.Min.Bracketed = str(v, "isAbsoluteResource") != "false" // with capacity vectors, other partitions may differ
			if most := r.resources(e, "configuredMaxResource"); most[resource.Memory] > 0 && c.Min.Bracketed {
				c.Max = queue.AbsoluteSpelling(queue.AmountsOf(most, *r.names))
			}
		}
		q.Partitions[name] = c
	}
}

func (r *reader) usages(status *Status, v *fastjson.Value, key string) {
	entries := members(v, key, "resourceUsagesByPartition")
	for _, e := range entries {
		u := status.on(label(e, "partitionName"))
		u.Used, u.Reserved, u.Pending = r.resources(e, "used"), r.resources(e, "reserved"), r.resources(e, "pending")
		u.AMUsed, u.AMLimit = r.resources(e, "amUsed"), r.resources(e, "amLimit")
	}
	u := status.on("")
	if len(entries) == 0 {
		u.Used = r.resources(v, "resourcesUsed")
	}
	if u.AMUsed.Zero() && len(status.Partitions) == 1 {
		u.AMUsed = r.resources(v, "usedAMResource").AtLeast(r.resources(v, "AMResourceUsed"))
	}
	if u.AMLimit.Zero() {
		u.AMLimit = r.resources(v, "AMResourceLimit")
	}
	for _, u := range status.Partitions {
		u.HasReserved, u.HasPending = has(v, key), has(v, key)
	}
}

func (r *reader) capacityLeaf(s *Scheduler, status *Status, v *fastjson.Value) {
	status.Active = max(r.count(v, "numActiveApplications", 0), 0)
	status.Runnable = status.Active + max(r.count(v, "numPendingApplications", 0), 0)
	status.Apps = max(r.count(v, "numApplications", 0), status.Runnable)
	for _, u := range status.Partitions {
		// The default calculator leaves 1 vcore in every limit that it computes.
		s.Tree.Dominant = s.Tree.Dominant || u.AMLimit[resource.VCores] > 1
		for _, amount := range []int64{u.AMLimit[resource.Memory], u.AMUsed[resource.Memory], u.Used[resource.Memory]} {
			for amount != 0 {
				s.Grain, amount = amount, s.Grain%amount
			}
		}
	}
	for _, u := range members(v, "users", "user") {
		own := &Status{Partitions: map[string]*Usage{}}
		r.usages(own, u, "resources")
		s.Tree.Dominant = s.Tree.Dominant || r.resources(u, "userResourceLimit")[resource.VCores] > 1
		inactive := max(r.count(u, "numPendingApplications", 0), 0)
		status.Users = append(status.Users, User{
			Name: str(u, "username"), Partitions: own.Partitions, Weight: float32(r.number(u, "userWeight", 1)),
			Apps: inactive + max(r.count(u, "numActiveApplications", 0), 0), Inactive: inactive,
			Asking: str(u, "isActive") != "false", LastLimit: r.resources(u, "userResourceLimit"),
		})
	}
	slices.SortStableFunc(status.Users, func(a, b User) int { return strings.Compare(a.Name, b.Name) })
}

// sumChildren gives a parent its counts of applications and, where the reply has none for it, its usage.
func (s *Scheduler) sumChildren(q *queue.Queue, usage bool) {
	status := s.Status[q.Path]
	detailed, counted := true, status.Containers == nil
	var containers Containers
	for _, child := range q.Children {
		below := s.Status[child.Path]
		status.Apps, status.Runnable, status.Active = status.Apps+below.Apps, status.Runnable+below.Runnable, status.Active+below.Active
		if counted = counted && below.Containers != nil; counted {
			containers = containers.Plus(*below.Containers)
		}
		for label, part := range below.Partitions {
			if detailed = detailed && part.HasPending; usage {
				u := status.on(label)
				u.Used, u.Reserved, u.Pending = u.Used.Plus(part.Used), u.Reserved.Plus(part.Reserved), u.Pending.Plus(part.Pending)
			}
		}
	}
	if counted {
		status.Containers = &containers
	}
	for _, u := range status.Partitions {
		if usage {
			u.HasReserved, u.HasPending = detailed, detailed
		}
	}
}
