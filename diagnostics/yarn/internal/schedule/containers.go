package schedule

import (
	"fmt"
	"math"
	"slices"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/internal/words"
)

// maxUserFactor is the largest user-limit-factor that a remedy proposes.
const maxUserFactor = 100_000

// containerRules decide whether containers are granted.
func containerRules() []rule {
	return []rule{
		{(*site).belowMaxima, (*site).explainMaximum},
		{(*site).belowUserLimit, (*site).explainUserLimit},
		{(*site).hasRoom, (*site).explainNoRoom},
	}
}

// capped returns the level whose own maximum leaves the least room for an ask that it refuses, or nil.
// A maximum that is the whole partition is not the queue's doing, and is left to hasRoom.
func (s *site) capped(a ask) (tightest *level) {
	fewest := a.count
	for i := range s.path {
		l := &s.path[i]
		own := l.Max
		for r := range own {
			if own[r] >= s.calc.Total[r] {
				own[r] = resource.Unlimited
			}
		}
		if fits := s.calc.Count(a.size, own.Minus(l.used)); fits < fewest {
			tightest, fewest = l, fits
		}
	}
	return tightest
}

func (s *site) belowMaxima(a ask) bool { return s.capped(a) == nil }

func (s *site) explainMaximum(a ask) Reason {
	l := s.capped(a)
	settings, _ := s.raiseMaxima(a)
	return because(QueueAtMax, "%s may hold %s and holds %s; with %s the need is %s",
		s.where(l.queue), s.spell(l.Max.AtMost(s.calc.Total)), s.spell(l.used), s.spellAsk(a, "container"), s.spell(l.used.Plus(a.total()))).
		remedied(settings, "ask for less")
}

// raiseMaxima returns the smallest maxima, from the top down, that hold an ask as far as the partition does.
func (s *site) raiseMaxima(a ask) (settings []Setting, possible bool) {
	if !s.Sized(s.label) {
		return nil, false
	}
	engine, parent := s.engine(s.label), s.path[0].Share
	for _, l := range s.path[1:] {
		need, share := l.used.Plus(a.total()).AtMost(s.calc.Total), l.Share
		if s.Tree.Fair {
			if !need.Within(share.Max) {
				settings = append(settings, s.setting(l.queue, "", "maxResources", s.fairAmount(need.AtLeast(share.Max.AtMost(s.calc.Total)))))
			}
			continue
		}
		c := queue.Capacity{Min: queue.PercentSpelling(0), Max: queue.PercentSpelling(0)}
		configured := l.queue.Partitions[s.label]
		if configured != nil {
			c = *configured
		} else if s.Tree.Legacy && l.queue.Partitions[""].Min.Bracketed {
			return nil, false // it would need an absolute capacity, taken from some other queue
		}
		if !s.Tree.Legacy && (configured == nil || c.Min.Vector == nil) { // without a capacity, its maximum is not computed at all
			settings = append(settings, Setting{capacityFile, l.queue.Key(s.label, "capacity"), "0"})
		}
		if settings != nil && (configured != nil || !s.Tree.Legacy) {
			share = engine.Maximum(&c, parent)
		}
		if !s.calc.Fits(need, share.Max) {
			value := ""
			if s.Tree.Legacy && c.Min.Bracketed || !s.Tree.Legacy && c.Max.Bracketed {
				raised := share.Max.AtLeast(need)
				if !s.Tree.Dominant {
					raised = share.Max
					raised[resource.Memory] = need[resource.Memory]
				}
				c.Max, value = queue.AbsoluteSpelling(queue.AmountsOf(raised, s.Names)), "["+s.list(raised, "memory")+"]"
			} else {
				percent, found := least(0, 100, 1, func(x float32) bool {
					c.Max = queue.PercentSpelling(x)
					return s.calc.Fits(need, engine.Maximum(&c, parent).Max)
				})
				if !found {
					percent = 100
				}
				c.Max, value = queue.PercentSpelling(percent), decimal(percent)
			}
			settings, share = append(settings, Setting{capacityFile, l.queue.Key(s.label, "maximum-capacity"), value}), engine.Maximum(&c, parent)
		}
		parent = share
	}
	return settings, true
}

// fairAmount spells an amount in the form that every version of the Fair Scheduler reads, if it can.
func (s *site) fairAmount(v resource.Vector) string {
	if len(s.Names) > len(resource.Standard()) {
		return s.list(v, resource.MemoryName)
	}
	return fmt.Sprintf("%d mb, %d vcores", v[resource.Memory], v[resource.VCores])
}

// userLimit returns the user's limit under the given settings, when the last container of an ask is tried,
// and what the user then holds.
func (s *site) userLimit(percent, factor float32, a ask) (limit, held resource.Vector) {
	granted, own := a.size.Times(a.count-1), s.own()
	held = s.user.used.Plus(granted)
	guarantee := s.calc.Max(own.Min, s.Minimum)
	consumed := own.used.Plus(granted).Up(s.Minimum)
	if s.calc.Dominant {
		consumed = s.calc.ScaleUp(s.calc.Total, s.calc.Ratio(consumed, s.calc.Total), s.Minimum)
	}
	current := guarantee
	if s.calc.Compare(consumed, guarantee) >= 0 {
		current = consumed.Plus(s.Minimum)
	}
	even := s.user.others.used.Plus(held).Plus(s.Minimum)
	for r := range even {
		even[r] = resource.Truncate(math.Ceil(float64(float32(even[r]) / (s.user.others.weight + s.user.weight))))
	}
	hard := guarantee.Scale(float64(factor))
	if factor == -1 || own.Min.Zero() {
		hard = s.calc.Total // in truth the queue's maximum, which belowMaxima reports
	}
	limit = s.calc.Min(s.calc.Max(even, current.Scale(float64(percent)).Over(100)), hard).Up(s.Minimum)
	return limit.Scale(float64(s.user.weight)).Down(s.Minimum), held
}

