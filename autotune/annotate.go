package autotune

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// doubtfulFactor is the growth of a heap beyond which the job, not its memory, is the likely fault.
const doubtfulFactor = 3

// annotate adds to the result what the next date needs, and the reasons for all that changed or did not.
func (s *step) annotate(result *tuner.Result) {
	result.History.Reference = s.reference.Date
	for i := range result.Clusters {
		planned := &result.Clusters[i]
		c := s.clusters[planned.Name]
		planned.Signals = c.signals
		s.annotateAction(c, planned)
		s.annotateMaster(c, planned)
		for k := range planned.Recipes {
			s.annotateRecipe(c, planned, k)
		}
	}
	for i, u := range result.Unplanned {
		result.Unplanned[i].Signals = s.clusters[u.Name].signals
		if prior := s.priors[u.Name]; prior != nil {
			if suspended := s.suspend(prior); len(suspended.Recipes) > 0 {
				result.History.Suspended = append(result.History.Suspended, suspended)
			}
		}
	}
	s.endAbsent()
	slices.SortStableFunc(s.ended, func(a, b tuner.Ending) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Recipe, b.Recipe))
	})
	result.History.Ended = s.ended
	expected := func(p sparktune.Problem) bool { return p.Code == "no-span" && s.clusters[p.Cluster].absent }
	result.Problems = append(slices.DeleteFunc(result.Problems, expected), s.problems...).Sorted()
}

func (s *step) annotateAction(c *cluster, planned *tuner.Cluster) {
	h, prior := &planned.History, c.prior
	switch {
	case prior == nil:
		h.Action = tuner.Fresh
		planned.Why = slices.Insert(planned.Why, 0, *c.cause)
		return
	case c.cause != nil:
		h.Action, h.Change = tuner.Replan, &tuner.PlanRevision{Cause: c.cause.Code, Recipe: c.cause.Recipe}
		if before, err := cost.Hourly(s.Tuner.Catalog, prior.Shape); err == nil && !s.reference.unreadable[prior.Name] {
			h.Change.HourlyBefore = &before.Total
		}
		why := []strategy.Reason{*c.cause}
		if len(changesBetween(prior, planned)) == 0 {
			why = append(why, reason("same-plan", "", "planning anew gave the same settings, so more resources are not what it lacks"))
		}
		planned.Why = append(why, planned.Why...)
		return
	}
	*h = c.history
	h.Action, h.PlannedOn = tuner.Keep, cmp.Or(prior.History.PlannedOn, s.reference.Date)
	first := reason("kept", "", "the plan of %s still fits, and no metric has moved beyond noise", h.PlannedOn)
	if low := max(h.Low, slices.MaxFunc(c.recipes, func(a, b recipe) int { return a.history.Low - b.history.Low }).history.Low); low > 0 {
		first = reason("kept", "", "the plan of %s still fits; demand has been low for %d of the %d dates after which it shrinks", h.PlannedOn, low, s.QuietDates)
	}
	if c.absent {
		h.Action, h.Change = tuner.Preserve, prior.History.Change
		first = reason("preserved", "", "none of its recipes ran, so it keeps the plan of %s", h.PlannedOn)
		planned.Schedule = cmp.Or(planned.Schedule, prior.Schedule)
	}
	planned.Why = slices.Insert(planned.Why, 0, first)
	for _, why := range prior.Why {
		if why.Code == "choice" || why.Code == "runner-up" {
			planned.Why = append(planned.Why, why)
		}
	}
}

func (s *step) annotateMaster(c *cluster, planned *tuner.Cluster) {
	var earlier *tuner.Promotion
	from, state := planned.PromotedFrom, tuner.NewBoost
	if c.prior != nil {
		from, earlier = c.prior.Master.Name, promotionOf(c.prior)
		if c.prior.History.Promotion != nil {
			state = tuner.Reboost
		}
	}
	switch {
	case planned.PromotedFrom != "" && planned.PromotedFrom != planned.Master.Name:
		planned.History.Promotion = &tuner.Promotion{From: from, To: planned.Master.Name, State: state, Reason: promotionReason(c.prior, planned)}
	case earlier != nil:
		holding := *earlier
		holding.State, holding.Judged = tuner.Holding, earlier.Judged || !c.absent && !c.undeployed
		holding.Undeployed = c.undeployed
		planned.History.Promotion = &holding
		planned.Why = append(planned.Why, reason("promotion-holding", "", "drivers were killed on %s, so the master stays at least as large as %s", holding.From, holding.To))
	}
}

