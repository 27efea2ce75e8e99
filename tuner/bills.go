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
	assumeScaled    = "demand follows the sizes seen, whose busy level stands for the planned workers"
	assumeMoment    = "an autoscaled cluster without events is billed at its size when it was described, which may be far off"
	assumeDisks     = "jobs do as well on smaller or slower disks"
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
		cluster.Current = new(today.withDefaults())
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
			if cluster.Current.Autoscaled && slices.ContainsFunc(periods, func(p Period) bool { return p.Events == 0 }) {
				bills.Assumptions = append(bills.Assumptions, assumeMoment)
				c.warn("size-assumed", "", "%s; b21 would tell", assumeMoment)
			}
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

// unseen marks the part of a timeline that no event tells the size of.
func unseen() cost.Size { return cost.Size{Primary: -1} }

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
	today, _ := c.today()
	for _, incarnation := range c.life.Observed(unseen()) {
		shape := c.shapeDuring(incarnation.Span, today)
		if first := &incarnation.Steps[0]; first.Size == unseen() {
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
			"prices: " + r.Phrase(),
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
