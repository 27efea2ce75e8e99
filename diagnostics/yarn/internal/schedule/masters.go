package schedule

import (
	"math"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

const smallerMasters = "use smaller application masters (Spark drivers, in cluster mode); larger or fewer executors do not help"

// masterRule holds applications in ACCEPTED while their masters would take too much of the queue.
func (s *site) masterRule() rule {
	if s.Tree.Fair {
		return rule{(*site).withinAMShare, (*site).explainAMShare}
	}
	return rule{(*site).activates, (*site).explainAMLimit}
}

func (s *site) amShare() float32 {
	if c := s.leaf.Partitions[s.label]; c != nil {
		return c.AMShare
	}
	return 0
}

// amBase returns what the share for masters is taken of. On the default partition that is the most
// that the queue could have now, so it shrinks as siblings fill the cluster.
func (s *site) amBase() resource.Vector {
	if s.label != "" {
		return s.own().Min
	}
	limit := s.calc.Total
	for i, child := range s.path[1:] {
		parent := &s.path[i]
		limit = s.calc.Min(limit, parent.Max).Plus(child.used).Minus(parent.used).Down(s.Minimum)
	}
	if limit = s.calc.Min(s.own().Max.Down(s.Minimum), limit); s.calc.Fits(s.own().Min, limit) {
		return limit
	}
	return s.own().Min
}

// amLimits returns the queue's and the user's limit on masters under the given settings.
func (s *site) amLimits(share, userFactor float32) (forQueue, forUser resource.Vector) {
	forQueue = s.calc.ScaleUp(s.amBase(), share, s.Minimum)
	if reported := s.usage(s.leaf, s.label).AMLimit; s.Reported && share == s.amShare() && !reported.Zero() {
		forQueue = reported
	}
	if userFactor != -1 {
		portion := max(s.leaf.UserPercent/100, 1/float32(s.user.others.count+1))
		share = share * min(portion*s.user.weight, 1) * userFactor
	}
	return forQueue, s.calc.Min(s.calc.ScaleUp(s.own().Min, share, s.Minimum), forQueue)
}

// activatesWith reports whether the masters fit both limits, which are waived for a queue's first.
func (s *site) activatesWith(share, userFactor float32, a ask) bool {
	if a.count == 1 && (s.active == 0 || s.amUsed[resource.Memory] == 0) {
		return true
	}
	forQueue, forUser := s.amLimits(share, userFactor)
	return s.calc.Fits(s.amUsed.Plus(a.total()), forQueue) && s.calc.Fits(s.user.amUsed.Plus(a.total()), forUser)
}

func (s *site) activates(a ask) bool { return s.activatesWith(s.amShare(), s.leaf.UserFactor, a) }

func (s *site) explainAMLimit(a ask) Reason {
	share, factor := s.amShare(), s.leaf.UserFactor
	forQueue, forUser := s.amLimits(share, factor)
	reason := because(AMLimit, "application masters in %s may hold %s (maximum-am-resource-percent %s) and hold %s; with %s the need is %s",
		s.where(s.leaf), s.spell(forQueue), decimal(share), s.spell(s.amUsed), s.spellAsk(a, "master"), s.spell(s.amUsed.Plus(a.total())))
	if s.calc.Fits(s.amUsed.Plus(a.total()), forQueue) {
		reason = because(UserAMLimit, "the application masters of %s in %s may hold %s (maximum-am-resource-percent %s of the guaranteed %s, user-limit-factor %s) and hold %s; with %s the need is %s",
			s.who(), s.where(s.leaf), s.spell(forUser), decimal(share), s.spell(s.own().Min), decimal(factor),
			s.spell(s.user.amUsed), s.spellAsk(a, "master"), s.spell(s.user.amUsed.Plus(a.total())))
	}
	shareSetting := func(value float32) Setting {
		return Setting{capacityFile, s.leaf.Key(s.label, "maximum-am-resource-percent"), decimal(value)}
	}
	if raised, found := least(share, 1, 100, func(x float32) bool { return s.activatesWith(x, factor, a) }); found {
		return reason.remedied([]Setting{shareSetting(raised)}, smallerMasters)
	}
	// The user's limit is a part of the guarantee, so for a small guarantee the factor has to rise as well.
	raised, found := least(share-0.005, max(share, 1), 100, func(x float32) bool { return x >= share && s.activatesWith(x, maxUserFactor, a) })
	if !found || factor == -1 {
		return reason.remedied(nil, "raise the capacity of "+s.where(s.leaf)+", or "+smallerMasters)
	}
	factor, _ = least(factor, maxUserFactor, 10, func(x float32) bool { return s.activatesWith(raised, x, a) })
	settings := []Setting{s.setting(s.leaf, "user-limit-factor", "", decimal(factor))}
	if raised != share {
		settings = append(settings, shareSetting(raised))
	}
	return reason.remedied(settings, smallerMasters)
}

// fairAMLimit returns the Fair Scheduler's limit on masters when the last of an ask is tried.
func (s *site) fairAMLimit(share float32, a ask) resource.Vector {
	base := s.fairShare(s.leaf)
	free := s.calc.Total.Minus(s.path[0].used).Minus(a.size.Times(a.count - 1)).AtMost(s.own().Max)
	for r := range base {
		if base[r] == 0 {
			base[r] = free[r]
		}
		base[r] = resource.Truncate(math.Ceil(float64(base[r]) * float64(share)))
	}
	return base
}

func (s *site) withinAMShareOf(share float32, a ask) bool {
	return share == -1 || s.amUsed.Plus(a.total()).Within(s.fairAMLimit(share, a))
}

func (s *site) withinAMShare(a ask) bool { return s.withinAMShareOf(s.leaf.AMShare, a) }

func (s *site) explainAMShare(a ask) Reason {
	raised, found := least(s.leaf.AMShare, 1, 100, func(x float32) bool { return s.withinAMShareOf(x, a) })
	if !found {
		raised = -1 // no limit
	}
	return because(AMLimit, "application masters in %s may hold %s (maxAMShare %s of its fair share) and hold %s; with %s the need is %s",
		s.leaf.Path, s.spell(s.fairAMLimit(s.leaf.AMShare, a)), decimal(s.leaf.AMShare), s.spell(s.amUsed), s.spellAsk(a, "master"), s.spell(s.amUsed.Plus(a.total()))).
		remedied([]Setting{s.setting(s.leaf, "", "maxAMShare", decimal(raised))}, smallerMasters)
}
