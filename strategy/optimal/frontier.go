package optimal

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/sparktune/sparktune/strategy/scaling"
)

// micros is the price of a run in millionths.
type micros int64

// over returns the price for that long, rounded half up. It saturates.
func (rate nanos) over(d time.Duration) micros {
	const divisor = uint64(1000 * time.Hour)
	high, low := bits.Mul64(uint64(rate), uint64(d))
	low, carry := bits.Add64(low, divisor/2, 0)
	if high += carry; high >= divisor/2 {
		return math.MaxInt64
	}
	quotient, _ := bits.Div64(high, low, divisor)
	return micros(quotient)
}

// A figure is the outcome of a candidate, or a lower bound on those of many.
type figure struct {
	price           micros
	typical, within time.Duration
}

// A point is an evaluated candidate.
type point struct {
	figure
	line       line
	workers    int
	prediction scaling.Prediction
}

// compareTied orders points of equal price and time, whatever the order they were found in.
func compareTied(a, b point) int {
	vcpus := func(p point) int { return p.line.driver.machine.VCPUs + p.workers*p.line.worker.machine.VCPUs }
	return cmp.Or(cmp.Compare(a.line.hourly(a.workers), b.line.hourly(b.workers)), cmp.Compare(vcpus(a), vcpus(b)),
		cmp.Compare(a.workers, b.workers), cmp.Compare(a.line.worker.rank, b.line.worker.rank), cmp.Compare(a.line.driver.rank, b.line.driver.rank))
}

// A frontier holds the points within its limits that no other beats. Their prices rise and their times fall.
type frontier struct {
	deadline time.Duration
	budget   micros
	cautious bool // rank by the time at the confidence, not the typical one
	points   []point
}

func (f *frontier) time(x figure) time.Duration {
	if f.cautious {
		return x.within
	}
	return x.typical
}

// excludes reports whether nothing as dear and as slow as x can join. A tie is not excluded, since it may win.
func (f *frontier) excludes(x figure) bool {
	if x.within > f.deadline || x.price > f.budget {
		return true
	}
	i := sort.Search(len(f.points), func(i int) bool { return f.points[i].price > x.price }) - 1
	if i < 0 {
		return false
	}
	rival := f.points[i].figure
	return f.time(rival) < f.time(x) || f.time(rival) == f.time(x) && rival.price < x.price
}

func (f *frontier) add(p point) {
	if f.excludes(p.figure) {
		return
	}
	from := sort.Search(len(f.points), func(i int) bool { return f.points[i].price >= p.price })
	to := from
	for ; to < len(f.points) && f.time(f.points[to].figure) >= f.time(p.figure); to++ {
		if q := f.points[to]; q.price == p.price && f.time(q.figure) == f.time(p.figure) && compareTied(q, p) <= 0 {
			return
		}
	}
	f.points = slices.Replace(f.points, from, to, p)
}
