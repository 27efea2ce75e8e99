package main

import (
	"cmp"
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/output"
)

type refineCommand struct {
	ReferenceTuningDate       string  `required:"" placeholder:"DATE" help:"The date whose outputs are rewritten."`
	MemoryOverheadBoostFactor float64 `default:"1" help:"Accepted from 1 to 5 for the Scala tuner's scripts, and unused."`

	tuneFlags `embed:""`
}

func (*refineCommand) Help() string {
	return `Keeps the date's machines and redoes its heap boosts with the factor given; factors do not compound.
The region, currency, quotas and limits are those of the plan. Give it the machine, price and queue files that tune had.

Example:

    sparktune refine --reference-tuning-date=2026_03_02 --base fleet --memory-heap-boost-factor 2`
}

func (r *refineCommand) Run(c *console, line *kong.Context) error {
	date, err := tuner.ParseDate(r.ReferenceTuningDate)
	if err != nil {
		return err
	}
	if !(r.MemoryOverheadBoostFactor >= 1 && r.MemoryOverheadBoostFactor <= 5) {
		return usagef("--memory-overhead-boost-factor must be from 1 to 5")
	}
	base, dir := input.BaseAt(r.Base), outputsOf(r.Base, date)
	options, err := r.options(c, base)
	if err != nil {
		return err
	}
	earlier, err := output.Read(c.ctx, dir, output.ReadOptions{Catalog: options.Catalog})
	if err != nil {
		return err
	}
	// Only the command's own plans record their terms.
	if earlier.Limits.Quotas.Accounting != "" {
		r.follow(earlier, line)
		if options, err = r.options(c, base); err != nil {
			return err
		}
	}
	// A strategy of the user's own is unknown here; it would be asked only where a boost outgrows the machine.
	if r.use(cmp.Or(earlier.Strategy.Name, "default"), &options) == nil && options.Strategy.Name() != earlier.Strategy.Name {
		r.unused = append(r.unused, sparktune.Problem{Severity: sparktune.Warning, Code: "flag-ignored", Message: fmt.Sprintf(
			"refine keeps the machines of %s; %s plans only clusters that a boost outgrows. Run tune to change strategy", earlier.Strategy.Name, options.Strategy.Name())})
	}
	from := r.dateIn(base, date)
	from.metricsOptional = true
	snapshot, err := r.snapshot(c, from)
	if err != nil {
		return err
	}
	result, err := tuner.Refine(c.ctx, snapshot, earlier, options)
	if err != nil {
		return err
	}
	if err := output.Write(c.ctx, dir, result, output.Options{KeepExtra: true}); err != nil {
		return err
	}
	return c.finishPlan(result, dir, nil)
}
