package tuner

// A BoostState is a boost's place in its life cycle.
type BoostState string

// The states of a boost.
const (
	NewBoost BoostState = "new"
	Holding  BoostState = "holding"  // from an earlier date, with no new evidence
	Reboost  BoostState = "re-boost" // raised again
)

// A Boost is a rise in a recipe's heap or executors, made because of a failure or a slowdown.
type Boost struct {
	Factor float64    `json:"factor"` // all rises so far, multiplied
	State  BoostState `json:"state"`
	Since  Date       `json:"since,omitempty"` // the date of the latest evidence

	_ [0]func()
}

// FleetHistory is what package autotune remembers of a fleet from date to date.
type FleetHistory struct {
	Reference Date `json:"reference,omitempty"` // the date that this one evolved from

	_ [0]func()
}

// ClusterHistory is what package autotune remembers of a cluster.
type ClusterHistory struct {
	// PlannedOn is the date of the plan that the cluster keeps; empty means the result's own.
	PlannedOn Date `json:"planned_on,omitempty"`
	// Promotion is the latest promotion of the master, for as long as it is in force.
	Promotion *Promotion `json:"promotion,omitempty"`

	_ [0]func()
}

// A Promotion is a step to a larger master.
type Promotion struct {
	From   string     `json:"from"`
	To     string     `json:"to"`
	State  BoostState `json:"state"`
	Reason string     `json:"reason"`

	_ [0]func()
}

// RecipeHistory is what package autotune remembers of a recipe.
type RecipeHistory struct {
	// LastSeen is set while the recipe is preserved without metrics: it is the last date that had any.
	LastSeen Date `json:"last_seen,omitempty"`

	_ [0]func()
}
