package diagnostics

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/sparktune/sparktune"
)

// leastHeapMargin holds whatever the settings say.
const leastHeapMargin = 1.2

// Thresholds say when the rules on runs speak. A zero field takes its default.
type Thresholds struct {
	HeapMargin  float64       // a heap is sized at this times its highest sampled peak; 1.2, and never less
	HeapLow     float64       // a peak under this share of the heap makes it too large; 0.7
	HeapHigh    float64       // a peak over this share, with GC or spill beside it, makes it too small; 0.9
	HeapPerCore sparktune.MiB // no executor's heap is lowered past this for each core; 512

	MinRuns     int     // well-sampled runs before a plan lowers a heap; 3
	MinSamples  int     // readings of the heap that make a run well sampled; 10
	MinCoverage float64 // and the share of its work that they must cover; 0.8

	GCShare float64       // of task run time; 0.1
	GCFloor time.Duration // of GC in a run; 30 s

	SpillShare float64       // of a stage's data; 0.1
	SpillFloor sparktune.MiB // on disk, in a stage; 100

	SkewRatio float64       // of a stage's longest task to its median; 5
	SkewFloor time.Duration // between the two; 30 s

	IdleShare float64       // of the executors' core time; 0.5
	IdleFloor time.Duration // of idle core time in a run; 10 min

	_ [0]func()
}

// DefaultThresholds returns what the zero value stands for.
func DefaultThresholds() Thresholds { return Thresholds{}.withDefaults() }

func (t Thresholds) withDefaults() Thresholds {
	return Thresholds{
		HeapMargin: max(t.HeapMargin, leastHeapMargin), HeapLow: cmp.Or(t.HeapLow, 0.7), HeapHigh: cmp.Or(t.HeapHigh, 0.9),
		HeapPerCore: cmp.Or(t.HeapPerCore, 512),
		MinRuns:     cmp.Or(t.MinRuns, 3), MinSamples: cmp.Or(t.MinSamples, 10), MinCoverage: cmp.Or(t.MinCoverage, 0.8),
		GCShare: cmp.Or(t.GCShare, 0.1), GCFloor: cmp.Or(t.GCFloor, 30*time.Second),
		SpillShare: cmp.Or(t.SpillShare, 0.1), SpillFloor: cmp.Or(t.SpillFloor, 100),
		SkewRatio: cmp.Or(t.SkewRatio, 5), SkewFloor: cmp.Or(t.SkewFloor, 30*time.Second),
		IdleShare: cmp.Or(t.IdleShare, 0.5), IdleFloor: cmp.Or(t.IdleFloor, 10*time.Minute),
	}
}

// Validate returns a [*sparktune.OptionError] for the first threshold that is out of range.
func (t Thresholds) Validate() error {
	unbounded := math.Inf(1)
	for _, field := range []struct {
		name               string
		value, least, most float64
	}{
		{"heap margin", t.HeapMargin, leastHeapMargin, 10},
		{"low heap share", t.HeapLow, 0, 1},
		{"high heap share", t.HeapHigh, 0, 1},
		{"heap per core in MiB", float64(t.HeapPerCore), 0, 1 << 19},
		{"least number of runs", float64(t.MinRuns), 1, unbounded},
		{"least number of samples", float64(t.MinSamples), 1, 1000},
		{"least coverage", t.MinCoverage, 0, 1},
		{"GC share", t.GCShare, 0, 1},
		{"GC floor in seconds", t.GCFloor.Seconds(), 0, unbounded},
		{"spill share", t.SpillShare, 0, 100},
		{"spill floor in MiB", float64(t.SpillFloor), 0, unbounded},
		{"skew ratio", t.SkewRatio, 2, unbounded},
		{"skew floor in seconds", t.SkewFloor.Seconds(), 1, unbounded},
		{"idle share", t.IdleShare, 0, 1},
		{"idle floor in seconds", t.IdleFloor.Seconds(), 0, unbounded},
	} {
		if field.value == 0 || field.value >= field.least && field.value <= field.most {
			continue
		}
		want := fmt.Sprintf("%g to %g", field.least, field.most)
		if field.most == unbounded {
			want = fmt.Sprintf("at least %g", field.least)
		}
		return &sparktune.OptionError{Option: field.name, Value: fmt.Sprint(field.value), Want: want}
	}
	return nil
}

// Rules returns the built-in rules: exit codes, out-of-memory errors, then those on runs.
// The thresholds should have passed [Thresholds.Validate].
func Rules(t Thresholds) []Rule {
	return []Rule{RuleFunc(examineExits), RuleFunc(examineOOMs), RuleFunc(t.withDefaults().examineRuns)}
}
