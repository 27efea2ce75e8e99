package autotune

import (
	"cmp"
	"math"

	"github.com/sparktune/sparktune/tuner"
)

// A damper tells a change from noise. Its margins are in standard deviations of one reading. They are wide
// because a cluster has many recipes, each with several metrics, and a false alarm on any of them changes it.
type damper struct{ noise float64 }

const (
	risePastOne   = 6   // over a single reading, such as the one that the settings were made for
	risePastUsual = 5   // over the mean of several dates
	seconded      = 2   // of a mean that rises with its p95
	unseconded    = 7   // of a p95 that rises without it
	lastingRise   = 3   // over the planned reading, on several dates in a row
	lastingFall   = 5   // under it, likewise
	slowdown      = 3.5 // in deviations of the difference from the usual duration

	levelDates      = 8   // a level forgets older dates at this pace
	leastConfidence = 0.3 // three runs on each date
	leastCapRise    = 0.05
)

func (d damper) above(value, base, margin float64) bool { return value > base*(1+margin*d.noise) }

func (d damper) farBelow(value, base float64) bool {
	return base > 0 && value <= base*(1-lastingFall*d.noise)
}

// follow adds a reading to the level, which starts again after a jump either way.
func (d damper) follow(l tuner.Level, value float64) tuner.Level {
	if l.Dates < 1 || d.above(value, l.Mean, risePastUsual) || d.farBelow(value, l.Mean) {
		return tuner.Level{Mean: value, Dates: 1}
	}
	dates := min(l.Dates+1, levelDates)
	return tuner.Level{Mean: math.Round((l.Mean+(value-l.Mean)/float64(dates))*1000) / 1000, Dates: dates}
}

// usualDuration is the level of a recipe's p95 duration. A result that never evolved has only its own reading.
func usualDuration(h tuner.RecipeHistory, own float64) tuner.Level {
	return cmp.Or(h.UsualDuration, tuner.Level{Mean: own, Dates: 1})
}

// slower reports whether a recipe's runs take longer than noise explains.
func (d damper) slower(t RecipeTrend, h tuner.RecipeHistory) bool {
	if t.Confidence < leastConfidence || t.Percent(P95Duration) <= 10 || t.Reference[P95Duration] == 0 {
		return false
	}
	p95, usual := t.Current[P95Duration], usualDuration(h, t.Reference[P95Duration])
	return d.above(p95, usual.Mean, slowdown*math.Sqrt(1+1/float64(max(usual.Dates, 1)))) &&
		(d.above(t.Current[AvgDuration], t.Reference[AvgDuration], seconded) || d.above(p95, usual.Mean, unseconded))
}

// busier reports whether a recipe's p95 of cores has risen more than noise explains. One date is a poor
// measure of what is usual, so the mean executors must then bear a modest rise out.
func (d damper) busier(t RecipeTrend, cores float64, usual tuner.Level) bool {
	if usual.Dates > 1 {
		return d.above(cores, usual.Mean, risePastUsual)
	}
	return d.above(cores, usual.Mean, unseconded) ||
		d.above(cores, usual.Mean, risePastOne) && d.above(t.Current[AvgExecutors], t.Reference[AvgExecutors], seconded)
}

// moreCapped reports whether more of a recipe's runs reach their cap than noise explains.
func (d damper) moreCapped(t RecipeTrend) bool {
	return t.Trend == Degraded && t.Confidence >= leastConfidence && t.Current[CapFraction]-t.Reference[CapFraction] >= leastCapRise &&
		d.above(t.Current[CapFraction], t.Reference[CapFraction], risePastOne)
}
