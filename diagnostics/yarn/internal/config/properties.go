package config

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// RootQueuesKey is the key that makes a configuration the Capacity Scheduler's.
const RootQueuesKey = queue.Prefix + "root.queues"

// Hadoop gives up after 20 substitutions. The length keeps values that refer to each other from exploding.
const (
	maxSubstitutions = 20
	maxExpandedBytes = 4096
)

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// A Property is a value and where it was set. As in Hadoop, the value is not trimmed.
type Property struct {
	Value string
	Place problem.Place
	final bool
}

// Properties are settings by key.
type Properties map[string]Property

func (d *Document) readProperties(parent *element) {
	for _, e := range parent.children {
		if e.name != "property" {
			d.readProperties(e)
			continue
		}
		name := e.attr("name")
		p := Property{Value: e.attr("value"), Place: problem.Place{File: d.File, Line: e.line}, final: e.attr("final") == "true"}
		for _, part := range e.children {
			switch part.name {
			case "name":
				name = strings.TrimSpace(part.text)
			case "value":
				p.Value, p.Place.Line = part.text, part.line
			case "final":
				p.final = part.text == "true"
			}
		}
		d.Set(name, p)
	}
}

// Set records a property as Hadoop does: an empty value sets nothing, and a later value wins unless the earlier is final.
func (d *Document) Set(key string, p Property) {
	earlier, repeated := d.Properties[key]
	if p.Value == "" || earlier.final {
		return
	}
	if repeated && earlier.Value != p.Value && concernsScheduler(key) {
		d.Problems = append(d.Problems, p.Place.Warnf("repeated-setting",
			"%s is set again: %q replaces %q from line %d", key, p.Value, earlier.Value, earlier.Place.Line))
	}
	d.Properties[key] = p
}

func concernsScheduler(key string) bool {
	return strings.HasPrefix(key, "yarn.scheduler.") || strings.HasPrefix(key, "yarn.resource-types")
}

// Merge joins configurations. The one that lists the queues wins; the others may not contradict each other.
func Merge(documents []*Document) (Properties, error) {
	merged, scheduler := Properties{}, Properties{}
	var conflicts sparktune.Problems
	for _, d := range documents {
		if _, lists := d.Properties[RootQueuesKey]; lists {
			if earlier, second := scheduler[RootQueuesKey]; second && !maps.EqualFunc(scheduler, d.Properties, sameValue) {
				return nil, problem.Place{File: d.File}.Errorf("conflicting-files", "%s also configures the queues: give one of the two", earlier.Place.File)
			}
			scheduler = d.Properties
			continue
		}
		for key, p := range d.Properties {
			if earlier, set := merged[key]; set && !sameValue(earlier, p) && concernsScheduler(key) {
				conflict := p.Place.Warnf("conflicting-files", "%s is %q here and %q in %s", key, p.Value, earlier.Value, earlier.Place.File)
				conflict.Severity = sparktune.Error
				conflicts = append(conflicts, conflict)
			}
			merged[key] = p
		}
	}
	if len(merged) == 0 {
		return scheduler, nil
	}
	maps.Copy(merged, scheduler)
	return merged, conflicts.Err()
}

func sameValue(a, b Property) bool { return a.Value == b.Value }

// Get returns the first of the keys that is set, with each ${other.key} replaced.
func (ps Properties) Get(keys ...string) (key string, p Property, set bool) {
	for _, key = range keys {
		if p, set = ps[key]; set {
			break
		}
	}
	for range maxSubstitutions {
		if !strings.Contains(p.Value, "${") || len(p.Value) > maxExpandedBytes {
			break
		}
		at := variable.FindStringSubmatchIndex(p.Value)
		if at == nil {
			break
		}
		other, known := ps[p.Value[at[2]:at[3]]]
		if !known {
			break
		}
		p.Value = p.Value[:at[0]] + other.Value + p.Value[at[1]:]
	}
	return key, p, set
}

