package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

const labelsInfix = ".accessible-node-labels."

var allocationEntry = regexp.MustCompile(`^([^=]+)=(\d{1,12}) ?([A-Za-z]*)$`)

// A Dynamic is a queue that exists only at run time.
type Dynamic struct {
	Path string
	Leaf bool
}

type capacityReader struct {
	reader
	tree    *queue.Tree
	labels  map[string][]string           // by the part of the key before the label
	weights map[string]map[string]float32 // users' weights, by the part of the key before the user
}

// A scope is the key prefixes under which a queue's settings are looked up: its own, then any templates.
type scope []string

func (s scope) keys(setting string) []string {
	keys := make([]string, len(s), len(s)+1)
	for i, prefix := range s {
		keys[i] = prefix + "." + setting
	}
	return keys
}

// orGlobal adds the key that holds for all queues.
func (s scope) orGlobal(setting string) []string {
	return append(s.keys(setting), queue.Prefix+setting)
}

// CapacityTree builds the Capacity Scheduler's queues. Of the dynamic ones, parents first, it adds those
// that the configuration lets YARN create.
func CapacityTree(ps Properties, dynamic []Dynamic) (*queue.Tree, sparktune.Problems, error) {
	place := ps[RootQueuesKey].Place
	r := &capacityReader{reader: reader{properties: ps, subject: "root"}, tree: queue.NewTree(place.File)}
	t := r.tree
	t.Legacy = r.flag(true, queue.Prefix+"legacy-queue-mode.enabled")
	t.Dominant = r.readCalculator()
	t.MaxApps = r.count(10000, queue.Prefix+"maximum-applications")
	t.MaxAppsEach = r.count(-1, queue.Prefix+"global-queue-max-application")
	t.UsersRunning = r.count(queue.NoCap, queue.Prefix+"user.max-parallel-apps")
	if err := r.index(); err != nil {
		return nil, nil, err
	}
	if err := r.addDeclared(nil, "root", place); err != nil {
		return nil, nil, err
	}
	if root := t.Root(); root.Leaf {
		return nil, nil, place.Errorf("no-queues", "%s lists no queue", RootQueuesKey)
	}
	for _, d := range dynamic {
		if err := r.addDynamic(d); err != nil {
			return nil, nil, err
		}
	}
	r.findStrayKeys()
	return t, r.problems, r.problems.Err()
}

func (r *capacityReader) readCalculator() bool {
	key, p, set := r.properties.Get(queue.Prefix + "resource-calculator")
	class := strings.TrimSpace(p.Value)
	dominant := strings.HasSuffix(class, "DominantResourceCalculator")
	if set && !dominant && !strings.HasSuffix(class, "DefaultResourceCalculator") {
		r.problems = append(r.problems, p.Place.Warnf("unknown-class", "%s is %q, which is not YARN's own: only memory is counted", key, class))
	}
	return dominant
}

// index finds the keys that hold a label or a user in their middle.
func (r *capacityReader) index() error {
	r.labels, r.weights = map[string][]string{}, map[string]map[string]float32{}
	for key := range r.properties {
		rest, ours := strings.CutPrefix(key, queue.Prefix)
		if !ours {
			continue
		}
		if prefix, tail, labelled := strings.Cut(key, labelsInfix); labelled {
			if label, _, complete := strings.Cut(tail, "."); complete && !slices.Contains(r.labels[prefix], label) {
				r.labels[prefix] = append(r.labels[prefix], label)
				if err := r.tree.AddLabel(label); err != nil {
					return err
				}
			}
		} else if prefix, tail, found := strings.Cut(key, ".user-settings."); found && strings.HasSuffix(tail, ".weight") {
			if r.weights[prefix] == nil {
				r.weights[prefix] = map[string]float32{}
			}
			r.weights[prefix][strings.TrimSuffix(tail, ".weight")] = r.number(1, key)
		} else if tail, found := strings.CutPrefix(rest, "user."); found && strings.HasSuffix(tail, ".max-parallel-apps") {
			r.tree.UserRunning[strings.TrimSuffix(tail, ".max-parallel-apps")] = r.count(queue.NoCap, key)
		}
	}
	return nil
}

