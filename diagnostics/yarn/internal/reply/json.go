// Package reply reads the JSON that a ResourceManager serves, from Hadoop 2.6 on.
//
// That JSON is a dialect: keys repeat, a list of one can be a bare object, numbers can be strings,
// and /jmx prints a bare NaN. It is therefore read as a tree, not decoded into structs.
package reply

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

var (
	bareInfinity = regexp.MustCompile(`("\s*:\s*-?Inf)inity`)
	bareNaN      = regexp.MustCompile(`NaN|Inf`)
)

// A Document is one saved reply. The fields for other kinds of reply are nil.
type Document struct {
	Scheduler  *Scheduler
	FIFO       bool // a reply of the FIFO Scheduler, which has no queues
	Nodes      []Node
	Apps       []App
	Beans      []Bean
	Total      *resource.Vector // of the default partition, from /ws/v1/cluster/metrics
	Properties [][2]string      // keys and values, from /conf or /ws/v1/cluster/scheduler-conf
}

// A reader keeps the first fault, so that the code that picks out fields can read straight through.
type reader struct {
	place   problem.Place
	names   *resource.Names
	subject string // what is being read, for messages
	err     error
}

// Read reads a reply, and adds the custom resources that it meets to names.
func Read(file string, text []byte, names *resource.Names) (*Document, error) {
	r := &reader{place: problem.Place{File: file}, names: names}
	top, err := fastjson.ParseBytes(text)
	if err != nil {
		text = bareInfinity.ReplaceAll(text, []byte("$1")) // the parser knows it as Inf
		if top, err = fastjson.ParseBytes(text); err != nil {
			return nil, r.explainSyntax(text)
		}
	}
	d := &Document{}
	switch {
	case top.Exists("scheduler"):
		d.Scheduler, d.FIFO = r.scheduler(top.Get("scheduler", "schedulerInfo"))
	case top.Exists("nodes") || top.Exists("node"):
		d.Nodes = each(append(members(top, "nodes", "node"), members(top, "node")...), r.node)
	case top.Exists("apps") || top.Exists("app"):
		d.Apps = each(append(members(top, "apps", "app"), members(top, "app")...), r.app)
	case top.Exists("beans"):
		d.Beans = r.beans(members(top, "beans"))
	case top.Exists("clusterMetrics"):
		d.Total = new(r.pair(top.Get("clusterMetrics"), "totalMB", "totalVirtualCores"))
	case top.Exists("properties") || top.Exists("property"):
		d.Properties = each(append(members(top, "properties"), members(top, "property")...), func(v *fastjson.Value) [2]string {
			return [2]string{str(v, "key") + str(v, "name"), str(v, "value")}
		})
	case top.Exists("RemoteException"):
		return nil, r.place.Errorf("unknown-file", "the ResourceManager answered with an error: %.200s", str(top.Get("RemoteException"), "message"))
	default:
		return nil, r.place.Errorf("unknown-file", "this JSON is not a reply of /ws/v1/cluster/scheduler, /nodes, /apps, /metrics or /jmx")
	}
	return d, r.err
}

// explainSyntax asks the standard parser, whose errors have a position.
func (r *reader) explainSyntax(text []byte) error {
	text = bareNaN.ReplaceAll(text, []byte("1.0"))
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return r.place.Errorf("limit-exceeded", "the JSON nests deeper than the limit of %d levels", fastjson.MaxDepth)
	}
	r.place.Line = 1 + strings.Count(string(text[:syntax.Offset]), "\n")
	return r.place.Errorf("bad-json", "not JSON, or cut short: %v", syntax)
}

func (r *reader) fail(format string, args ...any) {
	r.keep(r.place.Errorf("bad-reply", "%s", strings.TrimPrefix(r.subject+": "+fmt.Sprintf(format, args...), ": ")))
}

func (r *reader) keep(err error) {
	if r.err == nil {
		r.err = err
	}
}

