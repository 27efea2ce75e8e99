// Package metrics builds one table of queue metrics from whichever replies there are.
//
// The replies describe the same containers, so they are never added to each other: the best source gives
// the rows, and the others fill only what it leaves unknown.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
)

// A Key names a queue on a partition, or one user's part of it. The queue "root" is the whole partition.
type Key struct{ Label, Queue, User string }

// A Row holds figures, each nil when it is not known. Allocated does not include Reserved.
type Row struct {
	Allocated, Pending, Reserved, Available *resource.Vector
	Containers                              *reply.Containers
}

// Apps are counts of applications, which YARN keeps over all partitions together.
type Apps struct{ Running, Pending int }

// A Table is the metrics that one or more sources give.
type Table struct {
	Rows map[Key]Row
	Apps map[Key]Apps // by keys without a label
}

// NewTable returns an empty table.
func NewTable() Table { return Table{Rows: map[Key]Row{}, Apps: map[Key]Apps{}} }

// Fill takes from other what t does not know. Queues are added only if t has none below root, and users likewise,
// since two sources may not name them alike.
func (t Table) Fill(other Table) {
	var hasQueues, hasUsers bool
	for key := range t.Rows {
		hasQueues, hasUsers = hasQueues || key.Queue != "root", hasUsers || key.User != ""
	}
	for key, theirs := range other.Rows {
		ours, known := t.Rows[key]
		_, queueKnown := t.Rows[Key{Label: key.Label, Queue: key.Queue}]
		if known || !hasQueues || key.User != "" && !hasUsers && queueKnown {
			t.Rows[key] = Row{
				cmp.Or(ours.Allocated, theirs.Allocated), cmp.Or(ours.Pending, theirs.Pending), cmp.Or(ours.Reserved, theirs.Reserved),
				cmp.Or(ours.Available, theirs.Available), cmp.Or(ours.Containers, theirs.Containers),
			}
		}
	}
	for key, apps := range other.Apps {
		if _, known := t.Apps[key]; !known {
			t.Apps[key] = apps
		}
	}
}

// Plus adds two rows. A sum with an unknown part is unknown.
func (r Row) Plus(other Row) Row {
	add := func(a, b *resource.Vector) *resource.Vector {
		if a == nil || b == nil {
			return nil
		}
		return new(a.Plus(*b))
	}
	sum := Row{Allocated: add(r.Allocated, other.Allocated), Pending: add(r.Pending, other.Pending), Reserved: add(r.Reserved, other.Reserved), Available: add(r.Available, other.Available)}
	if a, b := r.Containers, other.Containers; a != nil && b != nil {
		sum.Containers = new(a.Plus(*b))
	}
	return sum
}

func (t Table) add(key Key, row Row) {
	if earlier, found := t.Rows[key]; found {
		row = earlier.Plus(row)
	}
	t.Rows[key] = row
}

// Keys returns the rows' keys by partition, then with parents before their children, then by user.
func (t Table) Keys() []Key {
	return slices.SortedFunc(maps.Keys(t.Rows), func(a, b Key) int {
		return cmp.Or(strings.Compare(a.Label, b.Label), comparePaths(a.Queue, b.Queue), strings.Compare(a.User, b.User))
	})
}

// comparePaths puts root.a.x before root.a-b, which plain order would not.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '.':
			return -1
		case b[i] == '.':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// AcrossPartitions returns the sums over all partitions, under keys without a label.
func (t Table) AcrossPartitions() Table {
	sums := Table{Rows: map[Key]Row{}, Apps: t.Apps}
	for key, row := range t.Rows {
		key.Label = ""
		sums.add(key, row)
	}
	return sums
}

// lineage yields a path and each of its ancestors.
func lineage(path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for end := len(path); end > 0 && yield(path[:end]); {
			end = strings.LastIndex(path[:end], ".")
		}
	}
}

func known(ok bool, v resource.Vector) *resource.Vector {
	if !ok {
		return nil
	}
	return &v
}
