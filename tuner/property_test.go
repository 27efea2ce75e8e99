package tuner_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

func randomFleet(random *rand.Rand) *tuner.Snapshot {
	s := &tuner.Snapshot{Lives: map[string]cost.Life{}, Schedules: map[string]tuner.Schedule{}}
	for c := range 1 + random.IntN(8) {
		name, concurrency := fmt.Sprint("c", c), 1+random.IntN(1<<random.IntN(6))
		for r := range 1 + random.IntN(5) {
			p95 := float64(1 + random.IntN(1<<random.IntN(8)))
			m := row(name, fmt.Sprint("r", r), 1.1*p95*random.Float64(), p95, concurrency)
			m.AvgDurationMS, m.CapFraction = float64(random.IntN(200_000)), new(random.Float64())
			s.Metrics = append(s.Metrics, m)
			if random.IntN(4) == 0 {
				s.OOMs = append(s.OOMs, oom(name, m.Recipe, random.IntN(3) > 0))
			}
		}
		if random.IntN(4) == 0 {
			s.Exits = append(s.Exits, diagnostics.Exit{Cluster: name, JobID: "j", Code: 247})
		}
		if random.IntN(3) == 0 {
			types := []string{"n2-standard-4", "n1-standard-8", "e2-highmem-8", "n4-standard-16"}
			s.Setups = append(s.Setups, setup(name, types[random.IntN(4)], types[random.IntN(4)], 2+random.IntN(20)))
		}
		var life cost.Life
		for i := range random.IntN(3) {
			from := float64(8*i) + 4*random.Float64()
			life.Spans = append(life.Spans, cost.Span{Start: hour(from), End: hour(from + 0.1 + 3*random.Float64())})
			for range random.IntN(6) {
				life.Events = append(life.Events, cost.Event{Time: hour(from + 3*random.Float64()), Target: cost.Size{Primary: 2 + random.IntN(30)}})
			}
		}
		s.Lives[name], s.Schedules[name] = life, tuner.Schedule{DAG: fmt.Sprint("dag", c%3)}
	}
	return s
}

func randomOptions(t *testing.T, random *rand.Rand) tuner.Options {
	names := tuner.Strategies().Names()
	name := names[random.IntN(len(names))]
	if random.IntN(2) == 0 {
		name += fmt.Sprintf("+%dcx%dGBpc", 1+random.IntN(16), 1+random.IntN(6))
	}
	s, err := tuner.Strategies().Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	machines, _ := catalog.New(catalog.Options{Region: catalog.Regions()[random.IntN(len(catalog.Regions()))], Currency: sparktune.USD})
	accounting := []strategy.Accounting{strategy.Peak, strategy.Summed, strategy.NoQuotas}[random.IntN(3)]
	return tuner.Options{Strategy: s, Catalog: machines, HeapBoostFactor: 1 + float64(random.IntN(5))/2, Limits: strategy.Limits{Quotas: strategy.Quotas{Accounting: accounting}}}
}

// checkFit works from the Spark properties and the published formulas alone, not from the library's own fit check.
func checkFit(t *testing.T, s *tuner.Snapshot, c tuner.Cluster) {
	t.Helper()
	memory, vcpus := int(c.Workers.Memory), c.Workers.VCPUs
	yarn := vcpus * max((memory-min(memory/10, 4000)-1200)/vcpus, (4*memory+5*vcpus-1)/(5*vcpus))
	workers := c.Workers.Count + c.Secondary.Count
	if workers < c.Policy.Min.Total() || workers > c.Policy.Max.Total() {
		t.Errorf("%s: policy %+v does not hold %d workers", c.Name, c.Policy, workers)
	}
	for _, r := range c.Recipes {
		number := func(key string) int { n, _ := strconv.Atoi(r.Spark["spark."+key]); return n }
		size := func(key string) int { n, _ := sparktune.ParseMiB(r.Spark["spark."+key]); return int(n) }
		m := s.Metrics[slices.IndexFunc(s.Metrics, func(m tuner.RecipeMetrics) bool { return m.Cluster == c.Name && m.Recipe == r.Name })]
		cores := number("executor.cores")
		held := workers * min(yarn/(size("executor.memory")+size("executor.memoryOverhead")), vcpus/cores)
		counts := []int{1, number("dynamicAllocation.minExecutors"), number("dynamicAllocation.initialExecutors"), number("dynamicAllocation.maxExecutors"), held}
		countedCores := cores
		if c.Current != nil {
			countedCores = c.Current.Executor.Cores
			if size("executor.memory")*countedCores < int(c.Current.Executor.Heap)*cores || max(size("driver.memory"), int(c.Master.Memory)/4) < int(c.Current.DriverHeap) {
				t.Errorf("%s %s: memory was cut from %+v to %v", c.Name, r.Name, c.Current, r.Spark)
			}
		}
		if !slices.IsSorted(counts) || r.Instances > held || held*cores < int(m.P95Executors)*countedCores*m.Concurrency {
			t.Errorf("%s %s: counts %v for %d × %v executors", c.Name, r.Name, counts, m.Concurrency, m.P95Executors)
		}
		if room := int(c.Master.Memory) - 3584; max(room/1024, 5) < m.Concurrency || size("driver.memory") > room {
			t.Errorf("%s %s: %s is too small for %d jobs with %v", c.Name, r.Name, c.Master.Name, m.Concurrency, r.Spark)
		}
	}
}

