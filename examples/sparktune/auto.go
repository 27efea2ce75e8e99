package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/autotune/report"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/output"
)

type autoCommand struct {
	ReferenceDate string `placeholder:"DATE" help:"The earlier date. Its output is the state; without one it is planned first, from the newest earlier plan."`
	CurrentDate   string `placeholder:"DATE" help:"The date to plan."`
	Chain         bool   `help:"Plan every date under --base, each from the one before. The two dates, if given, are the first and the last."`
	Out           string `placeholder:"DIR" help:"The folder that holds a folder for each date. Default: BASE/outputs."`

	Noise                float64 `group:"Evolution" default:"0.05" help:"How much a steady metric varies, as a standard deviation up to 0.15. Changes that it explains alter no setting."`
	QuietDates           int     `group:"Evolution" default:"4" help:"Shrink a cluster, or step a boost down, after this many quiet dates in a row."`
	KeepHistoricalTuning bool    `group:"Evolution" default:"true" help:"Preserve the settings of recipes that did not run; =false drops them."`
	PreserveDays         int     `group:"Evolution" default:"63" help:"Preserve the settings of a recipe that did not run for this many days."`
	Replan               bool    `group:"Evolution" help:"Plan every cluster anew, as after a change of prices. Boosts and promotions hold."`

	B16ReboostingFactor  *float64 `group:"Evolution" name:"b16-reboosting-factor" placeholder:"1.5" help:"The Scala tuner's name for --memory-heap-boost-factor."`
	B17ReboostingFactor  float64  `group:"Evolution" name:"b17-reboosting-factor" default:"1" help:"Accepted from 1 to 5 for the Scala tuner's scripts, and unused."`
	DivergenceZThreshold float64  `group:"Evolution" name:"divergence-z-threshold" default:"2" help:"The least absolute z of an outlier."`
	ExecutorScaleFactor  float64  `group:"Evolution" default:"1.5" help:"Multiply the most executors of an outlier that got slower by this, from 1 to 5; 1 turns that off."`
	ScaleZThreshold      float64  `group:"Evolution" name:"scale-z-threshold" default:"3" help:"Scale only an outlier whose duration has at least this z in the fleet."`
	ScaleCapTouchRatio   float64  `group:"Evolution" default:"0.5" help:"Scale only an outlier whose p95 reaches this share of its most executors."`

	tuneFlags `embed:""`
}

func (*autoCommand) Help() string {
	return `Keeps each cluster that still suits its demand, and carries boosts and absent recipes along. The reference may be
the Scala tuner's output. Its strategy, region, currency, discount, limits and quotas hold where no flag is given.
In --event-logs and --clusters, {date} stands for each date; logs without it belong to the current date.

Examples:

    sparktune auto --reference-date=2026_03_02 --current-date=2026_03_09 --base examples/sample --out out/dates
    sparktune auto --chain --base fleet --strategy optimal --event-logs 'logs/{date}'`
}

const datePlaceholder = "{date}"

func (a *autoCommand) Run(c *console, line *kong.Context) error {
	base := input.BaseAt(a.Base)
	a.Out = cmp.Or(a.Out, filepath.Join(a.Base, "outputs"))
	options, err := a.evolution(c, base)
	if err != nil {
		return err
	}
	dates, err := a.dates(base)
	if err != nil {
		return err
	}
	var earlier sparktune.Problems // of the dates before the last
	start, err := a.stored(c, dates[0], options)
	if start == nil && err == nil {
		if date := a.newestPlanBefore(dates[0]); date != "" {
			earlier = append(earlier, sparktune.Problem{Severity: sparktune.Info, Code: "reference-planned",
				Message: fmt.Sprintf("the reference date %s had no result, so it was planned first, from the plan of %s", dates[0], date)})
			dates = slices.Insert(dates, 0, date)
			start, err = a.stored(c, date, options)
		}
	}
	if start != nil {
		options.Tuner, err = a.following(c, base, start, options.Tuner, line)
	}
	if err != nil {
		return err
	}
	load := func(date tuner.Date) (*tuner.Snapshot, error) {
		if date == dates[0] && !autotune.NeedsSnapshot(start) {
			return nil, nil
		}
		return a.load(c, base, date, date == dates[len(dates)-1])
	}
	// A bad date late in a chain must stop it before anything is written. Holding every date would take too much memory.
	for _, date := range dates[min(2, len(dates)):] {
		if _, err := load(date); err != nil {
			return err
		}
	}
	snapshots := func(yield func(*tuner.Snapshot, error) bool) {
		for _, date := range dates {
			if !yield(load(date)) {
				return
			}
		}
	}
	var last *autotune.Evolution
	var lines []string
	for e, err := range autotune.Chain(c.ctx, start, snapshots, options) {
		if err == nil {
			err = a.write(c, e)
		}
		if last != nil {
			earlier = append(earlier, worstOf(last.Result)...)
		}
		if err != nil {
			c.report(earlier)
			return err
		}
		last, lines = e, append(lines, describeEvolution(e))
	}
	if err := a.writeIndex(c); err != nil {
		return err
	}
	dir := filepath.Join(a.Out, string(last.Result.Date))
	printed := *last.Result
	printed.Problems = append(earlier, printed.Problems...).Sorted()
	return c.finishPlan(&printed, dir, func(w io.Writer) {
		fmt.Fprintf(w, "\n%s\nWhat changed, and why, is in %s.\n", strings.Join(lines, "\n"), printable(filepath.Join(dir, "_changes.md")))
	})
}

