// Package order compares what package cmp does not.
package order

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