func rat(m sparktune.Money) *big.Rat {
	r, _ := new(big.Rat).SetString(m.String())
	return r
}

func checkMoney(t *testing.T, r *tuner.Result, machines *catalog.Catalog) {
	t.Helper()
	var hourly sparktune.Money
	for _, c := range r.Clusters {
		master, _ := machines.Price(c.Master.Machine, catalog.OnDemand)
		worker, _ := machines.Price(c.Workers.Machine, catalog.OnDemand)
		exactly := new(big.Rat).Mul(rat(worker), big.NewRat(int64(c.Workers.Count), 1))
		fee := big.NewRat(int64(c.Master.VCPUs+c.Workers.Count*c.Workers.VCPUs), 100)
		if h := c.Hourly; exactly.Add(exactly, rat(master)).FloatString(9) != h.Machines.Fixed(9) || fee.Cmp(rat(h.Fee)) != 0 || !h.Machines.Add(h.Fee).Add(h.Disks).Equal(h.Total) {
			t.Errorf("%s: %v, want machines %s and a fee of %s", c.Name, h, exactly.FloatString(9), fee.FloatString(2))
		}
		hourly = hourly.Add(c.Hourly.Total)
		parts := []tuner.Amounts{c.Idle}
		for _, recipe := range c.Recipes {
			parts = append(parts, recipe.Cost)
		}
		checkParts(t, c.Bills, parts)
	}
	parts := []tuner.Amounts{r.Idle}
	for _, dag := range r.DAGs {
		parts = append(parts, dag.Cost)
	}
	checkParts(t, r.Bills, parts)
	if !hourly.Equal(r.Hourly.Total) {
		t.Errorf("the clusters cost %s, and the fleet %s", hourly, r.Hourly.Total)
	}
}

func checkParts(t *testing.T, bills tuner.Bills, parts []tuner.Amounts) {
	t.Helper()
	for side, bill := range []*cost.Bill{bills.Observed, bills.Planned} {
		if bill == nil {
			continue
		}
		lines, attributed := new(big.Rat), new(big.Rat)
		for _, line := range bill.Lines {
			lines.Add(lines, rat(line.Amount))
		}
		for _, part := range parts {
			attributed.Add(attributed, rat(*[]*sparktune.Money{part.Observed, part.Planned}[side]))
		}
		if total := rat(bill.Total); lines.Cmp(total) != 0 || attributed.Cmp(total) != 0 {
			t.Errorf("a total of %s has lines of %s and parts of %s", total, lines, attributed)
		}
	}
}

func shuffle[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func TestPlansFitMoneyIsExactAndOrderDoesNotMatter(t *testing.T) {
	planned, unplanned := 0, 0
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			s, o := randomFleet(random), randomOptions(t, random)
			r := tune(t, s, o)
			for _, c := range r.Clusters {
				checkFit(t, s, c)
			}
			checkMoney(t, r, o.Catalog)
			planned, unplanned = planned+len(r.Clusters), unplanned+len(r.Unplanned)

			shuffle(random, s.Metrics)
			shuffle(random, s.OOMs)
			shuffle(random, s.Setups)
			for _, life := range s.Lives {
				shuffle(random, life.Spans)
				shuffle(random, life.Events)
			}
			first, _ := json.Marshal(r)
			if second, err := json.Marshal(tune(t, s, o)); string(first) != string(second) || err != nil {
				t.Errorf("shuffled rows changed the result: %v", err)
			}
		})
	}
	if unplanned*10 > planned {
		t.Errorf("%d clusters have no plan beside %d that have, so the fleets test too little", unplanned, planned)
	}
}
