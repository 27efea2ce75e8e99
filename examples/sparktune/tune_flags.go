package main

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
)

// tuneFlags are the settings that tune, refine and auto share.
type tuneFlags struct {
	Base           string   `group:"Inputs" placeholder:"DIR" default:"." help:"The folder that holds inputs/DATE and outputs/DATE."`
	Flattened      bool     `group:"Inputs" default:"true" help:"With --flattened=false, read the individual files instead of b13."`
	EventLogs      []string `group:"Inputs" placeholder:"PATH" sep:"none" help:"Spark event logs, or summaries saved by logs --out. May be repeated."`
	Clusters       string   `group:"Inputs" placeholder:"FILE" help:"What runs today: gcloud's list or description of clusters, or a CSV."`
	RecipeSettings string   `group:"Inputs" placeholder:"FILE" help:"A CSV of recipes' queues, current sizes and caps."`
	Queues         []string `group:"Inputs" placeholder:"CLUSTER=FILE" sep:"none" help:"A cluster's capacity-scheduler.xml or other YARN file, whose limits its recipes then respect. May be repeated."`
	SkipBadRows    bool     `group:"Inputs" help:"Turn bad rows into warnings."`

	Strategy              string   `group:"Planning" placeholder:"NAME" help:"optimal, default, cost_biased (cost) or performance_biased (perf). Default: default."`
	Topology              string   `group:"Planning" placeholder:"8cx2GBpc" help:"Executor cores, and GB of heap per core. Default: the strategy's."`
	Demand                string   `group:"Planning" enum:"largest,distinct" default:"largest" help:"Take every concurrent job to be the largest recipe (largest), or the largest distinct ones (distinct)."`
	Families              []string `group:"Planning" placeholder:"e2,n2" help:"Use only these machine families."`
	MaxWorkers            int      `group:"Planning" placeholder:"N" help:"The most workers of one cluster."`
	DiskType              string   `group:"Planning" placeholder:"TYPE" help:"Boot disks of this type, which rules out families that do not take it. Default: the family's."`
	DiskSize              int      `group:"Planning" placeholder:"1000" help:"Boot disks of this many GB."`
	MemoryHeapBoostFactor float64  `group:"Planning" default:"1.5" help:"Multiply a heap that ran out by this, from 1 to 5; 1 turns boosts off."`

	QuotaAccounting string         `group:"Quotas" enum:"peak,summed,none" default:"peak" help:"Count the fleet's peak over time (peak), all workers added up (summed), or nothing (none)."`
	Quota           map[string]int `group:"Quotas" placeholder:"POOL=N" mapsep:"," help:"Your limits, by family (n2=2000) or pool (DISKS_TOTAL_GB=40960, INSTANCES=100); -1 removes one."`
	Subnet          string         `group:"Quotas" placeholder:"/24" help:"The subnet's range or prefix length, which limits the nodes."`

	Machines  string          `group:"Prices" placeholder:"FILE" help:"Your own machine table."`
	Prices    string          `group:"Prices" placeholder:"FILE" help:"Your own rates. Default: the base's price file, else list prices."`
	Region    string          `group:"Prices" default:"europe-west3" help:"The region whose list prices apply."`
	Currency  string          `group:"Prices" default:"EUR" help:"EUR or USD."`
	EURPerUSD sparktune.Money `group:"Prices" name:"eur-per-usd" default:"0.86" help:"The exchange rate."`
	Discount  float64         `group:"Prices" placeholder:"0.2" help:"The share taken off on-demand machines in bills."`

	optimalFlags `embed:""`
	logFlags     `embed:""`

	unused sparktune.Problems // about flags that the strategy does not read; set by use

	earlierQuotas map[catalog.Pool]int // set by follow
}

// follow puts a plan's settings in place of the defaults of flags that the user did not give.
func (f *tuneFlags) follow(plan *tuner.Result, line *kong.Context) {
	f.earlierQuotas = plan.Limits.Quotas.Limits
	for name, inherit := range map[string]func(){
		"region":           func() { f.Region = plan.Region },
		"currency":         func() { f.Currency = string(plan.Currency) },
		"eur-per-usd":      func() { f.EURPerUSD = plan.EURPerUSD },
		"discount":         func() { f.Discount = plan.Discount },
		"quota-accounting": func() { f.QuotaAccounting = string(plan.Accounting) },
		"max-workers":      func() { f.MaxWorkers = plan.Limits.MaxWorkers },
		"disk-type":        func() { f.DiskType = string(plan.Limits.Disk.Type) },
		"disk-size":        func() { f.DiskSize = plan.Limits.Disk.GB },
		"families": func() {
			for _, family := range plan.Limits.Families {
				f.Families = append(f.Families, string(family))
			}
		},
	} {
		if !slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag != nil && p.Flag.Name == name }) {
			inherit()
		}
	}
}

