package strategy

import (
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/internal/exact"
)

// widestHeap is where carrying a recipe's memory per core over to more cores stops paying:
// collections grow long, and few workers hold such an executor.
const widestHeap = 64 * sparktune.GiB

// Executor returns what the recipe gets when a strategy offers it base: at least its need per core,
// with its boost, and with fewer cores if its queue grants no container that large.
func (r Recipe) Executor(base catalog.Executor) catalog.Executor {
	return r.executor(base, r.HeapFactor)
}

func (r Recipe) executor(base catalog.Executor, factor float64) catalog.Executor {
	e := r.withMemory(base, factor)
	for cores := base.Cores - 1; cores >= 1 && r.tooLarge(e, base); cores-- {
		if base.Cores%cores == 0 || cores == r.Need.Cores {
			e = r.withMemory(atCores(base, cores), factor)
		}
	}
	return e
}

func (r Recipe) tooLarge(e, base catalog.Executor) bool {
	widened := r.Need.Cores > 0 && e.Cores > r.Need.Cores && e.Heap > max(widestHeap, base.Heap)
	return widened || r.MaxContainer.Memory > 0 && r.MaxContainer.Holds(e) == 0
}

// withMemory raises e to the recipe's need. A boost starts from the heap that died, which is the
// need where that is known and otherwise taken to be e's own.
func (r Recipe) withMemory(e catalog.Executor, factor float64) catalog.Executor {
	if r.Need.Cores < 1 {
		e.Heap = boosted(e.Heap, factor)
		return e
	}
	need := atCores(r.Need, e.Cores)
	e.Heap = max(e.Heap, boosted(need.Heap, factor))
	e.OffHeap, e.Python = max(e.OffHeap, need.OffHeap), max(e.Python, need.Python)
	if need.Overhead > e.EffectiveOverhead() || e.Overhead == 0 && e.Heap == r.Need.Heap && e.Cores == r.Need.Cores {
		e.Overhead = need.Overhead
	}
	return e
}

// atCores returns the executor with the same memory per core.
func atCores(e catalog.Executor, cores int) catalog.Executor {
	scale := func(m sparktune.MiB) sparktune.MiB {
		return exact.CeilDiv(m*sparktune.MiB(cores), sparktune.MiB(e.Cores))
	}
	return catalog.Executor{Cores: cores, Heap: scale(e.Heap), Overhead: scale(e.Overhead), OffHeap: scale(e.OffHeap), Python: scale(e.Python)}
}

// boosted multiplies a heap, up to a whole GiB.
func boosted(heap sparktune.MiB, factor float64) sparktune.MiB {
	if factor <= 1 {
		return heap
	}
	return sparktune.MiB(exact.Ceil(heap.GiB()*factor)) * sparktune.GiB
}

// convert restates a count of the recipe's executors in executors of other cores. The count is of the
// current executor or, where that is unknown, of one with assumedCores.
func (r Recipe) convert(count float64, assumedCores, cores int) float64 {
	counted := assumedCores
	if r.Current.Cores > 0 {
		counted = r.Current.Cores
	}
	if counted != cores && cores > 0 {
		count = float64(exact.Ceil(count * float64(counted) / float64(cores)))
	}
	return r.capped(count)
}

func (r Recipe) capped(count float64) float64 {
	if r.MaxExecutors > 0 {
		return min(count, float64(r.MaxExecutors))
	}
	return count
}

// displaced returns how many executors of that size the recipe's application master can keep out.
func (r Recipe) displaced(e catalog.Executor) int {
	if r.ApplicationMaster.Cores < 1 || e.Cores < 1 {
		return 0
	}
	return max(int(exact.CeilDiv(r.ApplicationMaster.Container(), e.Container())), exact.CeilDiv(r.ApplicationMaster.Cores, e.Cores))
}