func (s *step) annotateRecipe(c *cluster, planned *tuner.Cluster, i int) {
	r, now := &c.recipes[i], &planned.Recipes[i]
	if now.History = r.history; c.cause != nil && r.ran {
		now.History = tuner.RecipeHistory{UsualCores: r.history.UsualCores, UsualDuration: r.history.UsualDuration}
	}
	if !r.ran {
		now.Queue = cmp.Or(now.Queue, r.prior.Queue)
		planned.Why = append(planned.Why, reason("preserved", now.Name, "it was last seen on %s, and is planned for until %s",
			r.history.LastSeen, tuner.DateOf(r.history.LastSeen.Time().AddDate(0, 0, s.PreserveDays))))
	}
	for k, h := range heaps() {
		s.annotateHeap(r, r.heaps[k], h, planned, i)
	}
	if r.prior == nil {
		return
	}
	s.annotateScale(r, planned, now)
	if c.cause == nil && r.fewest > 0 && now.Min < r.prior.Min {
		planned.Why = append(planned.Why, reason("minimum-lowered", now.Name, "for %d dates its runs have held far fewer executors on average than it was planned for, so its fewest fall from %d to %d",
			s.QuietDates, r.prior.Min, now.Min))
	}
	if c.cause == nil && now.HeapBoost == nil && now.Executor.Container() > r.prior.Executor.Container() {
		planned.Why = append(planned.Why, reason("need-rose", now.Name, "what it runs with, or its measured peaks, take a container of %s where it had %s",
			now.Executor.Container(), r.prior.Executor.Container()))
	}
}

func (s *step) annotateHeap(r *recipe, course heapCourse, h heap, planned *tuner.Cluster, i int) {
	now := &planned.Recipes[i]
	var earlier *tuner.Boost
	if r.prior != nil {
		earlier = *h.boost(r.prior)
	}
	if fresh := *h.boost(now); fresh != nil {
		fresh.FailedHeap = h.failed(planned, i, fresh.Factor)
		if earlier != nil {
			fresh.State, fresh.Factor = tuner.Reboost, roundFactor(earlier.Factor*fresh.Factor)
		}
		if earlier != nil && fresh.Factor >= doubtfulFactor {
			s.note(sparktune.Warning, "boost-not-helping", planned.Name, now.Name,
				"its %s has grown %.3g times, to %s, and keeps running out; look for skew, a large broadcast or a collect in the job", h, fresh.Factor, h.size(planned, now))
		}
		return
	}
	if earlier == nil {
		return
	}
	restate := func(m sparktune.MiB) sparktune.MiB {
		if h.executor {
			return perCores(m, r.prior.Executor.Cores, now.Executor.Cores)
		}
		return m
	}
	boost, was, is := *earlier, restate(h.size(s.priors[planned.Name], r.prior)), h.size(planned, now)
	boost.State, boost.FailedHeap, boost.Quiet, boost.Judged = tuner.Holding, restate(course.failed), course.quiet, earlier.Judged || r.ran && !course.undeployed
	boost.Undeployed = course.undeployed
	why := reason("boost-holding", now.Name, "its %s ran out at %s, so it holds at %s", h, boost.FailedHeap, is)
	if course.undeployed {
		why.Message += "; that is not deployed yet"
	}
	if course.repeated {
		why.Message += "; the failure in this date's export is no later than the one that was answered"
	}
	if course.lowering && is < was {
		boost.State, boost.Lowered, boost.Judged = tuner.StepDown, true, false
		boost.Factor = max(roundFactor(boost.Factor*float64(is)/float64(was)), 1)
		why = reason("boost-lowered", now.Name, "its %s has not run out for %d dates, so it steps down from %s to %s, which is above the %s that failed", h, boost.Quiet, was, is, boost.FailedHeap)
	}
	*h.boost(now), planned.Why = &boost, append(planned.Why, why)
}

