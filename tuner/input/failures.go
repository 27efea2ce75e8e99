package input

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/internal/order"
	"github.com/sparktune/sparktune/internal/rows"
	"github.com/sparktune/sparktune/tuner/csvcodec"
)

// exits reads b14, newest first.
func (l *loader) exits(day folder) (exits []diagnostics.Exit) {
	read(l, l.findExport(rows.ExitsFile, day), func(row *csvcodec.Row, c *rows.Exit) {
		if !row.Complete(&c.Cluster, &c.Code) {
			return
		}
		exit := diagnostics.Exit{Cluster: clusterName(row, &c.Cluster), JobID: row.Name(&c.JobID)}
		exit.Time, _ = row.Time(&c.Time)
		exit.Code, _ = row.Int(&c.Code, math.MinInt32, math.MaxInt32)
		if row.OK() {
			exits = append(exits, exit)
		}
	})
	slices.SortFunc(exits, func(a, b diagnostics.Exit) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Code, b.Code))
	})
	return exits
}

// ooms reads b16, newest first, and returns its name too.
func (l *loader) ooms(day folder) (ooms []diagnostics.OOM, file string) {
	t := l.findExport(rows.OOMsFile, day)
	read(l, t, func(row *csvcodec.Row, c *rows.OOM) {
		if !row.Complete(&c.JobID, &c.Cluster) {
			return
		}
		oom := diagnostics.OOM{
			JobID: row.Name(&c.JobID), Cluster: clusterName(row, &c.Cluster), Recipe: row.Name(&c.Recipe),
			TimeText: row.Text(&c.Time), Message: row.Text(&c.Message),
		}
		oom.Time, _ = row.Time(&c.Time)
		if !row.Default(&c.Heap, "false") {
			oom.Heap, _ = row.Bool(&c.Heap)
		}
		oom.LostTask = strings.HasPrefix(oom.Message, "Lost task")
		if !row.Default(&c.LostTask, `whether the message starts with "Lost task"`) {
			oom.LostTask, _ = row.Bool(&c.LostTask)
		}
		if row.OK() {
			ooms = append(ooms, oom)
		}
	})
	slices.SortFunc(ooms, func(a, b diagnostics.OOM) int {
		return cmp.Or(b.Time.Compare(a.Time), cmp.Compare(a.JobID, b.JobID), cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Recipe, b.Recipe),
			order.Bools(a.Heap, b.Heap), order.Bools(a.LostTask, b.LostTask), cmp.Compare(a.Message, b.Message), cmp.Compare(a.TimeText, b.TimeText))
	})
	return ooms, t.name()
}
