// Package sharedtest finds the reference material that is kept outside the repository.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns a path inside the folder that SPARKTUNE_SHARED names, or skips the test when it is unset.
func Path(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("SPARKTUNE_SHARED")
	if root == "" {
		tb.Skip("SPARKTUNE_SHARED is not set, so the reference material is not available")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}
