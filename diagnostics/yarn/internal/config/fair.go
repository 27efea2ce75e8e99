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

// The older spellings of a Fair Scheduler amount, in lower case, and one entry of the newer.
var (
	fairUnits   = regexp.MustCompile(`^(\d+)(?:\.\d*)?\s*(mb|vcores)$`)
	fairPercent = regexp.MustCompile(`^(\d+(?:\.\d*)?)\s*%\s*(memory|cpu|)$`)
	fairNamed   = regexp.MustCompile(`^([^=\s]+)\s*=\s*(\d+(?:\.\d*)?)\s*(%?)$`)
	fairEnd     = regexp.MustCompile(`(mb|vcores|memory|cpu)\s+(\d)`)
)

type declaredQueue struct {
	path   string
	parent bool
	place  problem.Place
}

// IsFairKey reports whether key names an element of an allocation file that is read, as root.a.weight does.
func IsFairKey(key string) bool {
	return slices.Contains([]string{
		"weight", "minResources", "maxResources", "maxChildResources", "maxContainerAllocation", "schedulingPolicy",
		"maxRunningApps", "maxAMShare", "queueMaxResourcesDefault", "defaultQueueSchedulingPolicy",
		"queueMaxAppsDefault", "userMaxAppsDefault", "queueMaxAMShareDefault",
	}, key[strings.LastIndex(key, ".")+1:])
}

func isQueue(e *element) bool { return e.name == "queue" || e.name == "pool" }

