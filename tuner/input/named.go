package input

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/tuner/eventlog"
)

// runs reads the event logs. One that cannot be read is a warning, but finding no run at all is an error.
func (l *loader) runs() ([]diagnostics.Run, error) {
	if len(l.EventLogs) == 0 {
		return nil, nil
	}
	o := l.EventLogOptions
	if o.Logger == nil {
		o.Logger = l.Logger
	}
	runs, problems, err := eventlog.ReadSources(l.ctx, l.EventLogs, o)
	if err == nil && len(runs) == 0 {
		names := make([]string, len(l.EventLogs))
		for i, source := range l.EventLogs {
			names[i] = source.String()
		}
		err = &sparktune.InputError{Problems: append(problems, sparktune.Problem{
			Severity: sparktune.Error, Code: codeNoEventLogs, Message: "no application was read from " + strings.Join(names, ", "),
		}).Sorted()}
	}
	l.add(problems...)
	return runs, err
}

// queues reads each cluster's YARN files.
func (l *loader) queues() map[string]*yarn.Cluster {
	if len(l.Queues) == 0 {
		return nil
	}
	clusters := map[string]*yarn.Cluster{}
	for _, name := range slices.Sorted(maps.Keys(l.Queues)) {
		cluster, err := yarn.Load(l.ctx, l.Queues[name], yarn.Options{Logger: l.Logger})
		if bad, ok := errors.AsType[*sparktune.InputError](err); ok {
			l.add(bad.Problems...)
		} else if err != nil {
			l.failf(codeUnreadable, "", "%s", err)
		} else {
			clusters[name] = cluster
			l.add(cluster.Problems()...)
		}
	}
	return clusters
}