// belowUserLimitWith tests before adding, as YARN does, so a user can pass the limit by one container.
func (s *site) belowUserLimitWith(percent, factor float32, a ask) bool {
	limit, held := s.userLimit(percent, factor, a)
	return s.calc.Compare(held, limit) <= 0
}

func (s *site) belowUserLimit(a ask) bool {
	if s.Tree.Fair {
		return true
	}
	// What lies beyond the partition is not the user limit's doing.
	a.count = min(a.count, max(s.calc.Count(a.size, s.calc.Total.Minus(s.user.used)), 1))
	return s.belowUserLimitWith(s.leaf.UserPercent, s.leaf.UserFactor, a)
}

func (s *site) explainUserLimit(wanted ask) Reason {
	a := ask{wanted.size, min(wanted.count, max(s.calc.Count(wanted.size, s.calc.Total.Minus(s.user.used)), 1))}
	percent, factor := s.leaf.UserPercent, s.leaf.UserFactor
	limit, _ := s.userLimit(percent, factor, a)
	reason := because(UserLimit, "%s gets nothing more in %s once past %s (user-limit-factor %s of the guaranteed %s, minimum-user-limit-percent %s, %s asking) and holds %s; with %s the need is %s",
		s.who(), s.where(s.leaf), s.spell(limit), decimal(factor), s.spell(s.own().Min), decimal(percent), words.Count(s.user.others.count+1, "user"),
		s.spell(s.user.used), s.spellAsk(wanted, "container"), s.spell(s.user.used.Plus(wanted.total())))
	var settings []Setting
	if !s.belowUserLimitWith(percent, -1, a) {
		var found bool
		if percent, found = least(percent, 100, 1, func(x float32) bool { return s.belowUserLimitWith(x, -1, a) }); !found {
			return reason.remedied(nil, "raise the user's weight under user-settings")
		}
		settings = append(settings, s.setting(s.leaf, "minimum-user-limit-percent", "", decimal(percent)))
	}
	if !s.belowUserLimitWith(percent, factor, a) {
		raised, found := least(factor, maxUserFactor, 10, func(x float32) bool { return s.belowUserLimitWith(percent, x, a) })
		if !found {
			raised = -1 // no cap
		}
		settings = append(settings, s.setting(s.leaf, "user-limit-factor", "", decimal(raised)))
	}
	return reason.remedied(settings, "ask for less")
}

// free returns what the partition has left. The Capacity Scheduler hands out only whole steps of the total.
func (s *site) free() resource.Vector {
	if s.Tree.Fair {
		return s.calc.Total.Minus(s.path[0].used)
	}
	return s.calc.Total.Down(s.Minimum).Minus(s.path[0].used)
}

// places returns how many containers of a size the partition has room for, node by node where the nodes are known.
func (s *site) places(size resource.Vector, enough int) int {
	inTotal := s.calc.Count(size, s.free())
	if s.rooms == nil {
		return inTotal
	}
	onNodes := 0
	for _, room := range s.rooms {
		if onNodes += room.Nodes * s.calc.Count(size, room.Free); onNodes >= enough {
			break
		}
	}
	return min(inTotal, onNodes)
}

func (s *site) hasRoom(a ask) bool { return s.places(a.size, a.count) >= a.count }

func (s *site) explainNoRoom(a ask) Reason {
	partition, own := problem.Partition(s.label), s.own()
	if s.calc.Fits(a.total(), s.free()) {
		roomiest := slices.MaxFunc(append([]Room{{}}, s.rooms...), func(x, y Room) int { return s.calc.Compare(x.Free, y.Free) })
		return because(FitsNoNode, "%s has %s free, but node by node that holds %d of the %s; the most that one node has free is %s",
			partition, s.spell(s.free()), s.places(a.size, a.count), s.spellAsk(a, "container"), s.spell(roomiest.Free)).
			remedied(nil, "ask for smaller containers, or add nodes")
	}
	reason := because(ClusterFull, "%s has %s free of %s; with %s the need is %s",
		partition, s.spell(s.free()), s.spell(s.calc.Total), s.spellAsk(a, "container"), s.spell(a.total()))
	missing := "add nodes with at least " + s.spell(a.total().Minus(s.free()).AtLeast(a.size))
	guarantee, preemption := own.Min, "yarn.resourcemanager.scheduler.monitor.enable"
	if s.Tree.Fair {
		guarantee, preemption = guarantee.AtLeast(s.fairShare(s.leaf)), "yarn.scheduler.fair.preemption"
		for r := range guarantee {
			if guarantee[r] == 0 && r != resource.Memory { // the fair policy shares out memory only
				guarantee[r] = s.calc.Total[r]
			}
		}
	}
	if !s.calc.Fits(own.used.Plus(a.total()), guarantee.AtMost(s.calc.Total)) || own.used == s.path[0].used {
		return reason.remedied(nil, missing+", or ask for less")
	}
	reason.Code = OthersBorrowed
	reason.Message += fmt.Sprintf("; %s holds %s and is due %s, which other queues have borrowed", s.leaf.Path, s.spell(own.used), s.spell(guarantee))
	otherwise := "lower the other queues' maxima, or " + missing
	if s.Tree.Fair {
		otherwise = "if that is on, give the queue a fairSharePreemptionTimeout; or " + otherwise
	}
	return reason.remedied([]Setting{{siteFile, preemption, "true"}}, otherwise)
}