func (r *capacityReader) addDeclared(parent *queue.Queue, name string, place problem.Place) error {
	q, err := r.tree.Add(parent, name, place)
	if err != nil {
		return err
	}
	own := scope{queue.Prefix + q.Path}
	_, listed, _ := r.properties.Get(own.keys("queues")...)
	children := splitList(listed.Value)
	q.Managed = r.flag(false, own.keys("auto-create-child-queue.enabled")...)
	q.Creates = q.Managed || r.flag(false, own.keys("auto-queue-creation-v2.enabled")...)
	q.Leaf = len(children) == 0 && !q.Creates
	r.readQueue(q, own)
	for _, child := range children {
		if err := r.addDeclared(q, child, listed.Place); err != nil {
			return err
		}
	}
	return nil
}

func (r *capacityReader) addDynamic(d Dynamic) error {
	dot := strings.LastIndex(d.Path, ".")
	parent := r.tree.At(d.Path[:max(dot, 0)])
	if parent == nil || !parent.Creates || r.tree.At(d.Path) != nil {
		return nil
	}
	q, err := r.tree.Add(parent, d.Path[dot+1:], parent.Place)
	if err != nil {
		return err
	}
	q.Dynamic, q.Leaf, q.Creates = true, d.Leaf, !d.Leaf
	r.readQueue(q, templates(q))
	return nil
}

// templates returns the scope of a dynamic queue. A template may stand on the parent, or on a path whose last names are *.
func templates(q *queue.Queue) scope {
	s := scope{queue.Prefix + q.Path}
	if q.Parent.Managed {
		return append(s, queue.Prefix+q.Parent.Path+".leaf-queue-template")
	}
	specific := "parent-template"
	if q.Leaf {
		specific = "leaf-template"
	}
	for _, template := range []string{specific, "template"} {
		names := strings.Split(q.Parent.Path, ".")
		for i := len(names) - 1; i >= 0; i-- {
			s = append(s, queue.Prefix+strings.Join(names, ".")+".auto-queue-creation-v2."+template)
			names[i] = "*"
		}
	}
	return s
}

func (r *capacityReader) readQueue(q *queue.Queue, s scope) {
	r.subject = q.Path
	flexible := q.Dynamic && !q.Parent.Managed
	if flexible && q.Leaf {
		q.AMShare = r.readAMShare(1, s.keys("maximum-am-resource-percent"))
	} else {
		q.AMShare = r.readAMShare(0.1, s.orGlobal("maximum-am-resource-percent"))
	}
	r.readLeafLimits(q, s, flexible)
	q.MaxRunning = r.count(queue.NoCap, s.orGlobal("max-parallel-apps")...)
	q.Priority = r.count(0, s.keys("priority")...)
	q.AllowZeroSum = r.flag(false, s.keys("allow-zero-capacity-sum")...)
	q.SizeBased = r.flag(false, s.keys("ordering-policy.fair.enable-size-based-weight")...)
	r.readState(q, s)
	r.readPolicy(q, s)
	r.readAccess(q, s)
	r.readAllocation(q, s)
	r.readUserWeights(q, s)

	labels := []string{""}
	for _, prefix := range s {
		labels = append(labels, r.labels[prefix]...)
	}
	if q.Parent == nil {
		labels = r.tree.Labels
	}
	q.Partitions = make(map[string]*queue.Capacity, len(labels))
	for _, label := range labels {
		q.Partitions[label] = r.readCapacity(q, s, label, flexible)
	}
}

func (r *capacityReader) readLeafLimits(q *queue.Queue, s scope, flexible bool) {
	if !q.Leaf {
		for _, setting := range []string{"user-limit-factor", "minimum-user-limit-percent", "maximum-applications", "maximum-am-resource-percent"} {
			if key, p, set := r.properties.Get(s[0] + "." + setting); set {
				r.problems = append(r.problems, p.Place.Warnf("setting-not-inherited", "%s has no effect: it counts only on a leaf, and children do not inherit it", key))
			}
		}
		return
	}
	if flexible {
		q.UserFactor = r.number(-1, s.keys("user-limit-factor")...)
	} else {
		q.UserFactor = r.number(1, s.orGlobal("user-limit-factor")...)
	}
	q.UserPercent = r.number(100, s.orGlobal("minimum-user-limit-percent")...)
	q.MaxApps = r.count(-1, s.keys("maximum-applications")...)
}

