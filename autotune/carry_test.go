package autotune_test

import (
	"slices"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/tuner"
)

func TestTheMinimumFallsAfterTheQuietDates(t *testing.T) {
	h := newHistory(t, autotune.Options{})
	// One date at the old mean starts the count again, and the minimum falls to the highest mean of the four.
	for i, mean := range []float64{30, 2, 2, 2, 29, 3, 6, 2, 2} {
		m := row("a", "r", 40)
		m.AvgExecutors = mean
		h.next(m)
		want := 30
		if i == 8 {
			want = 6
		}
		if r := h.recipe("a", "r"); r.Min != want || r.Initial != want || r.Max != 40 {
			t.Fatalf("week %d: %+v, want %d to 40", i, r.Counts, want)
		}
	}
	h.wantAction("a", tuner.Keep, "minimum-lowered")
	if least := h.cluster("a").Policy.Min.Total(); least != 2 {
		t.Errorf("the policy keeps %d workers, want 2", least)
	}
}

func TestFailuresOnADateWithoutAPlanAreAnsweredOnce(t *testing.T) {
	for _, plannedBefore := range []bool{true, false} {
		var o autotune.Options
		o.Tuner.Limits.MaxWorkers = 4
		h, other := newHistory(t, o), row("b", "r", 4)
		if plannedBefore {
			h.next(row("a", "r", 4), other)
		}
		ooms, kills := []diagnostics.OOM{h.oom("a", "r", true)}, []diagnostics.Exit{h.kill("a")}
		h.nextWith(ooms, kills, row("a", "r", 400), other)
		h.next(row("a", "r", 400), other)
		h.next(row("a", "r", 4), other)
		master := h.cluster("a").Master.Name
		if heap := h.recipe("a", "r").Executor.Heap; heap != 12*sparktune.GiB || h.cluster("a").History.Promotion == nil {
			t.Fatalf("the heap is %s on %s, want 12g and a promotion", heap, master)
		}
		h.nextWith(ooms, kills, row("a", "r", 4), other)
		if h.recipe("a", "r").Executor.Heap != 12*sparktune.GiB || h.cluster("a").Master.Name != master {
			t.Error("an export that repeats those failures raised them again")
		}
	}
}

func TestAnUnplannedClusterIsNoSaving(t *testing.T) {
	var o autotune.Options
	o.Tuner.Limits.MaxWorkers = 4
	h := newHistory(t, o)
	planned, unplanned := h.next(row("a", "r", 4), row("b", "r", 4)), h.next(row("a", "r", 400), row("b", "r", 4))
	for _, sides := range [][2]*tuner.Result{{planned, unplanned}, {unplanned, planned}} {
		d, err := autotune.Compare(t.Context(), sides[0], sides[1], autotune.DiffOptions{})
		if err != nil {
			t.Fatal(err)
		}
		price, noted := d.Clusters[0].Hourly, slices.ContainsFunc(d.Problems, func(p sparktune.Problem) bool { return p.Code == "unplanned" })
		if price.Difference != nil || (price.After == nil) != (sides[1] == unplanned) || d.Hourly.Difference.Sign() != 0 || !d.Hourly.Before.Equal(unplanned.Hourly.Total) || !noted {
			t.Errorf("the cluster has %+v and the fleet %+v: want no difference, the price of b, and a note", price, d.Hourly)
		}
	}
}

func TestSpellingOutTheStrategysOwnTopologyIsNoChange(t *testing.T) {
	h := newHistory(t, withStrategy(t, "default+8cx1GBpc"))
	h.next(row("a", "r", 4))
	h.options = withStrategy(t, "default")
	h.next(row("a", "r", 4))
	h.wantAction("a", tuner.Keep, "kept")
	h.options = withStrategy(t, "default+8cx2GBpc")
	h.next(row("a", "r", 4))
	h.wantAction("a", tuner.Replan, "replan-asked")
}
