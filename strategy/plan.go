package strategy

import (
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
)

// A Plan is a cluster, and the settings of each recipe on it.
type Plan struct {
	cost.Shape
	Policy  cost.Policy
	Recipes []RecipePlan // in the workload's order
	Why     []Reason
	// Problems are warnings that the plan stands on.
	Problems sparktune.Problems

	// Draft is what the plan was built from, so that it can be built again for new evidence.
	Draft Draft
	// PromotedFrom names the master that was promoted, if the workload asked for that.
	PromotedFrom string
	// BoostWorkers is how many of the workers are there only to hold boosted executors.
	BoostWorkers int
}

// A RecipePlan is the settings of one recipe, after every boost.
type RecipePlan struct {
	Name     string           `json:"name"`
	Executor catalog.Executor `json:"executor"`
	Demand   float64          `json:"demand"` // the executors of that size that one run is given room for
	Counts
	DriverHeap sparktune.MiB `json:"driver_heap_mib,omitempty"` // 0 leaves Dataproc's default

	// The heaps that boosts started from; 0 where there is no boost.
	UnboostedHeap       sparktune.MiB `json:"unboosted_heap_mib,omitempty"`
	UnboostedDriverHeap sparktune.MiB `json:"unboosted_driver_heap_mib,omitempty"`

	_ [0]func()
}

// Counts are a recipe's numbers of executors: a fixed one, and the bounds of dynamic allocation.
type Counts struct {
	Instances int `json:"instances"`
	Min       int `json:"min_executors"`
	Initial   int `json:"initial_executors"`
	Max       int `json:"max_executors"`
}

// AtMost lowers each count to the limit.
func (c Counts) AtMost(limit int) Counts {
	return Counts{min(c.Instances, limit), min(c.Min, limit), min(c.Initial, limit), min(c.Max, limit)}
}

// A Reason explains one choice. Common codes are demand, fit, master, choice, runner-up and defaults.
type Reason struct {
	Code    sparktune.Code `json:"code"`
	Recipe  string         `json:"recipe,omitempty"`
	Message string         `json:"message"`

	_ [0]func()
}

// A FitError reports that a plan does not fit, or that no allowed plan does.
type FitError struct {
	Limit   sparktune.Code // what binds, such as executor-too-large, master-too-small or max-workers
	Recipe  string         // empty if it concerns the whole cluster
	Detail  string         // the numbers
	Nearest string         // the nearest shape that would work, if there is one

	_ [0]func()
}

func (e *FitError) Error() string {
	if e.Nearest == "" {
		return e.Detail
	}
	return e.Detail + "; the nearest that works is " + e.Nearest
}
