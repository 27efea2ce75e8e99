package main

import (
	"cmp"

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
Give it the prices, quotas and limits that tune had.

Example:

    sparktune refine --reference-tuning-date=2026_03_02 --base fleet --memory-heap-boost-factor 2`
}

func (r *refineCommand) Run(c *console) error {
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
	// A strategy of the user's own is unknown here; it would be asked only where a boost outgrows the machine.
	if same, err := r.strategy(cmp.Or(earlier.Strategy.Name, "default")); err == nil {
		options.Strategy = same
	}
	snapshot, err := r.snapshot(c, source{base: base, inBase: true, date: date, metricsOptional: true})
	if err != nil {
		return err
	}
	result, err := tuner.Refine(c.ctx, snapshot, earlier, options)
	if err != nil {
		return err
	}
	if err := output.Write(c.ctx, dir, result, output.Options{}); err != nil {
		return err
	}
	return c.finishPlan(result, dir, nil)
}
