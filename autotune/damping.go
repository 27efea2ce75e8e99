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
	risePastPlan  = 6   // over the one reading that the settings were made for
	risePastUsual = 5   // over the mean of several dates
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

// jumped reports whether value is too far above the level to be noise.
func (d damper) jumped(value float64, l tuner.Level) bool {
	return d.above(value, l.Mean, slowdown*math.Sqrt(1+1/float64(max(l.Dates, 1))))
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
	return t.Trend == Degraded && t.Confidence >= leastConfidence && t.Percent(P95Duration) > 10 && t.Reference[P95Duration] > 0 &&
		d.jumped(t.Current[P95Duration], usualDuration(h, t.Reference[P95Duration]))
}

// moreCapped reports whether more of a recipe's runs reach their cap than noise explains.
func (d damper) moreCapped(t RecipeTrend) bool {
	return t.Trend == Degraded && t.Confidence >= leastConfidence && t.Current[CapFraction]-t.Reference[CapFraction] >= leastCapRise &&
		d.above(t.Current[CapFraction], t.Reference[CapFraction], risePastPlan)
}
