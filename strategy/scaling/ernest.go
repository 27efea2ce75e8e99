package scaling

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// ernestTerms are the fixed cost, the parallel work, a tree of aggregation and a cost for each worker.
func ernestTerms(size float64) [4]float64 { return [4]float64{1, 1 / size, math.Log(size), size} }

// fitErnest is least squares with no negative coefficient. The answer is the plain fit of some subset
// of the terms, and there are only fifteen. Three points may not fix four terms, so fewer terms win ties.
func fitErnest(points shape) func(size float64) float64 {
	subsets := [][]int{{0}, {1}, {2}, {3}, {0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}, {0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}}
	times := mat.NewVecDense(len(points), nil)
	for i, p := range points {
		times.SetVec(i, p.seconds)
	}
	tie := 1e-9 * mat.Dot(times, times)
	var best [4]float64
	leastError := math.Inf(1)
	for _, subset := range subsets {
		design := mat.NewDense(len(points), len(subset), nil)
		for i, p := range points {
			for j, term := range subset {
				design.Set(i, j, ernestTerms(p.size)[term])
			}
		}
		var fitted, residual mat.VecDense
		if len(subset) > len(points) || fitted.SolveVec(design, times) != nil || mat.Min(&fitted) < 0 {
			continue
		}
		residual.MulVec(design, &fitted)
		residual.SubVec(&residual, times)
		if squared := mat.Dot(&residual, &residual); squared < leastError-tie {
			best, leastError = [4]float64{}, squared
			for j, term := range subset {
				best[term] = fitted.AtVec(j)
			}
		}
	}
	return func(size float64) float64 {
		var seconds float64
		for i, term := range ernestTerms(max(size, 1)) {
			seconds += best[i] * term
		}
		// A fit of ln n alone is zero on one worker, and the form says nothing of part of one.
		return max(seconds, 0.001) / min(size, 1)
	}
}
