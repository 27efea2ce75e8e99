package yarn

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// Resources is an amount of each of a cluster's resources. In JSON it is one object keyed by YARN's
// names: {"memory-mb": 4096, "vcores": 2, "yarn.io/gpu": 1}.
type Resources struct {
	Memory sparktune.MiB
	VCores int
	Custom map[string]int64 // by name, such as yarn.io/gpu
}

// ParseResources reads a list such as "memory-mb=4096,vcores=2,yarn.io/gpu=1".
// Memory may also be written as Spark does, as in "memory=4g". What is left out is 0.
func ParseResources(text string) (Resources, error) {
	amounts := map[string]int64{}
	for entry := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(entry, "=")
		name = resource.Canonical(strings.TrimSpace(name))
		amount, err := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
		if name == resource.MemoryName {
			var size sparktune.MiB
			size, err = sparktune.ParseMiB(value)
			amount = int64(size)
		}
		_, repeated := amounts[name]
		if err != nil || repeated || name == "" || strings.ContainsAny(name, "[]: ") || amount < 0 || amount >= resource.Unlimited {
			return Resources{}, &sparktune.OptionError{Option: "resources", Value: text, Want: "whole amounts, each named once, such as memory-mb=4096,vcores=2"}
		}
		amounts[name] = amount
	}
	return resourcesByName(amounts), nil
}

func resourcesByName(amounts map[string]int64) Resources {
	r := Resources{Memory: sparktune.MiB(amounts[resource.MemoryName]), VCores: int(amounts[resource.VCoresName])}
	delete(amounts, resource.MemoryName)
	delete(amounts, resource.VCoresName)
	if len(amounts) > 0 {
		r.Custom = amounts
	}
	return r
}

// String returns the form that [ParseResources] reads.
func (r Resources) String() string {
	text := resource.MemoryName + "=" + strconv.FormatInt(int64(r.Memory), 10) + "," + resource.VCoresName + "=" + strconv.Itoa(r.VCores)
	for _, name := range slices.Sorted(maps.Keys(r.Custom)) {
		text += "," + name + "=" + strconv.FormatInt(r.Custom[name], 10)
	}
	return text
}

// MarshalJSON implements json.Marshaler.
func (r Resources) MarshalJSON() ([]byte, error) {
	amounts := map[string]int64{resource.MemoryName: int64(r.Memory), resource.VCoresName: int64(r.VCores)}
	maps.Copy(amounts, r.Custom)
	return json.Marshal(amounts)
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Resources) UnmarshalJSON(data []byte) error {
	var amounts map[string]int64
	err := json.Unmarshal(data, &amounts)
	*r = resourcesByName(amounts)
	return err
}

// vector converts a caller's amounts, and adds their custom resources to names. Option names them in an error.
func (r Resources) vector(names *resource.Names, option string) (resource.Vector, error) {
	v := resource.Vector{int64(r.Memory), int64(r.VCores)}
	for _, name := range slices.Sorted(maps.Keys(r.Custom)) {
		at, err := names.Add(resource.Canonical(name))
		if err != nil || at <= resource.VCores {
			return v, &sparktune.OptionError{Option: option, Value: r.String(), Want: "at most 6 custom resources in all, none of them memory or vcores"}
		}
		v[at] = r.Custom[name]
	}
	if slices.Min(v[:]) < 0 || slices.Max(v[:]) > resource.Unlimited {
		return v, &sparktune.OptionError{Option: option, Value: r.String(), Want: "amounts from 0 to 2^44"}
	}
	return v, nil
}

func resourcesOf(v resource.Vector, names resource.Names) Resources {
	r := Resources{Memory: sparktune.MiB(v[resource.Memory]), VCores: int(min(v[resource.VCores], 1<<31-1))}
	for i, name := range names[resource.VCores+1:] {
		if r.Custom == nil {
			r.Custom = map[string]int64{}
		}
		r.Custom[name] = v[resource.VCores+1+i]
	}
	return r
}

// resourcesIf returns nil for an amount that is not known.
func resourcesIf(known bool, v resource.Vector, names resource.Names) *Resources {
	if !known {
		return nil
	}
	return new(resourcesOf(v, names))
}
