package autotune

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// A trouble picks the signals that ask for one remedy.
type trouble func(diagnostics.Signal) bool

func masterTrouble(s diagnostics.Signal) bool { return s.Remedy.PromoteMaster }

// recurs reports whether the signals show a failure that the earlier ones did not. Exports overlap, and
// a failure that two of them hold has happened once.
func (t trouble) recurs(earlier, signals []diagnostics.Signal) bool {
	return slices.ContainsFunc(signals, func(now diagnostics.Signal) bool {
		return t(now) && !slices.ContainsFunc(earlier, func(then diagnostics.Signal) bool {
			return t(then) && repeats(then, now)
		})
	})
}

// repeats reports whether the latest failure of a signal is no later than that of an earlier one.
func repeats(then, now diagnostics.Signal) bool {
	switch {
	case now.Latest.IsZero():
		return now.Message == then.Message
	case !now.Latest.Equal(then.Latest):
		return now.Latest.Before(then.Latest)
	}
	// A row's time may be coarse, and its message names the job. That of a log also counts the runs that did not fail.
	fromRows := now.Code == diagnostics.ExecutorOOM || now.Code == diagnostics.DriverOOM || now.Code == diagnostics.DriverKilled
	return !fromRows || now.Message == then.Message || now.Count < then.Count
}

// A heap is one of a recipe's two heaps, whose boosts share a life cycle.
type heap struct {
	kind     tuner.ChangeKind
	executor bool // otherwise it is the driver's
}

func heaps() [2]heap { return [2]heap{{tuner.HeapChange, true}, {tuner.DriverChange, false}} }

func (h heap) String() string {
	if h.executor {
		return "executor heap"
	}
	return "driver heap"
}

func (h heap) trouble(recipe string) trouble {
	return func(s diagnostics.Signal) bool {
		return s.Recipe == recipe && (h.executor && s.Remedy.BoostExecutor || !h.executor && s.Remedy.BoostDriver)
	}
}

func (h heap) boost(r *tuner.Recipe) **tuner.Boost {
	if h.executor {
		return &r.HeapBoost
	}
	return &r.DriverBoost
}

func (h heap) factor(load *strategy.Recipe) *float64 {
	if h.executor {
		return &load.HeapFactor
	}
	return &load.DriverFactor
}

// size returns the heap that the recipe is planned with.
func (h heap) size(c *tuner.Cluster, r *tuner.Recipe) sparktune.MiB {
	if h.executor {
		return r.Executor.Heap
	}
	return cmp.Or(r.DriverHeap, c.Master.DefaultDriverHeap())
}

// failed returns the heap that last ran out for the cluster's i-th recipe, which has a boost. The Scala tuner
// does not record it, so there it is worked back from the factor of one step.
func (h heap) failed(c *tuner.Cluster, i int, step float64) sparktune.MiB {
	r, load := &c.Recipes[i], &c.Workload.Recipes[i]
	boost, unboosted := *h.boost(r), r.UnboostedDriverHeap
	if h.executor {
		if unboosted = r.UnboostedHeap; load.Need.Cores > 0 {
			unboosted = perCores(load.Need.Heap, load.Need.Cores, r.Executor.Cores)
		}
	}
	if boost.FailedHeap > 0 || *h.factor(load) > 1 && unboosted > 0 {
		return cmp.Or(boost.FailedHeap, unboosted)
	}
	return sparktune.MiB(math.Floor(h.size(c, r).GiB()/max(min(step, boost.Factor), 1))) * sparktune.GiB
}

// perCores restates an executor's memory for another number of cores.
func perCores(m sparktune.MiB, from, to int) sparktune.MiB {
	return exact.CeilDiv(m*sparktune.MiB(to), sparktune.MiB(from))
}

// promotionReason is in the Scala tuner's words, because its files hold it.
func promotionReason(before, after *tuner.Cluster) string {
	step := fmt.Sprintf("Promoted %s -> %s", after.PromotedFrom, after.Master.Name)
	if earlier := earlierKills(before); earlier != nil {
		return fmt.Sprintf("Persistent b14 driver eviction (247): %d (ref) -> %d (cur). %s", *earlier, kills(after.Signals), step)
	}
	return "Current-date b14 driver eviction (247). " + step
}

func inputError(code sparktune.Code, format string, args ...any) error {
	return sparktune.Problems{{Severity: sparktune.Error, Code: code, Message: fmt.Sprintf(format, args...)}}.Err()
}
