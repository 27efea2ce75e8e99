package autotune

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

// Input is the two dates that [Evolve] works from. It alters none of it.
type Input struct {
	// Reference is the earlier date's result. If it is nil, that date is planned first.
	Reference *tuner.Result
	// ReferenceSnapshot is the earlier date's telemetry. It is read only where [NeedsSnapshot] says so.
	ReferenceSnapshot *tuner.Snapshot
	Current           *tuner.Snapshot

	_ [0]func()
}

// NeedsSnapshot reports whether a reference lacks its metrics, because it is nil or was read from the Scala tuner's files.
func NeedsSnapshot(reference *tuner.Result) bool {
	return reference == nil || len(reference.Clusters)+len(reference.Unplanned) == 0 || !hasMetrics(reference)
}

// An Evolution is one step from a date to a later one.
type Evolution struct {
	Result *tuner.Result
	// Reference is the result that it evolved from: the one given, joined with its metrics if it had none, or one just planned.
	Reference *tuner.Result
	// PlannedReference says that no reference was given, so a caller who stores results should store that one too.
	PlannedReference bool
	Analysis         *Analysis
	Options          Options // with the defaults filled in

	_ [0]func()
}

// Evolve plans the current date from the reference. Every plan passes the tuner's check against the current
// demand, kept ones included. Dates out of order give a [*sparktune.OptionError], as bad options do; a
// date without telemetry, or a reference that contradicts itself, gives a [*sparktune.InputError].
func Evolve(ctx context.Context, in Input, o Options) (*Evolution, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	if o.Tuner.Strategy == nil {
		o.Tuner.Strategy = strategy.Default()
	}
	if o.Tuner.Catalog == nil {
		if o.Tuner.Catalog, err = catalog.New(catalog.Options{}); err != nil {
			return nil, err
		}
	}
	if err := in.validate(); err != nil {
		return nil, err
	}
	ref, err := resolveReference(ctx, in, o)
	if err != nil {
		return nil, err
	}
	result, err := newStep(ref, in.Current, o).run(ctx)
	if err != nil {
		return nil, err
	}
	if !NeedsSnapshot(in.Reference) {
		result.Problems = append(result.Problems, changedTerms(in.Reference, result)...).Sorted()
	}
	analysis, err := Analyze(ctx, ref.Result, result, o)
	if err != nil {
		return nil, err
	}
	result.History.Verdicts = analysis.Verdicts
	return &Evolution{Result: result, Reference: ref.Result, PlannedReference: in.Reference == nil, Analysis: analysis, Options: o}, nil
}

func (in Input) validate() error {
	var earlier tuner.Date
	switch {
	case in.Current == nil:
		return inputError("no-metrics", "there is no snapshot of the current date")
	case in.ReferenceSnapshot != nil && NeedsSnapshot(in.Reference):
		earlier = in.ReferenceSnapshot.Date
	case NeedsSnapshot(in.Reference):
		return inputError("no-metrics", "the reference holds no metrics, so the reference date's telemetry is needed too")
	default:
		earlier = in.Reference.Date
	}
	for _, date := range []tuner.Date{earlier, in.Current.Date} {
		if date.Time().IsZero() {
			return &sparktune.OptionError{Option: "date", Value: string(date), Want: "a calendar date such as 2026_03_14"}
		}
	}
	if in.Current.Date <= earlier {
		return &sparktune.OptionError{Option: "current date", Value: string(in.Current.Date), Want: "one after the reference date " + string(earlier)}
	}
	return nil
}

// Chain evolves a fleet over snapshots, oldest first, and holds only two dates at a time. The first snapshot is the
// reference date's, and start is its result, or nil to plan it. An error ends the sequence.
func Chain(ctx context.Context, start *tuner.Result, snapshots iter.Seq2[*tuner.Snapshot, error], o Options) iter.Seq2[*Evolution, error] {
	return func(yield func(*Evolution, error) bool) {
		in, dates := Input{Reference: start}, 0
		o := o
		for snapshot, err := range snapshots {
			if err != nil {
				yield(nil, err)
				return
			}
			if dates++; dates == 1 {
				in.ReferenceSnapshot = snapshot
				continue
			}
			in.Current = snapshot
			e, err := Evolve(ctx, in, o)
			if !yield(e, err) || err != nil {
				return
			}
			in, o.Replan = Input{Reference: e.Result}, false
		}
		if dates < 2 {
			yield(nil, inputError("too-few-dates", "a chain needs two dates or more, and there are %d", dates))
		}
	}
}

// A step is one run of the tuner, steered by the reference. It takes part three times: it amends each
// workload with what must hold, it is the strategy, and it then adds the history to the result.
type step struct {
	Options
	damper
	reference reference
	current   *tuner.Snapshot
	fleet     strategy.Fleet // without workloads, for trying a plan

	priors   map[string]*tuner.Cluster
	listed   map[string]map[string]bool // the recipes that the current CSVs have, by cluster
	clusters map[string]*cluster

	today          map[string]tuner.Setup
	mastersCounted map[string]bool                 // the clusters whose number of masters the date gives
	sized          map[[2]string]bool              // the clusters and recipes whose executor the date's settings give
	unanswered     map[string][]diagnostics.Signal // of the clusters that the reference could not plan

	ended    []tuner.Ending
	problems sparktune.Problems
}

