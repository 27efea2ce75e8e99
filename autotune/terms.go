package autotune

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner"
)

// changedTerms warns of each price term and limit that differs between two results.
func changedTerms(before, after *tuner.Result) (problems sparktune.Problems) {
	for _, change := range appendChanges(nil, "", termsOf(before), termsOf(after)) {
		problems = append(problems, sparktune.Problem{Severity: sparktune.Warning, Code: "terms-changed",
			Message: fmt.Sprintf("%s: %s on %s, and %s now", change.Setting, change.Before, before.Date, change.After)})
	}
	return problems
}

// termsOf leaves out the date of the list prices, since newer ones are no other terms.
func termsOf(r *tuner.Result) []setting {
	unless := func(unset bool, value any) string {
		if unset {
			return "not set"
		}
		return fmt.Sprint(value)
	}
	l := r.Limits
	var quotas []string
	for _, pool := range slices.Sorted(maps.Keys(l.Quotas.Limits)) {
		quotas = append(quotas, fmt.Sprint(pool, "=", l.Quotas.Limits[pool]))
	}
	return []setting{
		{name: "region", value: r.Region},
		{name: "currency", value: string(r.Currency)},
		{name: "EUR per USD", value: r.EURPerUSD.Fixed(4)},
		{name: "your own rates", value: unless(!r.OwnRates, "set")},
		{name: "your own machine table", value: unless(!r.OwnMachines, "set")},
		{name: "discount", value: unless(r.Discount == 0, r.Discount)},
		{name: "families", value: unless(len(l.Families) == 0, slices.Sorted(slices.Values(l.Families)))},
		{name: "most workers", value: unless(l.MaxWorkers == 0, l.MaxWorkers)},
		{name: "disk type", value: cmp.Or(string(l.Disk.Type), "not set")},
		{name: "disk size in GB", value: unless(l.Disk.GB == 0, l.Disk.GB)},
		{name: "quota accounting", value: string(r.Accounting)},
		{name: "quotas", value: unless(len(quotas) == 0, quotas)},
	}
}
