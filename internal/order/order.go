// Package order compares what package cmp does not.
package order

import "cmp"

// Bools puts false before true.
func Bools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// Within reports whether every value lies from least to most. NaN does not.
func Within[T cmp.Ordered](least, most T, values ...T) bool {
	for _, x := range values {
		if inside := x >= least && x <= most; !inside {
			return false
		}
	}
	return true
}
