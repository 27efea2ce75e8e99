package tuner

import (
	"cmp"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
)

// A share gives the part of a worker that one of a recipe's counted executors takes.
type share func(recipe int) float64

// attribute divides a bill by the worker time that each recipe's executors held; the rest is idle.
// If the metrics cover more time than the spans do, nothing is left for idle.
func attribute(cluster *Cluster, bill cost.Bill, rentals []cost.Rental, perExecutor share, field func(*Amounts) **sparktune.Money) {
	timeline := make(cost.Timeline, len(rentals))
	for i, rental := range rentals {
		timeline[i] = rental.Incarnation
	}
	use := timeline.Use()
	available := float64(cmp.Or(use.WorkerTime, use.Length, 1))
	weights := workerTimes(cluster, perExecutor)
	for i := range weights {
		weights[i] /= available
	}
	parts, idle := cost.Split(bill.Total, weights)
	for i := range parts {
		*field(&cluster.Recipes[i].Cost) = &parts[i]
	}
	*field(&cluster.Idle) = &idle
}

// workerTimes returns the milliseconds of one worker that each recipe's runs hold in all.
func workerTimes(cluster *Cluster, perExecutor share) []float64 {
	times := make([]float64, len(cluster.Recipes))
	for i, r := range cluster.Workload.Recipes {
		times[i] = r.AvgExecutors * perExecutor(i) * r.AvgDurationMS * float64(r.Runs)
	}
	return times
}

func observedShare(cluster *Cluster) share {
	node := cmp.Or(cluster.Current.Workers.Machine, cluster.Current.Master.Machine).Node()
	if known := cluster.Current.Node; known.Memory > 0 && known.VCores > 0 {
		node = known
	}
	return func(i int) float64 {
		return 1 / float64(max(node.Holds(cmp.Or(cluster.Workload.Recipes[i].Current, cluster.Recipes[i].Executor)), 1))
	}
}

func plannedShare(cluster *Cluster) share {
	return func(i int) float64 {
		e := cluster.Recipes[i].Executor
		countedCores := cmp.Or(cluster.Workload.Recipes[i].Current.Cores, e.Cores)
		return float64(countedCores) / float64(e.Cores*cluster.Node.Holds(e))
	}
}

func (a Amounts) add(b Amounts) Amounts {
	sum := func(x, y *sparktune.Money) *sparktune.Money {
		if x == nil || y == nil {
			return cmp.Or(x, y)
		}
		return new(x.Add(*y))
	}
	return Amounts{Observed: sum(a.Observed, b.Observed), Planned: sum(a.Planned, b.Planned)}
}
