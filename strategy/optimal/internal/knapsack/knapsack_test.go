package knapsack

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const hours = 24

func randomProblem(r *rand.Rand, items, fewestOptions int, tightness float64) Problem {
	p := Problem{Limits: make([]int, 4)}
	for range items {
		var item Item
		for from := int64(r.IntN(hours + 4)); from < hours; from += int64(r.IntN(hours)) {
			to := min(from+int64(r.IntN(8)), hours)
			item.During, from = append(item.During, Interval{from, to}), to
		}
		size := 1 + r.IntN(8)
		for range fewestOptions + r.IntN(4) {
			pool, width := r.IntN(3), 1<<r.IntN(3)
			units := (size + width - 1) / width
			item.Options = append(item.Options, Option{
				Cost: float64(units * width * (10 + 2*pool + r.IntN(3))), Units: units, Draws: []Draw{{pool, width}, {3, 1}},
			})
		}
		slices.SortFunc(item.Options, func(a, b Option) int { return cmp.Compare(a.Cost, b.Cost) })
		p.Items = append(p.Items, item)
	}
	_, peaks := tally(p, make([]int, items))
	for pool := range p.Limits {
		p.Limits[pool] = int(float64(peaks[pool])*(tightness+0.2*float64(pool))) + r.IntN(4) + pool*items/4
	}
	return p
}

// tally works out a choice's cost and peaks hour by hour.
func tally(p Problem, chosen []int) (cost float64, peaks []int) {
	peaks = make([]int, len(p.Limits))
	for hour := range int64(hours) {
		var held [4]int
		for i, item := range p.Items {
			if len(item.During) == 0 || slices.ContainsFunc(item.During, func(in Interval) bool { return in.From <= hour && hour < in.To }) {
				for _, d := range item.Options[chosen[i]].Draws {
					held[d.Pool] += d.Amount * item.Options[chosen[i]].Units
					peaks[d.Pool] = max(peaks[d.Pool], held[d.Pool])
				}
			}
		}
	}
	for i, item := range p.Items {
		cost += item.Options[chosen[i]].Cost
	}
	return cost, peaks
}

func within(peaks, limits []int) bool {
	return slices.EqualFunc(peaks, limits, func(peak, limit int) bool { return peak <= limit })
}

func bruteForce(p Problem, chosen []int) float64 {
	if len(chosen) == len(p.Items) {
		if cost, peaks := tally(p, chosen); within(peaks, p.Limits) {
			return cost
		}
		return math.Inf(1)
	}
	least := math.Inf(1)
	for k := range p.Items[len(chosen)].Options {
		least = min(least, bruteForce(p, append(chosen, k)))
	}
	return least
}

func TestSmallProblemsAreSolvedExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	bound, impossible := 0, 0
	for i := range 600 {
		p := randomProblem(r, 1+r.IntN(7), 1, 0.6)
		want := bruteForce(p, nil)
		got, err := Solve(t.Context(), p)
		cost, peaks := tally(p, got.Chosen)
		if err != nil || cost != got.Cost || !slices.Equal(peaks, got.Peaks) || got.Impossible != math.IsInf(want, 1) {
			t.Fatalf("case %d: %+v, %v; the choice costs %v and peaks at %v, and the optimum is %v", i, got, err, cost, peaks, want)
		}
		if relaxed := newSolver(p).relax(t.Context()); relaxed.bound > want {
			t.Fatalf("case %d: the bound %v is above the optimum %v", i, relaxed.bound, want)
		}
		if got.Impossible {
			impossible++
			continue
		}
		if cost != want || got.Bound != want || !within(peaks, p.Limits) {
			t.Fatalf("case %d: %+v, want %v within %v", i, got, want, p.Limits)
		}
		for item, chosen := range got.Chosen {
			if chosen > 0 && len(got.Blocking[item]) == 0 {
				t.Fatalf("case %d: nothing blocks item %d from its cheapest option", i, item)
			}
			bound += min(chosen, 1)
		}
	}
	if bound < 50 || impossible < 50 {
		t.Errorf("the cases are too tame: %d items moved, %d problems impossible", bound, impossible)
	}
}

func TestLargeProblemsComeNearTheirBound(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 10 {
		p := randomProblem(r, 500, 8, 0.8)
		got, err := Solve(t.Context(), p)
		cheapest, _ := tally(p, make([]int, len(p.Items)))
		if cost, peaks := tally(p, got.Chosen); err != nil || !within(peaks, p.Limits) || got.Bound <= cheapest || cost > 1.005*got.Bound {
			t.Errorf("case %d: cost %v, bound %v, without limits %v; peaks %v of %v", i, cost, got.Bound, cheapest, peaks, p.Limits)
		}
	}
}