func (r *capacityReader) readCapacity(q *queue.Queue, s scope, label string, flexible bool) *queue.Capacity {
	c, infix := &queue.Capacity{AMShare: q.AMShare}, ""
	if label != "" {
		infix = labelsInfix[1:] + label + "."
		c.AMShare = r.readAMShare(q.AMShare, s.keys(infix+"maximum-am-resource-percent"))
	}
	var set bool
	c.Min, set = r.readSpelling(q, s.keys(infix+"capacity"), spelled{labelled: label != ""})
	c.Max, _ = r.readSpelling(q, s.keys(infix+"maximum-capacity"), spelled{labelled: label != "", maximum: true})
	switch {
	case q.Parent == nil:
		c.Min.Percent = 100
		if label != "" {
			c.Max.Percent = 100
		}
	case !set && flexible:
		c.Min.Weight, c.Min.Vector = 1, queue.Amounts{{Value: 1, Kind: queue.Weight}}
	case r.tree.Legacy && c.Max.Bracketed && !c.Min.Bracketed:
		r.problems = append(r.problems, c.Max.Place.Warnf("misleading-spelling",
			"%s has no effect: legacy queue mode ignores an absolute maximum unless the capacity is absolute too", q.Key(label, "maximum-capacity")))
	case r.tree.Legacy && c.Min.Bracketed && c.Max.Percent != 100:
		r.problems = append(r.problems, c.Max.Place.Warnf("misleading-spelling",
			"%s has no effect: legacy queue mode ignores a percent maximum when the capacity is absolute", q.Key(label, "maximum-capacity")))
	}
	return c
}

func (r *capacityReader) readSpelling(q *queue.Queue, keys []string, s spelled) (queue.Spelling, bool) {
	key, p, set := r.properties.Get(keys...)
	if !set {
		result := unset(s.maximum)
		result.Place = q.Place
		return result, false
	}
	s.text, s.legacy = p.Value, r.tree.Legacy
	result := s.read()
	result.Place = p.Place
	// Root has all of every partition, so Hadoop does not read its percentages, though it does parse brackets and weights.
	parsed := q.Parent != nil || s.maximum && !s.labelled || result.Bracketed || !s.maximum && strings.HasSuffix(s.text, "w")
	if s.fault != "" && parsed {
		r.refuse(s.fault, key, p, s.want)
		return result, true
	}
	for _, surprise := range s.surprises {
		r.problems = append(r.problems, p.Place.Warnf("misleading-spelling", "%s is %.80q: %s", key, p.Value, surprise))
	}
	return result, true
}

func (r *capacityReader) readAMShare(fallback float32, keys []string) float32 {
	share := r.number(fallback, keys...)
	if key, p, set := r.properties.Get(keys...); set && share > 1 {
		r.problems = append(r.problems, p.Place.Warnf("misleading-spelling",
			"%s is %q: despite its name it is a fraction, so this means %g%% and limits nothing", key, p.Value, share*100))
	}
	return share
}

func (r *capacityReader) readState(q *queue.Queue, s scope) {
	key, p, set := r.properties.Get(s.keys("state")...)
	state, parentStopped := strings.ToUpper(p.Value), q.Parent != nil && q.Parent.Stopped
	q.Stopped = parentStopped || state == "STOPPED"
	if set && state != "STOPPED" && state != "RUNNING" {
		r.refuse("BAD_VALUE", key, p, "RUNNING or STOPPED")
	} else if state == "RUNNING" && parentStopped {
		r.refuse("BAD_VALUE", key, p, "STOPPED or no value, because its parent is stopped")
	}
}

func (r *capacityReader) readPolicy(q *queue.Queue, s scope) {
	own, other := []queue.Policy{queue.Utilization, queue.PriorityUtilization}, []queue.Policy{queue.FIFO, queue.Fair}
	if q.Leaf {
		own, other = other, own
	}
	q.Policy = own[0]
	if !q.Leaf && q.Parent != nil {
		q.Policy = q.Parent.Policy
	}
	key, p, set := r.properties.Get(s.keys("ordering-policy")...)
	switch policy := queue.Policy(strings.TrimSpace(p.Value)); {
	case !set || q.Leaf && strings.HasPrefix(string(policy), "fifo-"):
	case slices.Contains(own, policy):
		q.Policy = policy
	case slices.Contains(other, policy) || !strings.Contains(p.Value, "."):
		r.refuse("BAD_VALUE", key, p, string(own[0]+" or "+own[1]))
	default:
		r.problems = append(r.problems, p.Place.Warnf("unknown-class", "%s is the class %q: the order is given as for %s", key, policy, q.Policy))
	}
}