func (f *tuneFlags) inputOptions(c *console) input.Options {
	return input.Options{
		Individual: !f.Flattened, SkipBadRows: f.SkipBadRows, Logger: c.logger(),
		Clusters: sparktune.SourceAt(f.Clusters), Settings: sparktune.SourceAt(f.RecipeSettings),
		Machines: sparktune.SourceAt(f.Machines), Prices: sparktune.SourceAt(f.Prices),
	}
}

// strategy returns the one that the flags name, or else the fallback, which may carry a topology.
func (f *tuneFlags) strategy(fallback string) (strategy.Strategy, error) {
	name := cmp.Or(f.Strategy, fallback)
	if f.Topology != "" {
		base, _, _ := strings.Cut(name, "+")
		name = base + "+" + f.Topology
	}
	return tuner.Strategies().With(f.optimal()).Lookup(name)
}

// options checks the flags and loads the catalog.
func (f *tuneFlags) options(c *console, base input.Base) (tuner.Options, error) {
	o := tuner.Options{
		Demand: strategy.DemandRule(f.Demand), HeapBoostFactor: f.MemoryHeapBoostFactor, Discount: f.Discount,
		Rules: diagnostics.Rules(f.thresholds()), Now: c.now, Logger: c.logger(),
		Limits: strategy.Limits{MaxWorkers: f.MaxWorkers, Disk: catalog.Disk{Type: catalog.DiskType(f.DiskType), GB: f.DiskSize}},
	}
	for _, family := range f.Families {
		o.Limits.Families = append(o.Limits.Families, familyNamed(family))
	}
	if f.MemoryHeapBoostFactor == 0 || f.EURPerUSD.Sign() == 0 {
		return o, usagef("--memory-heap-boost-factor must be from 1 to 5, and --eur-per-usd above 0")
	}
	var quotaErr error
	o.Limits.Quotas, quotaErr = f.quotas()
	if err := errors.Join(f.use("default", &o), quotaErr, f.thresholds().Validate()); err != nil {
		return o, err
	}
	terms := catalog.Options{Region: f.Region, Currency: sparktune.Currency(f.Currency), EURPerUSD: f.EURPerUSD}
	machines, err := base.LoadCatalog(c.ctx, terms, f.inputOptions(c))
	if err != nil {
		return o, err
	}
	o.Catalog = machines
	return o, o.Validate()
}

// use has the options plan with the strategy of that name, unless the flags name one.
func (f *tuneFlags) use(fallback string, o *tuner.Options) error {
	s, err := f.strategy(fallback)
	if err == nil {
		o.Strategy, f.unused = s, f.ignoredBy(s)
	}
	return err
}

func (f *tuneFlags) quotas() (strategy.Quotas, error) {
	q := strategy.Quotas{Accounting: strategy.Accounting(f.QuotaAccounting), Limits: map[catalog.Pool]int{}}
	maps.Copy(q.Limits, f.earlierQuotas)
	for _, name := range slices.Sorted(maps.Keys(f.Quota)) {
		pool, err := strategy.ParsePool(name)
		if err != nil {
			return q, err
		}
		q.Limits[pool] = f.Quota[name]
	}
	if f.Subnet != "" {
		prefix, err := strconv.Atoi(f.Subnet[strings.LastIndex(f.Subnet, "/")+1:])
		if err != nil || prefix < 8 || prefix > 29 {
			return q, usagef("--subnet %q: want a range or prefix length from /8 to /29", f.Subnet)
		}
		const reservedAddresses = 4
		q.Limits[strategy.Addresses] = 1<<(32-prefix) - reservedAddresses
	}
	return q, nil
}

// dateIn returns where a date of the base lies. Event logs need no folder of CSVs.
func (f *tuneFlags) dateIn(base input.Base, date tuner.Date) source {
	if len(f.EventLogs) > 0 && !isFolder(filepath.Join(f.Base, "inputs", string(date))) {
		return source{date: date}
	}
	return source{base: base, inBase: true, date: date}
}

// snapshot loads one date's telemetry, with the files that the flags name.
func (f *tuneFlags) snapshot(c *console, from source) (*tuner.Snapshot, error) {
	o := f.inputOptions(c)
	o.MetricsOptional, o.Queues = from.metricsOptional, map[string][]sparktune.Source{}
	for _, pair := range f.Queues {
		cluster, path, _ := strings.Cut(pair, "=")
		if cluster == "" || path == "" {
			return nil, usagef("--queues %q: want CLUSTER=FILE", pair)
		}
		o.Queues[cluster] = append(o.Queues[cluster], sparktune.SourceAt(path))
	}
	s, err := f.load(c, from, o, f.EventLogs)
	if err != nil {
		return nil, err
	}
	spareMemoryFor(s)
	s.Date, s.Problems = cmp.Or(s.Date, tuner.DateOf(c.now)), append(s.Problems, f.unused...)
	return s, nil
}

// spareMemoryFor collects garbage sooner for a very large fleet, where that costs little time and saves a tenth of the memory.
func spareMemoryFor(s *tuner.Snapshot) {
	const manyRecipes, heapGrowthPercent = 100_000, 70
	if len(s.Metrics) > manyRecipes && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowthPercent)
	}
}
