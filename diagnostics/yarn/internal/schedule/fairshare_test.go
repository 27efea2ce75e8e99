package schedule

import (
	"slices"
	"testing"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// The figures are those of Hadoop's TestComputeFairShares.
func TestDivideFairly(t *testing.T) {
	const inf = resource.Unlimited
	for _, c := range []struct {
		total  int64
		claims []claim
		want   []int64
	}{
		{40, []claim{{1, 0, 100}, {1, 0, 50}, {1, 0, 11}, {1, 0, 3}}, []int64{13, 13, 11, 3}},
		{40, []claim{{1, 20, inf}, {1, 18, inf}, {1, 0, inf}, {1, 2, inf}}, []int64{20, 18, 0, 2}},
		{45, []claim{{2, 0, inf}, {1, 0, inf}, {1, 0, inf}, {0.5, 0, inf}}, []int64{20, 10, 10, 5}},
		{45, []claim{{2, 0, 10}, {1, 0, 11}, {1, 0, 30}, {0.5, 0, 20}}, []int64{10, 11, 16, 8}},
		{45, []claim{{2, 20, inf}, {1, 0, inf}, {1, 5, inf}, {0.5, 15, inf}}, []int64{20, 5, 5, 15}},
		{40, []claim{{0, 10, inf}, {1, 5, 0}, {1, 0, inf}}, []int64{10, 0, 30}},
	} {
		if got := divideFairly(c.claims, c.total); !slices.Equal(got, c.want) {
			t.Errorf("%d among %v: got %v, want %v", c.total, c.claims, got, c.want)
		}
	}
}
