package reply

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// masterRequest finds the size of a waiting application master in either scheduler's diagnostics.
var masterRequest = regexp.MustCompile(`(?:AM Resource Request =|Resource request:) <memory:(\d{1,12}), vCores:(\d{1,9})`)

// A Node is an entry of /ws/v1/cluster/nodes.
type Node struct {
	ID, Label   string
	Running     bool // it takes new containers
	Counted     bool // it is part of its partition's total
	Used, Total resource.Vector
	Containers  int
	Seen        int64 // when it last reported
}

func (r *reader) node(v *fastjson.Value) Node {
	state := str(v, "state")
	n := Node{
		ID: cmp.Or(str(v, "id"), str(v, "nodeHostName")), Label: label(v, "nodeLabels"),
		Running: state == "RUNNING", Counted: state == "RUNNING" || state == "DECOMMISSIONING",
		Containers: max(r.count(v, "numContainers", 0), 0),
	}
	r.subject = "node " + n.ID
	if n.ID == "" || n.Running && !has(v, "availMemoryMB") {
		r.fail("it has no id or no availMemoryMB")
	}
	n.Seen = r.amount(v, "lastHealthUpdate")
	n.Used = r.resources(v, "usedResource").AtLeast(r.pair(v, "usedMemoryMB", "usedVirtualCores"))
	n.Total = n.Used.Plus(r.resources(v, "availableResource"))
	for i, key := range []string{"availMemoryMB", "availableVirtualCores"} { // negative on an overcommitted node
		n.Total[i] = max(n.Used[i]+resource.Truncate(r.number(v, key, 0)), 0)
	}
	if total := r.resources(v, "totalResource"); n.Running && !total.Zero() {
		n.Total = total
	}
	return n
}

// A Phase is how far an application has come.
type Phase int

// The phases.
const (
	Ended     Phase = iota // or not yet handed to the scheduler
	Accepted               // it waits for its master, and its diagnostics do not say at which step
	Capped                 // it waits at a cap on running applications
	AMLimited              // it waits at a limit on application masters
	Activated              // it waits for room for its master
	Running
)

// An Ask is a number of containers that an application waits for.
type Ask struct {
	Size     resource.Vector
	Count    int
	Label    string
	Priority int
}

// An App is an entry of /ws/v1/cluster/apps.
type App struct {
	ID, User, Queue  string
	Phase            Phase
	Unmanaged        bool
	Priority         int
	Started, Elapsed int64
	Label, AMLabel   string
	Master           resource.Vector // its size, while it waits and the reply says
	Allocated        resource.Vector
	Reserved         *resource.Vector
	Containers       int
	Asks             []Ask
	Partitions       map[string]*Usage // nil in an older reply
}

func (r *reader) app(v *fastjson.Value) App {
	a := App{ID: str(v, "id"), User: str(v, "user"), Queue: str(v, "queue"), Unmanaged: str(v, "unmanagedApplication") == "true"}
	r.subject = "application " + a.ID
	if a.ID == "" || a.Queue == "" && str(v, "state") == "RUNNING" {
		r.fail("it has no id or no queue")
	}
	a.Phase = phase(str(v, "state"), str(v, "diagnostics"))
	a.Priority, a.Started, a.Elapsed = r.count(v, "priority", 0), r.amount(v, "startedTime"), r.amount(v, "elapsedTime")
	a.Label, a.AMLabel = label(v, "appNodeLabelExpression"), label(v, "amNodeLabelExpression")
	a.Allocated, a.Containers = r.pair(v, "allocatedMB", "allocatedVCores"), max(r.count(v, "runningContainers", 0), 0)
	if has(v, "reservedMB") {
		a.Reserved = new(r.pair(v, "reservedMB", "reservedVCores"))
	}
	if has(v, "resourceInfo") {
		own := &Status{Partitions: map[string]*Usage{}}
		r.usages(own, v, "resourceInfo")
		a.Partitions = own.Partitions
	}
	for _, ask := range members(v, "resourceRequests") {
		// A request for a host or a rack repeats one for "*".
		if count := r.count(ask, "numContainers", 0); count > 0 && str(ask, "resourceName") == "*" {
			priority := 0
			if ask.Get("priority", "priority") == nil {
				priority = r.count(ask, "priority", 0)
			}
			a.Asks = append(a.Asks, Ask{r.resources(ask, "capability"), count, label(ask, "nodeLabelExpression"), priority})
		}
	}
	slices.SortStableFunc(a.Asks, func(x, y Ask) int { return cmp.Compare(x.Priority, y.Priority) })
	if a.Phase == Running || a.Phase == Ended {
		return a
	}
	if len(a.Asks) > 0 {
		a.Master, a.AMLabel = a.Asks[0].Size, a.Asks[0].Label
	} else if size := masterRequest.FindStringSubmatch(str(v, "diagnostics")); size != nil {
		for i := range 2 {
			a.Master[i], _ = strconv.ParseInt(size[i+1], 10, 64) // the pattern allows only digits
		}
	}
	return a
}