func newStep(ref reference, current *tuner.Snapshot, o Options) *step {
	s := &step{
		Options: o, damper: damper{o.Noise}, reference: ref, current: current, fleet: strategy.NewFleet(o.Tuner.Catalog, o.Tuner.Limits, nil),
		priors: clustersByName(ref.Result), listed: map[string]map[string]bool{}, clusters: map[string]*cluster{}, problems: ref.problems,
		today: current.Today(o.Tuner.Catalog), mastersCounted: map[string]bool{}, sized: map[[2]string]bool{}, unanswered: map[string][]diagnostics.Signal{},
	}
	for _, setup := range current.Setups {
		s.mastersCounted[setup.Cluster] = s.mastersCounted[setup.Cluster] || setup.Master.Count > 0
	}
	for _, settings := range current.Settings {
		s.sized[[2]string{settings.Cluster, settings.Recipe}] = settings.Executor.Cores > 0
	}
	for _, u := range ref.Unplanned {
		s.unanswered[u.Name] = u.Signals
	}
	for i := range ref.History.Suspended {
		s.priors[ref.History.Suspended[i].Name] = &ref.History.Suspended[i]
	}
	for _, m := range current.Metrics {
		if s.listed[m.Cluster] == nil {
			s.listed[m.Cluster] = map[string]bool{}
		}
		s.listed[m.Cluster][m.Recipe] = true
	}
	return s
}

func (s *step) run(ctx context.Context) (*tuner.Result, error) {
	if len(s.current.Metrics) == 0 && !slices.ContainsFunc(s.current.Runs, func(r diagnostics.Run) bool { return !r.Local && r.PeakExecutors > 0 }) {
		return nil, inputError("no-metrics", "%s has no metrics and no logged run on a cluster, so there is nothing to compare", s.current.Date)
	}
	if was, is, changed := s.strategies(); changed {
		s.note(sparktune.Warning, "strategy-changed", "", "", "the reference was planned by %s, and this date by %s, so every cluster is planned anew", was, is)
	}
	o := s.Tuner
	o.Strategy = evolver{Strategy: s.Tuner.Strategy, step: s}
	o.Amend = func(w strategy.Workload, signals []diagnostics.Signal) strategy.Workload {
		if s.Tuner.Amend != nil {
			w = s.Tuner.Amend(w, signals)
		}
		return s.amend(ctx, w, signals)
	}
	result, err := tuner.Tune(ctx, s.withPlaceholders(), o)
	if err != nil {
		return nil, err
	}
	s.annotate(result)
	return result, nil
}

// strategies names the reference's strategy and this date's. A name that only spells out the strategy's own topology is no change.
func (s *step) strategies() (was, is string, changed bool) {
	then, now := s.reference.Strategy, strategy.Describe(s.Tuner.Strategy)
	spelled := func(d strategy.Description) string {
		return strings.TrimSuffix(d.Name, "+"+d.Topology) + "+" + d.Topology
	}
	return then.Name, now.Name, then.Name != "" && then.Name != now.Name && spelled(then) != spelled(now)
}

// withPlaceholders adds an empty row for each recipe to preserve. The tuner then plans its cluster and finds its
// errors, since a job that only fails has no metrics. Event logs fill the row if they have the recipe, and amend does otherwise.
func (s *step) withPlaceholders() *tuner.Snapshot {
	snapshot := *s.current
	snapshot.Metrics = slices.Clip(snapshot.Metrics)
	for _, name := range slices.Sorted(maps.Keys(s.priors)) {
		for i := range s.priors[name].Recipes {
			if r := &s.priors[name].Recipes[i]; !s.listed[name][r.Name] && s.expiry(r) == "" {
				snapshot.Metrics = append(snapshot.Metrics, tuner.RecipeMetrics{Cluster: name, Recipe: r.Name})
			}
		}
	}
	return &snapshot
}

func (s *step) lastSeen(r *tuner.Recipe) tuner.Date {
	return cmp.Or(r.History.LastSeen, s.reference.Date)
}

// expiry says why a recipe without metrics would not be preserved, or is empty.
func (s *step) expiry(r *tuner.Recipe) string {
	seen := s.lastSeen(r)
	switch {
	case s.DropAbsent:
		return fmt.Sprintf("it was last seen on %s, and absent recipes are not kept", seen)
	case seen.Time().AddDate(0, 0, s.PreserveDays).Before(s.current.Date.Time()):
		return fmt.Sprintf("it was last seen on %s, more than %d days ago", seen, s.PreserveDays)
	}
	return ""
}

func (s *step) note(severity sparktune.Severity, code sparktune.Code, cluster, recipe, format string, args ...any) {
	s.problems = append(s.problems, sparktune.Problem{Severity: severity, Code: code, Cluster: cluster, Recipe: recipe, Message: fmt.Sprintf(format, args...)})
}
