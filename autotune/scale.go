package autotune

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sparktune/sparktune/internal/exact"
	"github.com/sparktune/sparktune/strategy"
)

// A scaleCourse is what a date does to a recipe's most executors. Its counts are at the planned cores.
type scaleCourse struct {
	unscaled int // what a new plan gives by itself; 0 in a kept one
	from     int // before this date's rise or step down
	target   int
	failed   int // the count at which it last got slower, if it has a prior scale-up
	quiet    int
	idle     bool // its demand fell so far that the scale-up ends
}

// durationOutliers returns a test of whether a recipe's runs are long for the fleet.
func (s *step) durationOutliers(clusters []*cluster) func(strategy.Metrics) bool {
	var members []Member
	for _, c := range slices.SortedFunc(slices.Values(clusters), func(a, b *cluster) int { return cmp.Compare(a.workload.Cluster, b.workload.Cluster) }) {
		for i := range c.recipes {
			if r := &c.recipes[i]; r.ran {
				members = append(members, Member{Values: *valuesOf(r.load.Metrics)})
			}
		}
	}
	mean, p95, least := spreadOf(members, AvgDuration), spreadOf(members, P95Duration), max(*s.ScaleZ, *s.DivergenceZ)-zSlack
	return func(m strategy.Metrics) bool {
		return mean.sd > 0 && mean.z(m.AvgDurationMS) >= least || p95.sd > 0 && p95.z(m.P95DurationMS) >= least
	}
}

// steerCounts puts scale-ups, and the counts of preserved recipes, into a plan, as far as its workers hold them.
func (s *step) steerCounts(c *cluster, plan *strategy.Plan, request strategy.Request, outlier func(strategy.Metrics) bool) {
	if len(plan.Recipes) != len(c.recipes) {
		return // the tuner's check refuses it
	}
	wanted := map[int]strategy.Counts{}
	for i := range c.recipes {
		r, planned := &c.recipes[i], plan.Recipes[i]
		if r.prior == nil || planned.Executor.Cores < 1 {
			continue
		}
		counts := planned.Counts
		if !r.ran && planned.Executor.Cores == r.prior.Executor.Cores {
			counts = wantedCounts(r.prior)
		}
		r.scale = s.steerScale(c, r, planned, outlier)
		if counts.Max = cmp.Or(r.scale.target, counts.Max); counts != planned.Counts {
			wanted[i] = counts
		}
	}
	if len(wanted) == 0 {
		return
	}
	// The bounds on counts are the builder's to know, so the plan is built again with those that are wanted.
	draft := pinned(plan.Draft, plan.Shape, plan.Recipes[0].Executor)
	for i, r := range plan.Recipes {
		draft.Recipes[r.Name] = strategy.Sizing{Executor: r.Executor, Demand: r.Demand, Counts: cmp.Or(wanted[i], r.Counts)}
	}
	bounded, err := request.Build(draft)
	if err != nil || bounded.Size().Total() != plan.Size().Total() {
		return
	}
	sizings := map[string]strategy.Sizing{}
	maps.Copy(sizings, plan.Draft.Recipes)
	plan.Recipes = slices.Clone(plan.Recipes)
	for i := range wanted {
		r := &plan.Recipes[i]
		sizing := sizings[r.Name]
		r.Counts, sizing.Counts = bounded.Recipes[i].Counts, bounded.Recipes[i].Counts
		sizings[r.Name] = sizing
	}
	if plan.Draft.Worker.Name != "" {
		plan.Draft.Recipes = sizings
	}
}

func (s *step) steerScale(c *cluster, r *recipe, planned strategy.RecipePlan, outlier func(strategy.Metrics) bool) scaleCourse {
	restate := func(count int) int { return exact.CeilDiv(count*r.prior.Executor.Cores, planned.Executor.Cores) }
	course, boost := scaleCourse{from: planned.Max}, r.prior.ScaleUp
	if c.cause != nil {
		course.unscaled = planned.Max
	}
	peak := c.coresOf(r, r.load) / float64(planned.Executor.Cores)
	if boost != nil {
		if course.idle = c.cause != nil && r.history.Low >= s.QuietDates && peak < float64(restate(boost.FailedExecutors))/2; course.idle {
			return course
		}
		course.from, course.failed = max(planned.Max, restate(wantedCounts(r.prior).Max)), restate(boost.FailedExecutors)
		course.target = course.from
		if !r.ran {
			course.quiet = boost.Quiet
		} else if !r.slower && peak < float64(course.from) {
			course.quiet = boost.Quiet + 1
		}
	}
	switch {
	case r.slower && s.ScaleFactor > 1 && planned.Min < course.from && peak/float64(course.from) >= s.CapTouch && outlier(r.load.Metrics):
		course.target = max(course.from+1, exact.Ceil(float64(course.from)*s.ScaleFactor))
	case boost != nil && r.ran && course.quiet >= s.QuietDates && !boost.Lowered:
		course.target = min(course.from, max(exact.CeilDiv(course.failed+course.from, 2), exact.Ceil(peak), course.unscaled, planned.Initial))
	}
	return course
}
