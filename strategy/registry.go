package strategy

import (
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
)

// A Registry finds strategies by name. It is a value that never changes; the zero value is empty.
type Registry struct {
	byName map[string]Strategy
}

// Builtin returns the three weighted strategies, with the aliases cost and perf. tuner.Strategies adds optimal.
func Builtin() Registry {
	return Registry{}.With(Default()).With(CostBiased(), "cost").With(PerformanceBiased(), "perf")
}

// With returns a registry that also has s, under its name and the aliases, in place of any that had them.
func (r Registry) With(s Strategy, aliases ...string) Registry {
	byName := map[string]Strategy{}
	maps.Copy(byName, r.byName)
	for _, name := range append([]string{s.Name()}, aliases...) {
		byName[strings.ToLower(name)] = s
	}
	return Registry{byName}
}

// Names returns the names and aliases, sorted.
func (r Registry) Names() []string { return slices.Sorted(maps.Keys(r.byName)) }

// Lookup finds a strategy, in any case. A name such as default+4cx2GBpc also sets the topology of a
// strategy that has a method WithTopology(Topology) Strategy. Its error is a [*sparktune.OptionError].
func (r Registry) Lookup(name string) (Strategy, error) {
	base, label, shaped := strings.Cut(name, "+")
	s, ok := r.byName[strings.ToLower(base)]
	if !ok {
		return nil, &sparktune.OptionError{Option: "strategy", Value: base, Want: "one of " + strings.Join(r.Names(), ", ")}
	}
	if !shaped {
		return s, nil
	}
	topology, err := ParseTopology(label)
	if err != nil {
		return nil, err
	}
	adaptable, ok := s.(interface{ WithTopology(Topology) Strategy })
	if !ok {
		return nil, &sparktune.OptionError{Option: "topology", Value: label, Want: "none, since " + s.Name() + " chooses its own executors"}
	}
	return adaptable.WithTopology(topology), nil
}