func (s *step) annotateScale(r *recipe, planned *tuner.Cluster, now *tuner.Recipe) {
	course, earlier := r.scale, r.prior.ScaleUp
	because := func(code sparktune.Code, format string, args ...any) {
		planned.Why = append(planned.Why, reason(code, now.Name, format, args...))
	}
	if course.target > course.from && now.Max < course.target {
		s.note(sparktune.Info, "scale-up-at-limit", planned.Name, now.Name,
			"it got slower and would get %d executors at most, but its workers, queue or cap allow %d", course.target, now.Max)
	}
	if course.target > course.from && now.Max > course.from {
		now.ScaleUp = &tuner.Boost{Factor: s.ScaleFactor, State: tuner.NewBoost, Since: s.current.Date, FailedExecutors: course.from}
		if now.Max < course.target {
			now.ScaleUp.Factor = roundFactor(float64(now.Max) / float64(course.from))
		}
		if earlier != nil {
			now.ScaleUp.State, now.ScaleUp.Factor = tuner.Reboost, roundFactor(earlier.Factor*now.ScaleUp.Factor)
		}
		because("scale-up", "it got slower, is among the fleet's longest and runs near its cap, so its most executors rise from %d to %d", course.from, now.Max)
		return
	}
	if earlier == nil {
		return
	}
	end := func(format string, args ...any) {
		because("scale-up-ended", format, args...)
		s.end(planned.Name, now.Name, tuner.ExecutorsChange, "boost-ended", planned.Why[len(planned.Why)-1].Message)
	}
	switch {
	case course.idle:
		end("its scale-up ends, since its demand has stayed far below the %d executors that were too few", earlier.FailedExecutors)
		return
	case now.Max <= course.failed:
		end("its scale-up ends, since its workers, queue or cap allow only %d executors", now.Max)
		return
	case now.Max <= course.unscaled:
		end("its scale-up ends, since the new plan gives it %d executors by itself", now.Max)
		return
	}
	boost := *earlier
	boost.State, boost.FailedExecutors, boost.Quiet, boost.Judged = tuner.Holding, course.failed, course.quiet, earlier.Judged || r.ran
	boost.Factor = max(roundFactor(boost.Factor*float64(now.Max)/float64(course.from)), 1)
	switch now.ScaleUp = &boost; {
	case course.target < course.from:
		boost.State, boost.Lowered, boost.Judged = tuner.StepDown, true, false
		because("boost-lowered", "it has not slowed or reached its cap for %d dates, so its most executors step down from %d to %d, which is above the %d that were too few",
			boost.Quiet, course.from, now.Max, course.failed)
	case now.Max < course.from:
		because("boost-holding", "its scale-up holds as far as its workers, queue or cap allow: %d of %d executors", now.Max, course.from)
	default:
		because("boost-holding", "it got slower at %d executors, so its most holds at %d", course.failed, now.Max)
	}
}

// roundFactor keeps a product of factors short, and exact for ten steps of 1.5.
func roundFactor(f float64) float64 { return math.Round(f*1e10) / 1e10 }

func (s *step) end(cluster, recipe string, kind tuner.ChangeKind, code sparktune.Code, why string) {
	s.ended = append(s.ended, tuner.Ending{Cluster: cluster, Recipe: recipe, Kind: kind, Reason: why})
	s.note(sparktune.Info, code, cluster, recipe, "%s", why)
}

// endAbsent records the recipes that are no longer planned for.
func (s *step) endAbsent() {
	for _, name := range slices.Sorted(maps.Keys(s.priors)) {
		for i := range s.priors[name].Recipes {
			if r := &s.priors[name].Recipes[i]; s.stillPlanned(name, r.Name) == nil {
				why := "it is no longer planned for: " + cmp.Or(s.expiry(r), "the caller took it out of the workload")
				if r.HeapBoost != nil || r.DriverBoost != nil || r.ScaleUp != nil {
					why += "; its boosts end with it, at executors of " + r.Executor.String()
				}
				s.end(name, r.Name, tuner.PlanChange, "recipe-ended", why)
			}
		}
	}
}

func (s *step) stillPlanned(cluster, name string) *recipe {
	if c := s.clusters[cluster]; c != nil {
		if i, found := findRecipe(c.workload.Recipes, name); found {
			return &c.recipes[i]
		}
	}
	return nil
}

// suspend returns what the next date needs of a cluster that has no plan on this one.
func (s *step) suspend(prior *tuner.Cluster) tuner.Cluster {
	c := tuner.Cluster{
		Name: prior.Name, Shape: prior.Shape, Policy: prior.Policy, PromotedFrom: prior.PromotedFrom, Signals: prior.Signals,
		Workload: prior.Workload, Draft: prior.Draft, History: prior.History, Current: prior.Current,
	}
	c.History.PlannedOn, c.Workload.Recipes = cmp.Or(c.History.PlannedOn, s.reference.Date), nil
	for i, r := range prior.Recipes {
		if now := s.stillPlanned(c.Name, r.Name); now != nil {
			if r.History.LastSeen = s.lastSeen(&r); now.ran {
				r.History.LastSeen = s.current.Date
			}
			c.Recipes, c.Workload.Recipes = append(c.Recipes, r), append(c.Workload.Recipes, prior.Workload.Recipes[i])
		}
	}
	return c
}