func (a *autoCommand) evolution(c *console, base input.Base) (autotune.Options, error) {
	a.MemoryHeapBoostFactor = *cmp.Or(a.B16ReboostingFactor, &a.MemoryHeapBoostFactor)
	o := autotune.Options{
		Noise: a.Noise, QuietDates: a.QuietDates, PreserveDays: a.PreserveDays, DropAbsent: !a.KeepHistoricalTuning, Replan: a.Replan,
		DivergenceZ: &a.DivergenceZThreshold, ScaleFactor: a.ExecutorScaleFactor, ScaleZ: &a.ScaleZThreshold, CapTouch: a.ScaleCapTouchRatio,
	}
	switch {
	case slices.Contains([]float64{a.Noise, float64(a.QuietDates), float64(a.PreserveDays), a.ScaleCapTouchRatio}, 0):
		return o, usagef("--noise, --quiet-dates, --preserve-days and --scale-cap-touch-ratio must be above 0")
	case slices.ContainsFunc([]float64{a.MemoryHeapBoostFactor, a.B17ReboostingFactor, a.ExecutorScaleFactor}, func(f float64) bool { return !(f >= 1 && f <= 5) }):
		return o, usagef("--b16-reboosting-factor, --b17-reboosting-factor and --executor-scale-factor must be from 1 to 5")
	}
	if err := o.Validate(); err != nil {
		return o, err
	}
	planning, err := a.options(c, base)
	o.Tuner = planning
	return o, err
}

// dates returns two or more, oldest first.
func (a *autoCommand) dates(base input.Base) ([]tuner.Date, error) {
	var bounds [2]tuner.Date
	for i, text := range []string{a.ReferenceDate, a.CurrentDate} {
		var err error
		if text == "" && !a.Chain {
			return nil, usagef("want --reference-date and --current-date, or --chain")
		} else if bounds[i], err = tuner.ParseDate(text); text != "" && err != nil {
			return nil, err
		}
	}
	first, last := bounds[0], bounds[1]
	if last != "" && last <= first {
		return nil, usagef("the current date %s is not after the reference date %s", last, first)
	}
	if !a.Chain {
		return bounds[:], nil
	}
	if slices.ContainsFunc(a.EventLogs, func(path string) bool { return !strings.Contains(path, datePlaceholder) }) {
		return nil, usagef("with --chain, each --event-logs path needs %s, to say which logs belong to which date", datePlaceholder)
	}
	dates, err := base.Dates()
	if err != nil {
		return nil, err
	}
	dates = slices.DeleteFunc(append(dates, first, last), func(d tuner.Date) bool { return d == "" || d < first || last != "" && d > last })
	slices.Sort(dates)
	if dates = slices.Compact(dates); len(dates) < 2 {
		return nil, fmt.Errorf("a chain needs two dates or more, and %s has %d", filepath.Join(a.Base, "inputs"), len(dates))
	}
	return dates, nil
}

// stored returns the date's result, or nil if it has none.
func (a *autoCommand) stored(c *console, date tuner.Date, o autotune.Options) (*tuner.Result, error) {
	dir := filepath.Join(a.Out, string(date))
	result, err := output.Read(c.ctx, dir, output.ReadOptions{Catalog: o.Tuner.Catalog})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case result.Date != date && !autotune.NeedsSnapshot(result):
		return nil, fmt.Errorf("%s holds the plan of %s: tune %s again, or name the date that it holds", dir, result.Date, date)
	}
	return result, nil
}