func (r *capacityReader) readAccess(q *queue.Queue, s scope) {
	q.DefaultLabel = r.text("", s.keys("default-node-label-expression")...)
	if q.Parent == nil {
		q.Access = []string{"*"}
		return
	}
	q.Access = q.Parent.Access
	key, p, set := r.properties.Get(s.keys("accessible-node-labels")...)
	if set {
		if q.Access = splitList(p.Value); slices.Contains(q.Access, "*") {
			q.Access = []string{"*"}
		} else if len(q.Access) > queue.MaxPartitions {
			r.refuse("BAD_VALUE", key, p, "at most "+strconv.Itoa(queue.MaxPartitions)+" labels, which is this tool's limit")
			q.Access = nil
		}
		if slices.ContainsFunc(q.Access, func(label string) bool { return !q.Parent.Reaches(label) }) {
			r.refuse("LABEL_NOT_IN_PARENT", key, p, "only labels of its parent, which has "+strconv.Quote(strings.Join(q.Parent.Access, ",")))
		}
	}
	if !set || !slices.ContainsFunc(q.Parent.Access, func(label string) bool { return !slices.Contains(q.Access, label) }) {
		q.DefaultLabel = r.text(q.Parent.DefaultLabel, s.keys("default-node-label-expression")...)
	}
}

func (r *capacityReader) readAllocation(q *queue.Queue, s scope) {
	key, p, set := r.properties.Get(s.keys("maximum-allocation")...)
	if !set {
		for i, suffix := range []string{"-mb", "-vcores"} {
			if limit := r.count(-1, s.keys("maximum-allocation"+suffix)...); limit != -1 {
				q.Allocation = append(q.Allocation, queue.Amount{Name: resource.Standard()[i], Value: float64(limit)})
			}
		}
		return
	}
	q.Allocation = queue.Amounts{{}} // what the list leaves out is 0
	for _, entry := range splitList(strings.Trim(strings.TrimSpace(p.Value), "[]")) {
		parts := allocationEntry.FindStringSubmatch(entry)
		if parts == nil {
			r.refuse("BAD_VALUE", key, p, "a list such as memory-mb=8192,vcores=4")
			return
		}
		name := resource.Canonical(strings.TrimSpace(parts[1]))
		amount, _ := strconv.ParseInt(parts[2], 10, 64) // the pattern allows only digits
		if unit := parts[3]; unit != "" && name == resource.MemoryName {
			var known bool // here, unlike in a capacity, M and G are powers of 1024
			if amount, known = toMebi(amount, strings.ToUpper(unit)+"i"); !known {
				r.refuse("BAD_VALUE", key, p, "memory in MiB, or with the unit M or G")
			}
		}
		q.Allocation = append(q.Allocation, queue.Amount{Name: name, Value: float64(amount)})
	}
	if vcores, _ := q.Allocation.Of(resource.VCoresName); vcores.Value == 0 {
		r.problems = append(r.problems, p.Place.Warnf("misleading-spelling", "%s is %q: it leaves out vcores, so no container may have one", key, p.Value))
	}
}

func (r *capacityReader) readUserWeights(q *queue.Queue, s scope) {
	if q.Parent != nil {
		q.UserWeights = q.Parent.UserWeights
	}
	if own := r.weights[s[0]]; own != nil {
		for user, weight := range q.UserWeights {
			if _, overridden := own[user]; !overridden {
				own[user] = weight
			}
		}
		q.UserWeights = own
	}
}

// findStrayKeys warns of settings for a queue that does not exist, which Hadoop passes over in silence.
func (r *capacityReader) findStrayKeys() {
	settings := []string{
		"capacity", "maximum-capacity", "queues", "state", "user-limit-factor", "minimum-user-limit-percent", "priority",
		"maximum-am-resource-percent", "maximum-applications", "max-parallel-apps", "maximum-allocation-mb", "ordering-policy",
	}
	for key, p := range r.properties {
		rest, ours := strings.CutPrefix(key, queue.Prefix)
		dot := strings.LastIndex(rest, ".")
		if !ours || dot < 0 || !slices.Contains(settings, rest[dot+1:]) || strings.HasPrefix(rest, "user.") || strings.Contains(rest, "template") {
			continue
		}
		path, _, _ := strings.Cut(rest[:dot], labelsInfix)
		if parent := r.tree.At(path[:max(strings.LastIndex(path, "."), 0)]); r.tree.At(path) != nil || parent != nil && parent.Creates {
			continue
		}
		hint := ""
		if r.tree.At("root."+path) != nil {
			hint = ": its path is root." + path
		}
		r.problems = append(r.problems, p.Place.Warnf("setting-without-queue", "%s has no effect, because no queue is named %s%s", key, path, hint))
	}
}
