package eventlog

import (
	"slices"
	"sort"

	"github.com/sparktune/sparktune"
)

// maxSpans bounds the memory of a union. Past it, old spans are joined and only the total of their gaps is kept.
const maxSpans = 1024

// spans is a union of intervals, in order.
type spans []span

type span struct{ from, to, gaps int64 }

// gapsWithin takes the span's gaps to be spread evenly.
func (s span) gapsWithin(from, to int64) int64 {
	if s.gaps == 0 {
		return 0
	}
	return int64(float64(s.gaps) * (float64(max(min(s.to, to)-max(s.from, from), 0)) / float64(s.to-s.from)))
}

// add ignores an interval that has no start or runs backward.
func (u *spans) add(from, to int64) {
	if from == 0 || to < from {
		return
	}
	all := *u
	first := sort.Search(len(all), func(i int) bool { return all[i].to >= from })
	joined, last := span{from: from, to: to}, first
	for ; last < len(all) && all[last].from <= to; last++ {
		s := all[last]
		joined = span{min(joined.from, s.from), max(joined.to, s.to), joined.gaps + s.gaps - s.gapsWithin(from, to)}
	}
	all = slices.Replace(all, first, last, joined)
	if len(all) > maxSpans {
		old := all[0]
		for _, s := range all[1 : maxSpans/2] {
			old = span{old.from, s.to, old.gaps + s.from - old.to + s.gaps}
		}
		all = slices.Replace(all, 0, maxSpans/2, old)
	}
	*u = all
}

// within returns how much of an interval the union covers.
func (u spans) within(from, to int64) sparktune.Millis {
	var total int64
	for _, s := range u {
		total += max(min(s.to, to)-max(s.from, from), 0) - s.gapsWithin(from, to)
	}
	return sparktune.Millis(total)
}
