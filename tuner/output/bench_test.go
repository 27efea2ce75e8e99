package output_test

import (
	"io"
	"os"
	"testing"

	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/mock"
	"github.com/sparktune/sparktune/tuner/output"
)

// BenchmarkFleet has 1,000 clusters of 20 recipes, each with 2 incarnations of 50 autoscaler rows.
func BenchmarkFleet(b *testing.B) {
	r := tune(b, mockSnapshot(b, mock.Options{Seed: 1, Clusters: 1000, Recipes: 20, Incarnations: 2, Events: 50}), tuner.Options{})
	dir := written(b, r)
	measure := func(name string, do func(b *testing.B) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				check(b, do(b))
			}
		})
	}
	read := func(b *testing.B) error {
		_, err := output.Read(b.Context(), dir, output.ReadOptions{})
		return err
	}
	measure("write", func(b *testing.B) error { return output.Write(b.Context(), b.TempDir(), r, output.Options{}) })
	measure("rewrite", func(b *testing.B) error { return output.Write(b.Context(), dir, r, output.Options{}) })
	measure("encode", func(*testing.B) error { return output.Encode(io.Discard, r) })
	measure("read", read)
	check(b, os.Remove(dir+"/_plan.json"))
	measure("read-tuned-files", read)
}