func (d *Document) readAllocations(root *element) error {
	top := slices.DeleteFunc(slices.Clone(root.children), func(e *element) bool { return !isQueue(e) })
	for _, e := range root.children {
		switch {
		case e.name == "user":
			d.readElements("user."+e.attr("name")+".", e)
		case !isQueue(e):
			d.setElement("", e)
		case !strings.EqualFold(e.attr("name"), "root"):
			if err := d.readFairQueue("root."+strings.TrimSpace(e.attr("name")), e); err != nil {
				return err
			}
		case len(top) > 1:
			return d.at(e).Errorf("bad-queue-name", "a queue named root must be the only one at the top")
		default:
			if err := d.readFairQueue("root", e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Document) at(e *element) problem.Place { return problem.Place{File: d.File, Line: e.line} }

func (d *Document) readFairQueue(path string, e *element) error {
	if name := strings.TrimSpace(e.attr("name")); name == "" || strings.Contains(name, ".") {
		return d.at(e).Errorf("bad-queue-name", "queue %q: a name may not be empty or hold a dot", name)
	}
	d.queues = append(d.queues, declaredQueue{path: path, parent: e.attr("type") == "parent", place: d.at(e)})
	d.readElements(path+".", e)
	for _, child := range e.children {
		if child.name == "minShare" {
			return d.at(child).Errorf("unknown-file", "<minShare> makes this Spark's own fairscheduler.xml, which shares out one application: give YARN's allocation file")
		} else if isQueue(child) {
			if err := d.readFairQueue(path+"."+strings.TrimSpace(child.attr("name")), child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *Document) readElements(prefix string, parent *element) {
	for _, e := range parent.children {
		d.setElement(prefix, e)
	}
}

func (d *Document) setElement(prefix string, e *element) {
	if name := strings.Replace(e.name, "SchedulingMode", "SchedulingPolicy", 1); name == "schedulingMode" {
		d.Set(prefix+"schedulingPolicy", Property{Value: e.text, Place: d.at(e)})
	} else if IsFairKey(name) {
		d.Set(prefix+name, Property{Value: e.text, Place: d.at(e)})
	}
}

type fairReader struct {
	reader
	tree *queue.Tree
}

// FairTree builds the Fair Scheduler's queues from an allocation file, and adds the dynamic ones, parents first.
func FairTree(d *Document, dynamic []Dynamic) (*queue.Tree, sparktune.Problems, error) {
	r := &fairReader{reader: reader{properties: d.Properties, subject: "root"}, tree: queue.NewTree(d.File)}
	r.tree.Fair, r.tree.Dominant = true, true
	r.tree.UsersRunning = r.count(queue.NoCap, "userMaxAppsDefault")
	all := slices.Concat([]declaredQueue{{path: "root", parent: true}}, d.queues)
	declared := len(all)
	if len(dynamic) == 0 || dynamic[0].Path != "root" { // with a reply, that says whether there is a default queue
		all = append(all, declaredQueue{path: "root.default"})
	}
	for _, made := range dynamic {
		all = append(all, declaredQueue{path: made.Path, parent: !made.Leaf})
	}
	for i, entry := range all {
		dot := strings.LastIndex(entry.path, ".")
		parent := r.tree.At(entry.path[:max(dot, 0)])
		if r.tree.At(entry.path) != nil || parent == nil && i > 0 {
			continue
		}
		q, err := r.tree.Add(parent, entry.path[dot+1:], entry.place)
		if err != nil {
			return nil, nil, err
		}
		q.Leaf, q.Creates, q.Dynamic = !entry.parent, entry.parent && parent != nil, i >= declared
	}
	for _, q := range r.tree.Queues {
		r.readQueue(q)
	}
	for key, p := range d.Properties {
		owner := key[:max(strings.LastIndex(key, "."), 0)]
		if user, isUser := strings.CutPrefix(owner, "user."); isUser && strings.HasSuffix(key, ".maxRunningApps") {
			r.subject = "user " + user
			r.tree.UserRunning[user] = r.count(queue.NoCap, key)
		} else if !isUser && owner != "" && r.tree.At(owner) == nil {
			r.problems = append(r.problems, p.Place.Warnf("setting-without-queue", "%s has no effect, because no queue is named %s", key, owner))
		}
	}
	return r.tree, r.problems, r.problems.Err()
}

func (r *fairReader) readQueue(q *queue.Queue) {
	r.subject = q.Path
	own := q.Path + "."
	q.Weight = r.number(1, own+"weight")
	q.MaxRunning = r.count(queue.NoCap, own+"maxRunningApps", "queueMaxAppsDefault")
	q.AMShare = min(r.number(0.5, own+"maxAMShare", "queueMaxAMShareDefault"), 1)
	q.Min = r.amounts(false, own+"minResources")
	q.Allocation = r.amounts(false, own+"maxContainerAllocation")
	if q.Dynamic {
		q.Max = r.amounts(true, own+"maxResources", q.Parent.Path+".maxChildResources", "queueMaxResourcesDefault")
	} else {
		q.Max = r.amounts(true, own+"maxResources", "queueMaxResourcesDefault")
	}
	key, p, _ := r.properties.Get(own+"schedulingPolicy", "defaultQueueSchedulingPolicy")
	q.Policy = queue.Policy(strings.ToLower(r.text("fair", key)))
	switch {
	case q.Policy == queue.FIFO && !q.Leaf:
		r.refuse("BAD_VALUE", key, p, "fair or drf, since fifo is only for leaves")
	case q.Policy == queue.DRF && q.Parent != nil && q.Parent.Policy == queue.Fair:
		r.refuse("BAD_VALUE", key, p, "fair or fifo, since drf may not stand under a parent whose policy is fair")
	case q.Policy == queue.Fair || q.Policy == queue.DRF || q.Policy == queue.FIFO:
	case strings.Contains(p.Value, "."):
		r.problems = append(r.problems, p.Place.Warnf("unknown-class", "%s is the class %q: the order is given as for fair", key, p.Value))
		q.Policy = queue.Fair
	default:
		r.refuse("BAD_VALUE", key, p, "fair, drf or fifo")
	}
}

func (r *fairReader) amounts(maximum bool, keys ...string) queue.Amounts {
	key, p, set := r.properties.Get(keys...)
	if !set {
		return nil
	}
	amounts, ok := parseFairAmounts(p.Value)
	if !ok || !maximum && strings.Contains(p.Value, "%") {
		r.refuse("BAD_VALUE", key, p, `a form such as "4096 mb, 4 vcores" or "memory-mb=4096, vcores=4"; only a maximum may be a percentage`)
	}
	// Hadoop means a resource that is left out to be unlimited, but for vcores the number overflows.
	if _, given := amounts.Of(resource.VCoresName); ok && maximum && !given && !strings.Contains(p.Value, "%") {
		amounts = append(amounts, queue.Amount{Name: resource.VCoresName})
		r.problems = append(r.problems, p.Place.Warnf("misleading-spelling",
			"%s is %q: without vcores, Hadoop 3.4 allows the queue only those of its minResources", key, strings.TrimSpace(p.Value)))
	}
	return amounts
}

func parseFairAmounts(text string) (amounts queue.Amounts, ok bool) {
	named := strings.Contains(text, "=")
	if !named {
		text = fairEnd.ReplaceAllString(strings.ToLower(text), "$1,$2") // the comma is optional
	}
	names := map[string]string{"mb": resource.MemoryName, "memory": resource.MemoryName, "vcores": resource.VCoresName, "cpu": resource.VCoresName}
	for _, entry := range splitList(text) {
		var name, number string
		if parts := fairNamed.FindStringSubmatch(entry); parts != nil {
			name, number = resource.Canonical(parts[1]), parts[2]
		} else if parts := append(fairUnits.FindStringSubmatch(entry), fairPercent.FindStringSubmatch(entry)...); parts != nil && !named {
			name, number = names[parts[2]], parts[1]
		} else {
			return nil, false
		}
		amount := queue.Amount{Name: name}
		amount.Value, _ = strconv.ParseFloat(number, 64) // the patterns allow only numbers
		if strings.Contains(entry, "%") {
			amount.Kind = queue.Percent
		}
		amounts = append(amounts, amount)
	}
	_, hasMemory := amounts.Of(resource.MemoryName)
	_, hasVCores := amounts.Of(resource.VCoresName)
	return amounts, named || hasMemory && hasVCores
}