// each converts a list. The result is never nil, so that an empty reply differs from none.
func each[T any](values []*fastjson.Value, convert func(*fastjson.Value) T) []T {
	converted := make([]T, len(values))
	for i, v := range values {
		converted[i] = convert(v)
	}
	return converted
}

// members returns every value at a path of keys, through arrays and repeated keys. Null counts as none.
func members(v *fastjson.Value, path ...string) (found []*fastjson.Value) {
	switch {
	case v == nil || v.Type() == fastjson.TypeNull:
	case v.Type() == fastjson.TypeArray:
		for _, item := range v.GetArray() {
			found = append(found, members(item, path...)...)
		}
	case len(path) == 0:
		return []*fastjson.Value{v}
	case v.Type() == fastjson.TypeObject:
		v.GetObject().Visit(func(key []byte, item *fastjson.Value) {
			if string(key) == path[0] {
				found = append(found, members(item, path[1:]...)...)
			}
		})
	}
	return found
}

func has(v *fastjson.Value, key string) bool {
	item := v.Get(key)
	return item != nil && item.Type() != fastjson.TypeNull
}

// str returns a value as text. A name that looks like a number, such as 2024, can come without quotes.
func str(v *fastjson.Value, key ...string) string {
	switch item := v.Get(key...); {
	case item == nil || item.Type() == fastjson.TypeNull:
		return ""
	case item.Type() == fastjson.TypeString:
		return string(item.GetStringBytes())
	case item.Type() == fastjson.TypeArray:
		return str(item, "0")
	default:
		return item.String()
	}
}

// number returns a finite number, or fallback for a key that is missing, NaN or infinite.
func (r *reader) number(v *fastjson.Value, key string, fallback float64) float64 {
	if !has(v, key) {
		return fallback
	}
	value, err := v.Get(key).Float64()
	if err != nil {
		if value, err = strconv.ParseFloat(strings.TrimSpace(str(v, key)), 64); err != nil {
			r.fail("%s is %.40q, which is not a number", key, str(v, key))
		}
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fallback
	}
	return value
}

// amount returns a quantity of a resource. YARN prints -1 for none, and lets some counters drift below zero.
func (r *reader) amount(v *fastjson.Value, key string) int64 {
	return max(resource.Truncate(r.number(v, key, 0)), 0)
}

func (r *reader) count(v *fastjson.Value, key string, fallback int) int {
	return int(max(min(r.number(v, key, float64(fallback)), math.MaxInt32), math.MinInt32))
}

func (r *reader) fraction(v *fastjson.Value, key string) float32 {
	return float32(min(max(r.number(v, key, 0), 0), 1e12)) / 100
}

func (r *reader) pair(v *fastjson.Value, memory, vcores string) resource.Vector {
	return resource.Vector{r.amount(v, memory), r.amount(v, vcores)}
}

// resources reads an object such as {"memory":1024,"vCores":1}. Vendors' own keys are passed over.
func (r *reader) resources(v *fastjson.Value, key string) resource.Vector {
	v = v.Get(key)
	if v != nil && v.Type() != fastjson.TypeObject && v.Type() != fastjson.TypeNull {
		r.fail(`%s is %.40s: want an object such as {"memory":1024,"vCores":1}`, key, v)
	}
	vector := r.pair(v, "memory", "vCores")
	for _, info := range members(v, "resourceInformations", "resourceInformation") {
		if name := info.GetStringBytes("name"); len(name) > 0 && string(name) != resource.MemoryName && string(name) != resource.VCoresName {
			vector[r.kind(string(name))] = r.amount(info, "value")
		}
	}
	return vector
}

func (r *reader) kind(name string) int {
	at, err := r.names.Add(name)
	if err != nil {
		r.keep(r.place.Errorf("limit-exceeded", "%v", err))
	}
	return at
}

// label returns a partition's name, which for the default partition has several spellings.
func label(v *fastjson.Value, key string) string {
	name := strings.TrimSpace(str(v, key))
	if name == "<DEFAULT_PARTITION>" || name == "<Not set>" {
		return ""
	}
	return name
}
