package optimal

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/shopspring/decimal"
)

// A searcher is the state of one search.
type searcher struct {
	grid      *grid
	options   SearchOptions
	estimator Estimator
	bounder   Bounder // nil for the full grid
	deadline  time.Duration

	feasible  frontier
	unlimited frontier      // without deadline and budget, to explain an empty result
	seen      map[line]bool // single counts that were evaluated, in a pruned search

	evaluated, bounded int
}

func newSearcher(g *grid, estimator Estimator, o SearchOptions) *searcher {
	s := &searcher{grid: g, options: o, estimator: estimator, deadline: cmp.Or(o.MaxTime, math.MaxInt64), seen: map[line]bool{}}
	if !o.Exhaustive {
		s.bounder, _ = estimator.(Bounder)
	}
	s.feasible = frontier{deadline: s.deadline, budget: math.MaxInt64}
	if o.MaxPrice != nil && o.MaxPrice.Float64() < 1e12 {
		s.feasible.budget = micros(o.MaxPrice.Decimal().Shift(6).IntPart())
	}
	s.unlimited = frontier{deadline: math.MaxInt64, budget: math.MaxInt64, cautious: true}
	return s
}

// run completes the frontier.
func (s *searcher) run(ctx context.Context, f *frontier) error {
	if s.bounder != nil {
		return s.branchAndBound(ctx, f)
	}
	for l := range s.grid.lines(s.grid.drivers, s.grid.workers) {
		for workers := l.fewest; workers <= l.most; workers++ {
			if err := s.evaluate(ctx, l, workers); err != nil {
				return err
			}
		}
	}
	return nil
}

// branchAndBound halves ranges of worker counts, the one that could be cheapest first. By the time a
// range is looked at, every cheaper point of the frontier is known, so whatever can be pruned is.
func (s *searcher) branchAndBound(ctx context.Context, f *frontier) error {
	drivers, workers := s.grid.drivers, s.grid.workers
	if grouper, ok := s.estimator.(Grouper); ok {
		drivers = s.grid.representatives(drivers, func(d *slot) string { return grouper.DriverClass(d.machine) })
		workers = s.grid.representatives(workers, func(w *slot) string { return grouper.WorkerClass(w.machine, w.executor, w.perNode) })
	}
	var open branches
	for l := range s.grid.lines(drivers, workers) {
		heap.Push(&open, s.branch(l, figure{}))
	}
	for len(open) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		switch b := heap.Pop(&open).(branch); {
		case f.excludes(b.least) || s.seen[b.line]:
		case b.fewest == b.most:
			s.seen[b.line] = true
			if err := s.evaluate(ctx, b.line, b.fewest); err != nil {
				return err
			}
		default:
			// Price grows with the ratio of two counts, not their difference.
			lower, upper := b.line, b.line
			lower.most = min(int(math.Sqrt(float64(b.fewest)*float64(b.most))), b.most-1)
			upper.fewest = lower.most + 1
			heap.Push(&open, s.branch(lower, b.least))
			heap.Push(&open, s.branch(upper, b.least))
		}
	}
	return nil
}

// A branch is a range of counts with a lower bound on all of them.
type branch struct {
	line
	least figure
}

// branch bounds a part of a range. A single count keeps its parent's times: bounding it would be an evaluation by another name.
func (s *searcher) branch(l line, parent figure) branch {
	least := parent
	if l.fewest < l.most {
		s.bounded++
		typical, within := s.bounder.LowerBound(l.candidate(l.fewest), l.most, s.options.Confidence)
		least.typical = max(least.typical, s.afterStartup(typical))
		least.within = max(least.within, s.afterStartup(within), least.typical)
	}
	least.price = l.hourly(l.fewest).over(least.typical)
	return branch{l, least}
}

func (s *searcher) afterStartup(d time.Duration) time.Duration {
	return min(d, math.MaxInt64-s.options.Startup) + s.options.Startup
}

type branches []branch

func (b branches) Len() int           { return len(b) }
func (b branches) Less(i, j int) bool { return b[i].least.price < b[j].least.price }
func (b branches) Swap(i, j int)      { b[i], b[j] = b[j], b[i] }
func (b *branches) Push(x any)        { *b = append(*b, x.(branch)) }

func (b *branches) Pop() any {
	last := (*b)[len(*b)-1]
	*b = (*b)[:len(*b)-1]
	return last
}

func (s *searcher) evaluate(ctx context.Context, l line, workers int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.evaluated++
	candidate := l.candidate(workers)
	prediction, err := s.estimator.Estimate(ctx, candidate)
	switch {
	case errors.Is(err, ErrCannotRun):
		return nil
	case err != nil:
		return fmt.Errorf("estimating %s: %w", candidate, err)
	case prediction.Time <= 0:
		return fmt.Errorf("estimating %s: got %s, want a time above zero", candidate, prediction.Time)
	}
	p := point{line: l, workers: workers, prediction: prediction}
	p.typical, p.within = s.afterStartup(prediction.Time), s.afterStartup(prediction.Within(s.options.Confidence))
	p.price = l.hourly(workers).over(p.typical)
	s.feasible.add(p)
	if len(s.feasible.points) == 0 {
		s.unlimited.add(p)
	}
	return nil
}

func (s *searcher) choice(p point) Choice {
	prediction := p.prediction
	prediction.Low = s.afterStartup(cmp.Or(prediction.Low, prediction.Time))
	prediction.High = s.afterStartup(cmp.Or(prediction.High, prediction.Time))
	prediction.Time = p.typical
	return Choice{
		Candidate: p.line.candidate(p.workers), Prediction: prediction, Within: p.within,
		Hourly: sparktune.NewMoney(decimal.New(int64(p.line.hourly(p.workers)), -9)),
		Price:  sparktune.NewMoney(decimal.New(int64(p.price), -6)),
	}
}
