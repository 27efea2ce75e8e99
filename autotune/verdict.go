package autotune

import (
	"fmt"
	"slices"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/words"
	"github.com/sparktune/sparktune/tuner"
)

// The causes of a new plan, which are also the codes of its first reason.
const (
	causeNewCluster sparktune.Code = "new-cluster"
	causeNewRecipe  sparktune.Code = "new-recipe"
	causeGrew       sparktune.Code = "demand-rose"
	causeShrank     sparktune.Code = "demand-low"
	causeSlower     sparktune.Code = "slower"
	causeCapped     sparktune.Code = "more-capped"
	causeMisfit     sparktune.Code = "no-longer-fits"
	causeUnreadable sparktune.Code = "reference-invalid"
	causeAsked      sparktune.Code = "replan-asked"
)

// A trial is one cluster on two dates, with the verdicts so far.
type trial struct {
	before, after *tuner.Cluster
	trends        map[string]RecipeTrend // of the recipes that ran on the later date and were planned on the earlier
	slowed        []string
	verdicts      []tuner.Verdict
}

// judge gives a verdict on each change that the earlier cluster awaits one for, if the later date has the evidence.
func judge(before, after *tuner.Cluster, d damper) []tuner.Verdict {
	if before == nil {
		return nil
	}
	t := trial{before: before, after: after, trends: map[string]RecipeTrend{}}
	ran, planned := observed(after), recipesByName(after)
	for i := range before.Recipes {
		then := &before.Recipes[i]
		if now := ran[then.Name]; now != nil {
			t.trends[then.Name] = trendOf(then.Name, valuesOf(before.Workload.Recipes[i].Metrics), now)
			if d.slower(t.trends[then.Name], then.History) {
				t.slowed = append(t.slowed, then.Name)
			}
		}
		if planned[then.Name] != nil {
			t.judgeHeaps(then, planned[then.Name])
			t.judgeScaleUp(then)
		}
	}
	if len(ran) > 0 {
		t.judgePromotion()
		t.judgePlan()
	}
	return t.verdicts
}

func (t *trial) add(kind tuner.ChangeKind, recipe string, helped bool, format string, args ...any) {
	t.verdicts = append(t.verdicts, tuner.Verdict{Cluster: t.after.Name, Recipe: recipe, Kind: kind, Helped: helped, Message: fmt.Sprintf(format, args...)})
}

func (t *trial) judgeHeaps(then, now *tuner.Recipe) {
	for _, h := range heaps() {
		boost, later := *h.boost(then), *h.boost(now)
		if boost == nil || boost.Judged || later != nil && later.Undeployed {
			continue
		}
		change := fmt.Sprintf("the %s was raised to %s", h, h.size(t.before, then))
		if boost.Lowered {
			change = fmt.Sprintf("the %s stepped down to %s", h, h.size(t.before, then))
		}
		switch trend, ran := t.trends[then.Name]; {
		case h.trouble(then.Name).recurs(t.before.Signals, t.after.Signals):
			t.add(h.kind, then.Name, false, "%s, and it ran out again", change)
		case ran && boost.Lowered:
			t.add(h.kind, then.Name, true, "%s, and it has not run out in %s", change, words.Count(int(trend.Current[Runs]), "run"))
		case ran:
			t.add(h.kind, then.Name, true, "%s, and the out-of-memory errors stopped: no new one in %s", change, words.Count(int(trend.Current[Runs]), "run"))
		}
	}
}

func (t *trial) judgeScaleUp(then *tuner.Recipe) {
	trend, ran := t.trends[then.Name]
	if boost := then.ScaleUp; ran && boost != nil && !boost.Judged {
		helped := trend.Trend == Improved || boost.Lowered && !slices.Contains(t.slowed, then.Name)
		t.add(tuner.ExecutorsChange, then.Name, helped, "its most executors became %d, and %s", then.Max, durationChange(trend))
	}
}

func (t *trial) judgePromotion() {
	switch p, later := promotionOf(t.before), t.after.History.Promotion; {
	case p == nil || p.Judged || later != nil && later.Undeployed:
	case trouble(masterTrouble).recurs(t.before.Signals, t.after.Signals):
		t.add(tuner.MasterChange, "", false, "the master was promoted to %s, and drivers were killed again", p.To)
	default:
		t.add(tuner.MasterChange, "", true, "the master was promoted to %s, and no driver has been killed since", p.To)
	}
}

func (t *trial) judgePlan() {
	change := t.before.History.Change
	if change == nil {
		return
	}
	price, cheaper := "its earlier price is unknown", false
	if was, is := change.HourlyBefore, t.before.Hourly.Total; was != nil {
		cheaper = is.Cmp(*was) < 0
		price = fmt.Sprintf("its hourly price %s from %s to %s", map[bool]string{true: "fell", false: "rose"}[cheaper], was.Fixed(4), is.Fixed(4))
		if is.Equal(*was) {
			price = "its hourly price stayed at " + is.Fixed(4)
		}
	}
	trend, ran := t.trends[change.Recipe]
	next := t.after.History.Change
	outgrown := t.after.History.Action == tuner.Replan && next != nil && (next.Cause == causeGrew || next.Cause == causeMisfit)
	switch {
	case change.Cause == causeSlower && ran:
		t.add(tuner.PlanChange, change.Recipe, trend.Trend == Improved, "it was planned anew for a slower recipe: %s, and %s", price, durationChange(trend))
	case change.Cause == causeCapped && ran:
		t.add(tuner.PlanChange, change.Recipe, trend.Current[CapFraction] < trend.Reference[CapFraction],
			"it was planned anew for runs at their cap: %s, and their share went from %.2f to %.2f", price, trend.Reference[CapFraction], trend.Current[CapFraction])
	case outgrown:
		t.add(tuner.PlanChange, "", false, "it was planned anew (%s): %s, and demand has outgrown that plan", change.Cause, price)
	case len(t.slowed) > 0 && (change.Cause == causeShrank || change.Cause == causeAsked):
		t.add(tuner.PlanChange, t.slowed[0], false, "it was planned anew (%s): %s, but %s", change.Cause, price, durationChange(t.trends[t.slowed[0]]))
	default:
		helped := cheaper || change.Cause != causeShrank || change.Recipe != ""
		t.add(tuner.PlanChange, "", helped, "it was planned anew (%s): %s, and it holds the demand", change.Cause, price)
	}
}

func durationChange(t RecipeTrend) string {
	spell := func(ms float64) time.Duration {
		length := sparktune.Millis(min(ms, 1e12)).Duration()
		if length < time.Minute {
			return length
		}
		return length.Round(time.Second)
	}
	return fmt.Sprintf("its p95 duration went from %s to %s (%+.1f%%)", spell(t.Reference[P95Duration]), spell(t.Current[P95Duration]), t.Percent(P95Duration))
}