// newestPlanBefore returns the latest earlier date whose folder has a _plan.json, or nothing.
func (a *autoCommand) newestPlanBefore(date tuner.Date) tuner.Date {
	plans, _ := fs.Glob(os.DirFS(a.Out), "*/_plan.json") // only a bad pattern is an error
	for _, plan := range slices.Backward(plans) {
		folder := filepath.Dir(plan)
		if found, err := tuner.ParseDate(folder); err == nil && string(found) == folder && found < date {
			return found
		}
	}
	return ""
}

// following gives the options the reference's strategy, terms and limits, where no flag says otherwise.
func (a *autoCommand) following(c *console, base input.Base, reference *tuner.Result, o tuner.Options, line *kong.Context) (tuner.Options, error) {
	// Only the command's own plans record their terms.
	if reference.Limits.Quotas.Accounting != "" {
		a.follow(reference, line)
		var err error
		if o, err = a.options(c, base); err != nil {
			return o, err
		}
	}
	if a.Strategy == "" && reference.Strategy.Bias != "" && a.use(reference.Strategy.Name, &o) != nil {
		return o, usagef("the reference was planned by %q, which this command does not have: name one with --strategy", reference.Strategy.Name)
	}
	return o, nil
}

func (a *autoCommand) load(c *console, base input.Base, date tuner.Date, current bool) (*tuner.Snapshot, error) {
	flags := a.tuneFlags
	flags.Clusters, flags.EventLogs = strings.ReplaceAll(a.Clusters, datePlaceholder, string(date)), nil
	for _, path := range a.EventLogs {
		if current || strings.Contains(path, datePlaceholder) {
			flags.EventLogs = append(flags.EventLogs, strings.ReplaceAll(path, datePlaceholder, string(date)))
		}
	}
	return flags.snapshot(c, flags.dateIn(base, date))
}

func (a *autoCommand) write(c *console, e *autotune.Evolution) error {
	files, err := report.Files(c.ctx, e)
	if err == nil && e.PlannedReference {
		err = output.Write(c.ctx, filepath.Join(a.Out, string(e.Reference.Date)), e.Reference, output.Options{})
	}
	if err != nil {
		return err
	}
	return output.Write(c.ctx, filepath.Join(a.Out, string(e.Result.Date)), e.Result, output.Options{Extra: files})
}

func (a *autoCommand) writeIndex(c *console) error {
	index, problems, err := report.Index(c.ctx, os.DirFS(a.Out), c.now)
	if err != nil {
		return err
	}
	c.report(problems)
	return output.WriteFiles(c.ctx, a.Out, []sparktune.File{index}, output.FilesOptions{})
}

// worstOf returns what must not go unsaid of a date in the middle of a chain. Its _plan.json has the rest.
func worstOf(r *tuner.Result) (worst sparktune.Problems) {
	for _, p := range r.Problems {
		if p.Severity == sparktune.Error || slices.Contains([]sparktune.Code{"reference-invalid", "strategy-changed", "terms-changed"}, p.Code) {
			p.Message = fmt.Sprintf("on %s, %s", r.Date, p.Message)
			worst = append(worst, p)
		}
	}
	return worst
}

func describeEvolution(e *autotune.Evolution) string {
	actions, helped, rises := map[tuner.Action]int{}, 0, 0
	for i := range e.Result.Clusters {
		actions[e.Result.Clusters[i].History.Action]++
	}
	for _, b := range e.Analysis.Boosts {
		if b.State == tuner.NewBoost || b.State == tuner.Reboost {
			rises++
		}
	}
	for _, v := range e.Analysis.Verdicts {
		if v.Helped {
			helped++
		}
	}
	return fmt.Sprintf("%s from %s: %d kept, %d planned anew, %d new, %d preserved; %d of %s rose; %d of %s helped.",
		e.Result.Date, e.Reference.Date, actions[tuner.Keep], actions[tuner.Replan], actions[tuner.Fresh], actions[tuner.Preserve],
		rises, count(len(e.Analysis.Boosts), "boost"), helped, count(len(e.Analysis.Verdicts), "earlier change"))
}
