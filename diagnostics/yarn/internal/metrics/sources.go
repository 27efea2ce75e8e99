package metrics

import (
	"slices"

	"github.com/sparktune/sparktune/diagnostics/yarn/internal/reply"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/resource"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/schedule"
)

// FromScheduler returns the metrics in a scheduler reply. Totals size the partitions of an older one.
func FromScheduler(s *reply.Scheduler, totals map[string]resource.Vector, dominant bool) Table {
	t := NewTable()
	for _, q := range s.Tree.Queues {
		status := s.Status[q.Path]
		for label, u := range status.Partitions {
			row := Row{Allocated: &u.Used, Pending: known(u.HasPending, u.Pending), Reserved: known(u.HasReserved, u.Reserved)}
			total, sized := totals[label]
			if s.Tree.Fair {
				row.Available = known(q.Parent == nil, total.Minus(u.Used))
			} else {
				row.Allocated = new(u.Used.Minus(u.Reserved))
				guarantee, calc := schedule.ReportedShare(u, total).Min, resource.Calculator{Dominant: dominant, Total: total}
				if row.Available = known(sized || u.Effective, resource.Vector{}); calc.Compare(u.Used, guarantee) < 0 {
					row.Available = new(guarantee.Minus(u.Used))
				}
			}
			if len(s.Tree.Labels) == 1 { // with labels, what the counts cover depends on the version
				row.Containers = status.Containers
			}
			t.Rows[Key{Label: label, Queue: q.Path}] = row
		}
		for _, user := range status.Users {
			for label, u := range user.Partitions {
				// A user's figure includes reservations, and does not say how much of it they are.
				reserved := status.Partitions[label] != nil && !status.Partitions[label].Reserved.Zero()
				row := Row{Allocated: known(!reserved, u.Used), Reserved: known(!reserved && u.HasReserved, resource.Vector{})}
				if reserved && len(status.Users) == 1 {
					own := t.Rows[Key{Label: label, Queue: q.Path}]
					row.Allocated, row.Reserved = own.Allocated, own.Reserved
				}
				for path := range lineage(q.Path) {
					t.add(Key{label, path, user.Name}, row)
				}
			}
		}
	}
	return t
}

// FromBeans returns the metrics in a JMX dump, and whether it has beans by partition.
// A QueueMetrics bean covers the default partition, so it repeats that partition's bean.
func FromBeans(beans []reply.Bean) (t Table, partitioned bool) {
	t = NewTable()
	fair := false
	for _, b := range beans {
		fair, partitioned = fair || b.Fair, partitioned || b.Partitioned
	}
	exact := map[Key]bool{} // rows from a bean that names both the partition and the queue
	for _, b := range beans {
		if fair && b.Partitioned { // the Fair Scheduler has no partitions, and these beans miss part of its containers
			continue
		}
		key := Key{b.Label, b.Queue, b.User}
		if b.Queue == "" {
			key.Queue = "root"
		} else if !b.Partitioned {
			t.Apps[key] = Apps{b.AppsRunning, b.AppsPending}
		}
		if _, taken := t.Rows[key]; !taken || b.Partitioned && !exact[key] {
			exact[key] = b.Partitioned && b.Queue != ""
			available := known(!fair || key.Queue == "root" && b.User == "", b.Available)
			t.Rows[key] = Row{&b.Allocated, &b.Pending, &b.Reserved, available, &b.Containers}
		}
	}
	return t, partitioned || fair
}

// FromNodes returns the metrics of whole partitions.
func FromNodes(nodes []reply.Node) Table {
	t := NewTable()
	t.add(Key{Queue: "root"}, Row{Allocated: &resource.Vector{}, Available: &resource.Vector{}})
	for _, n := range nodes {
		if n.Counted {
			free := resource.Vector{}
			if n.Running {
				free = n.Total.Minus(n.Used)
			}
			t.add(Key{Label: n.Label, Queue: "root"}, Row{Allocated: &n.Used, Available: &free})
		}
	}
	return t
}

// FromApps returns the metrics of live applications. Path gives the full path of an application's queue.
func FromApps(apps []reply.App, path func(queue string) string) Table {
	t := NewTable()
	for _, app := range apps {
		if app.Phase == reply.Ended {
			continue
		}
		rows := appRows(app)
		for queue := range lineage(path(app.Queue)) {
			for _, user := range slices.Compact([]string{"", app.User}) {
				for label, row := range rows {
					t.add(Key{label, queue, user}, row)
				}
				counts := t.Apps[Key{Queue: queue, User: user}]
				if app.Phase == reply.Running {
					counts.Running++
				} else {
					counts.Pending++
				}
				t.Apps[Key{Queue: queue, User: user}] = counts
			}
		}
	}
	return t
}

// appRows returns an application's figures by partition. An older reply has only its total, which goes to the label it asked for.
func appRows(app reply.App) map[string]Row {
	if app.Partitions == nil {
		return map[string]Row{app.Label: {Allocated: &app.Allocated, Reserved: app.Reserved}}
	}
	pending := map[string]resource.Vector{}
	for _, ask := range app.Asks {
		pending[ask.Label] = pending[ask.Label].Plus(ask.Size.Times(ask.Count))
	}
	rows := map[string]Row{}
	for label := range pending {
		rows[label] = Row{Allocated: &resource.Vector{}, Reserved: &resource.Vector{}, Pending: new(pending[label])}
	}
	for label, u := range app.Partitions { // unlike a queue's, an application's use leaves out its reservations
		rows[label] = Row{Allocated: &u.Used, Reserved: &u.Reserved, Pending: new(u.Pending.AtLeast(pending[label]))}
	}
	return rows
}
