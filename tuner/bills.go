package tuner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/internal/words"
	"github.com/sparktune/sparktune/strategy"
)

// What a bill lacks, or takes for granted. A fleet's bills count the clusters that share each text.
const (
	missingSpans    = "when the cluster was on, from b20 or b21"
	missingMachines = "the machines that ran, from a clusters file or b20's machine columns"
	missingSize     = "how many workers ran, from a clusters file or b21"

	assumeFlat      = "without autoscaler events, each size holds for the whole span"
	assumeScaled    = "demand follows the sizes seen, whose peak stands for the planned workers"
	assumeLogged    = "demand follows the executors in the event logs"
	assumeSameSpeed = "the workers change family, and the new one is taken to be as fast per vCPU: try one job first"
	assumeSynthetic = "a span runs only from the first autoscaler event to the last, so both bills are too low"
)

// price adds the estimate, both bills and their attribution.
func (c *clusterCase) price(cluster *Cluster, o Options) error {
	eur := o.Catalog.InEUR()
	cluster.Estimate.EUR.Master, _ = eur.Price(cluster.Master.Machine, catalog.OnDemand)
	cluster.Estimate.EUR.Worker, _ = eur.Price(cluster.Workers.Machine, catalog.OnDemand)
	cluster.Estimate.Timeline = c.life.Recommended(cluster.Size())
	if today, known := c.today(); known {
		cluster.Current = &today
		if hourly, err := cost.Hourly(o.Catalog, today.Shape); err == nil && (today.Workers.Count > 0 || today.Workers.Name == "") {
			cluster.CurrentHourly = &hourly
		}
	}
	bills := &cluster.Bills
	observed, missing := c.observedRentals()
	bills.Missing = missing
	if len(observed) > 0 {
		bill, periods, err := charge(observed, o)
		if err != nil {
			bills.Missing = []string{"rates: " + err.Error()}
		} else {
			bills.Observed, cluster.Observed = &bill, periods
			attribute(cluster, bill, observed, observedShare(cluster), func(a *Amounts) **sparktune.Money { return &a.Observed })
		}
	}
	if planned := c.plannedRentals(cluster); len(planned) > 0 {
		bill, periods, err := charge(planned, o)
		if err != nil {
			return &strategy.FitError{Limit: "unpriced", Detail: err.Error()}
		}
		bills.Planned, cluster.Planned = &bill, periods
		attribute(cluster, bill, planned, plannedShare(cluster), func(a *Amounts) **sparktune.Money { return &a.Planned })
	}
	if bills.settle(); bills.Saving != nil && cluster.Current.Workers.Family != cluster.Workers.Family {
		bills.Assumptions = append(bills.Assumptions, assumeSameSpeed)
	}
	return nil
}

func (b *Bills) settle() {
	if b.Observed != nil && b.Planned != nil {
		b.Saving = new(b.Observed.Total.Sub(b.Planned.Total))
	}
}

// observedRentals returns the machines that ran, at the sizes seen, or what is missing to know them.
func (c *clusterCase) observedRentals() (rentals []cost.Rental, missing []string) {
	if len(c.life.Incarnations()) == 0 {
		missing = append(missing, missingSpans)
	}
	if len(c.setups) == 0 {
		missing = append(missing, missingMachines)
	}
	if len(missing) > 0 {
		return nil, missing
	}
	unseen := cost.Size{Primary: -1}
	for _, incarnation := range c.life.Observed(unseen) {
		shape := c.shapeDuring(incarnation.Span)
		if first := &incarnation.Steps[0]; first.Size == unseen {
			// Workers of a named type and no count are unknown; with neither, it is a single node.
			if shape.Workers.Count == 0 && shape.Workers.Name != "" {
				return nil, []string{missingSize}
			}
			first.Size = shape.Size()
		}
		rentals = append(rentals, cost.Rental{Shape: shape, Incarnation: incarnation})
	}
	return rentals, nil
}

// plannedRentals plays the plan's policy over the same spans, against the best known demand.
func (c *clusterCase) plannedRentals(cluster *Cluster) []cost.Rental {
	size, drain := cluster.Size(), typicalRun(cluster.Workload)
	seen, logged := c.life.Observed(cost.Size{Primary: -1}), c.loggedLoads(cluster)
	peak := seen.Use().MaxWorkers
	assume := func(text string) {
		if !slices.Contains(cluster.Bills.Assumptions, text) {
			cluster.Bills.Assumptions = append(cluster.Bills.Assumptions, text)
		}
	}
	var rentals []cost.Rental
	for _, past := range seen {
		if past.Synthetic {
			assume(assumeSynthetic)
		}
		future := cost.Incarnation{Span: past.Span, Steps: []cost.Step{{From: past.Start, Size: size}}}
		switch {
		case slices.ContainsFunc(logged, func(l cost.Load) bool { return l.Workers > 0 && !l.From.Before(past.Start) && l.From.Before(past.End) }):
			assume(assumeLogged)
			future = cluster.Policy.Follow(past.Span, size, logged, drain)
		case past.Events > 0 && peak > 0:
			assume(assumeScaled)
			loads := make([]cost.Load, len(past.Steps))
			for i, step := range past.Steps {
				loads[i] = cost.Load{From: step.From, Workers: float64(size.Total())}
				if step.Total() >= 0 {
					loads[i].Workers = float64(size.Total()*step.Total()) / float64(peak)
				}
			}
			future = cluster.Policy.Follow(past.Span, size, loads, drain)
		default:
			assume(assumeFlat)
		}
		rentals = append(rentals, cost.Rental{Shape: cluster.Shape, Incarnation: future})
	}
	return rentals
}