// A reader reads typed settings and collects what is wrong with them.
type reader struct {
	properties Properties
	problems   sparktune.Problems
	subject    string // the queue that faults are reported for
}

func (r *reader) refuse(kind, key string, p Property, want string) {
	if strings.Contains(p.Value, "${") {
		want += " (a ${variable} is replaced only from the files given)"
	}
	r.problems = append(r.problems, p.Place.Refusal(kind, r.subject, "%s is %.80q: want %s", key, p.Value, want))
}

func (r *reader) text(fallback string, keys ...string) string {
	if _, p, set := r.properties.Get(keys...); set {
		return strings.TrimSpace(p.Value)
	}
	return fallback
}

func (r *reader) flag(fallback bool, keys ...string) bool {
	text := strings.ToLower(r.text("", keys...))
	return text == "true" || fallback && text != "false"
}

func (r *reader) number(fallback float32, keys ...string) float32 {
	key, p, set := r.properties.Get(keys...)
	if !set {
		return fallback
	}
	value, ok := parseFloat(p.Value)
	if !ok {
		r.refuse("BAD_VALUE", key, p, "a number")
		return fallback
	}
	return value
}

func (r *reader) count(fallback int, keys ...string) int {
	key, p, set := r.properties.Get(keys...)
	if !set {
		return fallback
	}
	value, err := strconv.ParseInt(strings.TrimSpace(p.Value), 10, 32)
	if err != nil {
		r.refuse("BAD_VALUE", key, p, "a whole number")
		return fallback
	}
	return int(value)
}

// parseFloat reads a finite number as Java's Float.parseFloat does, which allows a final f or d.
func parseFloat(text string) (float32, bool) {
	text = strings.TrimSpace(text)
	if last := len(text) - 1; last > 0 && strings.ContainsRune("fFdD", rune(text[last])) {
		text = text[:last]
	}
	value, err := strconv.ParseFloat(text, 32)
	return float32(value), err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// A Site is what yarn-site.xml and resource-types.xml say of containers.
type Site struct {
	Given     bool // some file is yarn-site.xml, so what it leaves out has YARN's default
	Resources []string

	Minimum, Maximum, Increment queue.Amounts // only what is set
}

// ReadSite returns the cluster-wide settings among ps.
func ReadSite(ps Properties) (Site, error) {
	r := &reader{properties: ps, subject: "the cluster's settings"}
	site := Site{Resources: splitList(r.text("", "yarn.resource-types"))}
	for key, p := range ps {
		inFile := p.Place.File != ""
		site.Given = site.Given || inFile && (strings.HasPrefix(key, "yarn.resourcemanager.") || strings.HasPrefix(key, "yarn.nodemanager."))
	}
	suffixes := map[string]string{resource.MemoryName: "-mb", resource.VCoresName: "-vcores"}
	read := func(setting string) (amounts queue.Amounts) {
		for _, name := range slices.Concat(resource.Standard(), site.Resources) {
			keys := []string{"yarn.resource-types." + name + "." + setting}
			if suffix, standard := suffixes[name]; standard {
				keys = append(keys, "yarn.scheduler."+setting+suffix)
			}
			key, p, set := ps.Get(keys...)
			if value := r.count(1, keys...); set && (value > 0 || value == 0 && name != resource.MemoryName) {
				amounts = append(amounts, queue.Amount{Name: name, Value: float64(value)})
			} else if set && (value < 0 || setting != "minimum-allocation") {
				r.refuse("BAD_VALUE", key, p, "a positive number")
			} else if set { // the Fair Scheduler allows a minimum of 0, which a minimum of 1 MiB stands for
				amounts = append(amounts, queue.Amount{Name: name, Value: 1})
			}
		}
		return amounts
	}
	site.Minimum, site.Maximum, site.Increment = read("minimum-allocation"), read("maximum-allocation"), read("increment-allocation")
	return site, r.problems.Err()
}
