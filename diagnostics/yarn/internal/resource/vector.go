// Package resource is YARN's arithmetic on amounts of memory, vcores and custom resources.
package resource

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// MaxKinds is how many kinds of resource a cluster may have, memory and vcores included.
const MaxKinds = 8

// Unlimited is the largest amount. It keeps sums over all queues and nodes far from overflow.
const Unlimited = 1 << 44

// The positions in a [Vector], and YARN's names, of the two resources that every cluster has.
const (
	Memory     = 0
	VCores     = 1
	MemoryName = "memory-mb"
	VCoresName = "vcores"
)

// A Vector holds an amount of each resource, in the order of a [Names]. Memory is in MiB.
type Vector [MaxKinds]int64

// Truncate converts as Java's (long) does, where NaN is 0, but stops at [Unlimited].
func Truncate(x float64) int64 {
	if math.IsNaN(x) {
		return 0
	}
	return int64(max(min(x, Unlimited), -Unlimited))
}

// Zero reports whether v holds nothing.
func (v Vector) Zero() bool { return v == Vector{} }

// Plus returns v + w.
func (v Vector) Plus(w Vector) Vector {
	for i := range v {
		v[i] += w[i]
	}
	return v
}

// Minus returns v - w, with no part below zero.
func (v Vector) Minus(w Vector) Vector {
	for i := range v {
		v[i] = max(v[i]-w[i], 0)
	}
	return v
}

// Times returns n of v.
func (v Vector) Times(n int) Vector { return v.Scale(float64(n)) }

// Scale multiplies each part and truncates it.
func (v Vector) Scale(by float64) Vector {
	for i := range v {
		if v[i] != 0 {
			v[i] = Truncate(float64(v[i]) * by)
		}
	}
	return v
}

// Over divides each part by n, rounding up.
func (v Vector) Over(n int) Vector {
	for i := range v {
		v[i] = (v[i] + int64(n) - 1) / int64(n)
	}
	return v
}

// AtMost returns the smaller of v and w in each resource.
func (v Vector) AtMost(w Vector) Vector {
	for i := range v {
		v[i] = min(v[i], w[i])
	}
	return v
}

// AtLeast returns the larger of v and w in each resource.
func (v Vector) AtLeast(w Vector) Vector {
	for i := range v {
		v[i] = max(v[i], w[i])
	}
	return v
}

// Within reports whether v is at most w in every resource.
func (v Vector) Within(w Vector) bool {
	for i := range v {
		if v[i] > w[i] {
			return false
		}
	}
	return true
}

// Up rounds each part up to a multiple of its step. A step of 0 leaves it alone.
func (v Vector) Up(step Vector) Vector {
	for i, s := range step {
		if s > 0 {
			v[i] = (v[i] + s - 1) / s * s
		}
	}
	return v
}

// Down rounds each part down to a multiple of its step. A step of 0 leaves it alone.
func (v Vector) Down(step Vector) Vector {
	for i, s := range step {
		if s > 0 {
			v[i] = v[i] / s * s
		}
	}
	return v
}

// Uniform returns the same amount of every resource.
func Uniform(amount int64) (v Vector) {
	for i := range v {
		v[i] = amount
	}
	return v
}

// Names lists a cluster's resources: memory, vcores, then the custom ones.
type Names []string

// Standard returns the names of a cluster without custom resources.
func Standard() Names { return Names{MemoryName, VCoresName} }

// Canonical returns YARN's own name for a resource, which for "memory" is "memory-mb".
func Canonical(name string) string {
	if name == "memory" {
		return MemoryName
	}
	return name
}

// Add returns the position of a resource, which it appends if new. Copies of n made earlier are not affected.
func (n *Names) Add(name string) (int, error) {
	if i := slices.Index(*n, name); i >= 0 {
		return i, nil
	}
	if len(*n) == MaxKinds {
		return 0, fmt.Errorf("resource %q is past the limit of %d kinds of resource", name, MaxKinds)
	}
	*n = append(slices.Clip(*n), name)
	return len(*n) - 1, nil
}

// Spell writes v for a message, as in "4096 MiB, 2 vcores, 1 yarn.io/gpu".
func (n Names) Spell(v Vector) string {
	parts := []string{spell(v[Memory], "MiB"), spell(v[VCores], "vcores")}
	if v[VCores] == 1 {
		parts[VCores] = "1 vcore"
	}
	for i := VCores + 1; i < len(n); i++ {
		if v[i] != 0 && v[i] < Unlimited {
			parts = append(parts, spell(v[i], n[i]))
		}
	}
	return strings.Join(parts, ", ")
}

func spell(amount int64, unit string) string {
	if amount >= Unlimited {
		return "unlimited " + unit
	}
	return fmt.Sprintf("%d %s", amount, unit)
}