// loggedLoads returns the demand over time in planned workers, if logs are all that is known of the cluster's jobs.
func (c *clusterCase) loggedLoads(cluster *Cluster) []cost.Load {
	if cluster.Workload.Rule != strategy.Measured {
		return nil
	}
	all := changes(c.evidence.Runs, cluster.Workload.Recipes)
	indexes, sums := totals(all, func(r int) float64 {
		return cluster.Recipes[r].Demand / float64(cluster.Node.Holds(cluster.Recipes[r].Executor))
	})
	loads := make([]cost.Load, len(sums))
	for i, sum := range sums {
		loads[i] = cost.Load{From: all[indexes[i]].at, Workers: sum}
	}
	return loads
}

// typicalRun is the mean length of a run: how long a leaving worker waits for the jobs on it.
func typicalRun(w strategy.Workload) sparktune.Millis {
	total, runs := 0.0, 0.0
	for _, r := range w.Recipes {
		total, runs = total+float64(r.AvgDurationMS*float64(r.Runs)), runs+float64(r.Runs)
	}
	return sparktune.Millis(total / max(runs, 1))
}

// charge bills the rentals, and gives each its hourly prices.
func charge(rentals []cost.Rental, o Options) (cost.Bill, []Period, error) {
	bill, err := cost.NewBill(o.Catalog, rentals, cost.BillOptions{Discount: o.Discount})
	if err != nil {
		return cost.Bill{}, nil, err
	}
	periods := make([]Period, len(rentals))
	for i, rental := range rentals {
		if i > 0 && rental.Shape == rentals[i-1].Shape {
			periods[i] = periods[i-1]
		} else {
			// A group without a price had no nodes, or the bill would have failed.
			hourly := func(g cost.Group, count int) sparktune.Money {
				g.Count = count
				price, _ := cost.Hourly(o.Catalog, cost.Shape{Master: g})
				return price.Total
			}
			groups := rental.Shape.Groups()
			periods[i] = Period{Masters: hourly(groups[0], groups[0].Count), PerPrimary: hourly(groups[1], 1), PerSecondary: hourly(groups[2], 1)}
		}
		periods[i].Incarnation = rental.Incarnation
	}
	return bill, periods, nil
}

// addUpBills sums the clusters' bills and their attribution.
func (r *Result) addUpBills(o Options) {
	compared := slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Bills.Saving != nil })
	assumed, missing, dags := map[string]int{}, map[string]int{}, map[string]DAGCost{}
	for i := range r.Clusters {
		c := &r.Clusters[i]
		for _, text := range c.Bills.Missing {
			missing[text]++
		}
		if c.Bills.Planned == nil || compared && c.Bills.Observed == nil {
			continue
		}
		for _, text := range c.Bills.Assumptions {
			assumed[text]++
		}
		r.Bills.Clusters++
		r.Bills.Observed, r.Bills.Planned = addBills(r.Bills.Observed, c.Bills.Observed), addBills(r.Bills.Planned, c.Bills.Planned)
		r.Idle = r.Idle.add(c.Idle)
		busy := Amounts{Planned: new(c.Bills.Planned.Total.Sub(*c.Idle.Planned))}
		if c.Bills.Observed != nil {
			busy.Observed = new(c.Bills.Observed.Total.Sub(*c.Idle.Observed))
		}
		dag := dags[c.Schedule.DAG]
		dags[c.Schedule.DAG] = DAGCost{DAG: c.Schedule.DAG, Cost: dag.Cost.add(busy), Idle: dag.Idle.add(c.Idle)}
	}
	r.Bills.settle()
	r.Bills.Missing = tally(missing)
	if r.Bills.Clusters > 0 {
		discount := "no discount"
		if o.Discount > 0 {
			discount = fmt.Sprintf("a discount of %.4g%% on on-demand machines", 100*o.Discount)
		}
		r.Bills.Assumptions = append([]string{
			"prices: " + r.Terms.String(),
			discount + ", and no network or licence charges",
			"jobs take as long as they did, and clusters are on at the same times",
		}, tally(assumed)...)
	}
	r.DAGs = slices.SortedFunc(maps.Values(dags), func(a, b DAGCost) int { return cmp.Compare(a.DAG, b.DAG) })
}

func addBills(sum, bill *cost.Bill) *cost.Bill {
	if sum == nil || bill == nil {
		return cmp.Or(sum, bill)
	}
	return new(sum.Add(*bill))
}

func tally(counts map[string]int) []string {
	var texts []string
	for text, clusters := range counts {
		texts = append(texts, fmt.Sprintf("%s (%s)", text, words.Count(clusters, "cluster")))
	}
	slices.Sort(texts)
	return texts
}
