package tuner

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/optimal"
)

// Options steer [Tune]. The zero value uses the default strategy and the default catalog.
type Options struct {
	Strategy strategy.Strategy
	Catalog  *catalog.Catalog
	Limits   strategy.Limits
	// Demand is the rule for clusters with metrics from CSVs: [strategy.Largest] or [strategy.Distinct].
	// A cluster that is known from event logs alone is sized for the overlaps that they show.
	Demand strategy.DemandRule
	// HeapBoostFactor, from 1 to 5, multiplies a heap that ran out. 0 means 1.5, and 1 turns boosts off.
	HeapBoostFactor float64
	Rules           []diagnostics.Rule // nil means [diagnostics.Rules] with the default thresholds
	Discount        float64            // see [cost.BillOptions]

	// Amend, if set, may change each cluster's workload after diagnostics and before planning. The plan is
	// checked against what it returns. It owns the workload that it is given, and is not called concurrently.
	Amend func(strategy.Workload, []diagnostics.Signal) strategy.Workload

	Now    time.Time // only recorded in the result
	Logger *slog.Logger
}

// Strategies returns the built-in strategies by name.
func Strategies() strategy.Registry { return strategy.Builtin().With(optimal.New(optimal.Options{})) }

// Validate returns the error that [Tune] would give for the options, so that it can be had before a long load.
func (o Options) Validate() error {
	_, err := o.withDefaults()
	return err
}

func (o Options) withDefaults() (Options, error) {
	if o.Strategy == nil {
		o.Strategy = strategy.Default()
	}
	if o.Rules == nil {
		o.Rules = diagnostics.Rules(diagnostics.Thresholds{})
	}
	o.HeapBoostFactor = cmp.Or(o.HeapBoostFactor, 1.5)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	switch {
	case !(o.HeapBoostFactor >= 1 && o.HeapBoostFactor <= 5):
		return o, &sparktune.OptionError{Option: "heap boost factor", Value: fmt.Sprint(o.HeapBoostFactor), Want: "1 to 5"}
	case !(o.Discount >= 0 && o.Discount <= 1):
		return o, &sparktune.OptionError{Option: "discount", Value: fmt.Sprint(o.Discount), Want: "a share from 0 to 1"}
	case !slices.Contains([]strategy.DemandRule{"", strategy.Largest, strategy.Distinct}, o.Demand):
		return o, &sparktune.OptionError{Option: "demand rule", Value: string(o.Demand), Want: "largest or distinct"}
	}
	if o.Catalog == nil {
		var err error
		if o.Catalog, err = catalog.New(catalog.Options{}); err != nil {
			return o, err
		}
	}
	return o, o.Limits.Validate(o.Catalog)
}
