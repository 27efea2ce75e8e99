// Package autotune evolves a fleet's settings from date to date. It does no I/O.
//
// [Evolve] takes the result of a reference date and the telemetry of a later one. It keeps each cluster
// that still suits its demand, plans the others anew, and carries boosts, promotions and absent recipes
// along. All state is in the result, so the next date needs nothing else. [Chain] does that for many dates.
//
// [Analyze] gives the trends and statistics between two results, and [Compare] the settings and prices
// that differ. Package report renders both.
package autotune
