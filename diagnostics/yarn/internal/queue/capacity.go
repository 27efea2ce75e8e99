package queue

import (
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Kind says how to read a number. Siblings are served in the order of the kinds.
type Kind int

// The kinds.
const (
	Absolute Kind = iota
	Percent
	Weight
)

// An Amount is a configured quantity of one resource, or of all others when Name is empty.
type Amount struct {
	Name  string
	Value float64
	Kind  Kind
}

// Amounts refer to resources by name, because a file is read before the cluster's resources are known.
type Amounts []Amount

// Of returns the last amount given for a resource. Without one it returns an absolute 0 and false.
func (as Amounts) Of(name string) (amount Amount, given bool) {
	for _, a := range as {
		if a.Name == name || a.Name == "" && amount.Name == "" {
			amount, given = a, true
		}
	}
	return amount, given
}

// Over returns base with the given amounts in place of its own. Percentages are of total.
func (as Amounts) Over(base resource.Vector, names resource.Names, total resource.Vector) resource.Vector {
	for i, name := range names {
		if a, given := as.Of(name); given && a.Kind == Percent {
			base[i] = resource.Truncate(float64(total[i]) * (a.Value / 100))
		} else if given {
			base[i] = resource.Truncate(a.Value)
		}
	}
	return base
}

// Vector returns absolute amounts, with 0 for those left out.
func (as Amounts) Vector(names resource.Names) resource.Vector {
	return as.Over(resource.Vector{}, names, resource.Vector{})
}

// AmountsOf is the inverse of [Amounts.Vector].
func AmountsOf(v resource.Vector, names resource.Names) Amounts {
	amounts := make(Amounts, len(names))
	for i, name := range names {
		amounts[i] = Amount{Name: name, Value: float64(v[i])}
	}
	return amounts
}

// A Capacity is what a queue of the Capacity Scheduler is configured to have of one partition.
type Capacity struct {
	Min, Max Spelling
	AMShare  float32
}

// A Spelling is one capacity or maximum-capacity text. Hadoop reads each with two parsers that
// disagree, and which of them counts depends on the mode, so both readings are kept.
type Spelling struct {
	Place problem.Place

	Vector Amounts // the vector parser's reading; nil is the empty vector

	Percent   float32 // the legacy reading, from 0 to 100
	Weight    float32 // negative when it is not a weight
	Bracketed bool    // it looks absolute to the legacy parser
	Absolute  Amounts // nil unless it gives some memory
}

// PercentSpelling returns what a plain number means.
func PercentSpelling(percent float32) Spelling {
	return Spelling{Vector: Amounts{{Value: float64(percent), Kind: Percent}}, Percent: percent, Weight: -1}
}

// AbsoluteSpelling returns what a bracketed maximum means.
func AbsoluteSpelling(amounts Amounts) Spelling {
	return Spelling{Vector: amounts, Percent: 100, Weight: -1, Bracketed: true, Absolute: amounts}
}