func phase(state, diagnostics string) Phase {
	switch {
	case state == "RUNNING":
		return Running
	case state != "ACCEPTED":
		return Ended
	case strings.Contains(diagnostics, "maximum limit of runnable applications"):
		return Capped
	case strings.Contains(diagnostics, "AM resource limit exceeded") || strings.Contains(diagnostics, "exceeds maximum AM resource allowed"):
		return AMLimited
	case strings.Contains(diagnostics, "is Activated") || strings.Contains(diagnostics, "Resource request:"):
		return Activated
	case strings.Contains(diagnostics, "AM container is launched") || strings.Contains(diagnostics, "assigned a container for AM"):
		return Running
	}
	return Accepted
}

// A Bean is a QueueMetrics or PartitionQueueMetrics bean of /jmx.
type Bean struct {
	Partitioned        bool
	Label, Queue, User string // Queue is empty for a whole partition

	Allocated, Pending, Reserved, Available resource.Vector
	Containers                              Containers
	AppsRunning, AppsPending                int
	Fair                                    bool
}

func (r *reader) beans(values []*fastjson.Value) []Bean {
	beans := []Bean{}
	for _, v := range values {
		b, ok := beanNamed(str(v, "name"))
		if !ok {
			continue
		}
		r.subject = "bean " + str(v, "name")
		count := func(key string) int { return max(r.count(v, key, 0), 0) }
		b.Containers = Containers{count("AllocatedContainers"), count("PendingContainers"), count("ReservedContainers")}
		b.AppsRunning, b.AppsPending, b.Fair = count("AppsRunning"), count("AppsPending"), has(v, "FairShareMB")
		b.Allocated, b.Pending = r.attributes(v, "Allocated"), r.attributes(v, "Pending")
		b.Reserved, b.Available = r.attributes(v, "Reserved"), r.attributes(v, "Available")
		beans = append(beans, b)
	}
	return beans
}

// beanNamed reads a bean's place from its name, because its tags can disagree.
func beanNamed(name string) (b Bean, ok bool) {
	_, list, _ := strings.Cut(name, ":")
	parts := map[string]string{}
	for part := range strings.SplitSeq(list, ",") {
		key, value, _ := strings.Cut(part, "=")
		parts[key] = value
	}
	var path []string
	for parts["q"+strconv.Itoa(len(path))] != "" {
		path = append(path, parts["q"+strconv.Itoa(len(path))])
	}
	b = Bean{Partitioned: parts["name"] == "PartitionQueueMetrics", Label: parts["partition"], Queue: strings.Join(path, "."), User: parts["user"]}
	return b, b.Partitioned || parts["name"] == "QueueMetrics" && b.Queue != ""
}

func (r *reader) attributes(v *fastjson.Value, figure string) resource.Vector {
	vector := r.pair(v, figure+"MB", figure+"VCores")
	prefix := figure + "Resource."
	v.GetObject().Visit(func(key []byte, _ *fastjson.Value) {
		if len(key) > len(prefix) && string(key[:len(prefix)]) == prefix {
			vector[r.kind(string(key[len(prefix):]))] = r.amount(v, string(key))
		}
	})
	return vector
}
