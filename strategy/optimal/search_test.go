package optimal_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/strategy/optimal"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/shopspring/decimal"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func cents(n int) sparktune.Money { return sparktune.NewMoney(decimal.New(int64(n), -2)) }

func offer(name string, vcpus, gb, hourlyCents int) optimal.Offer {
	return optimal.Offer{Machine: catalog.Machine{Name: name, VCPUs: vcpus, Memory: sparktune.MiB(gb) * sparktune.GiB}, Hourly: cents(hourlyCents)}
}

// estimate is an estimator with no bound.
type estimate func(c optimal.Candidate) (scaling.Prediction, error)

func (e estimate) Estimate(_ context.Context, c optimal.Candidate) (scaling.Prediction, error) {
	return e(c)
}

// bounded finds its bound by looking at every count, then loosens it.
type bounded struct {
	estimate
	tightness float64
}

func (b bounded) LowerBound(c optimal.Candidate, most int, confidence float64) (typical, within time.Duration) {
	typical, within = 1000*time.Hour, 1000*time.Hour
	for ; c.Workers <= most; c.Workers++ {
		if p, err := b.estimate(c); err == nil {
			typical, within = min(typical, p.Time), min(within, p.Within(confidence))
		}
	}
	return time.Duration(float64(typical) * b.tightness), time.Duration(float64(within) * b.tightness)
}

// grouped declares what [jagged] depends on.
type grouped struct{ bounded }

func (grouped) DriverClass(m catalog.Machine) string { return fmt.Sprint(m.Memory > 16*sparktune.GiB) }

func (grouped) WorkerClass(_ catalog.Machine, e catalog.Executor, perNode int) string {
	return fmt.Sprint(e.Cores * perNode)
}

// jagged is a model that rises and falls, fails here and there, and is coarse enough to tie often.
func jagged(seed uint64, step time.Duration) estimate {
	return func(c optimal.Candidate) (scaling.Prediction, error) {
		hash := fnv.New64()
		cores := c.PerNode * c.Executor.Cores
		hash.Write([]byte{byte(cores), byte(c.Workers), byte(min(c.Driver.Memory/(16*sparktune.GiB+1), 1))})
		random := rand.New(rand.NewPCG(seed, hash.Sum64()))
		if random.IntN(12) == 0 {
			return scaling.Prediction{}, optimal.ErrCannotRun
		}
		seconds := (60 + 20000/float64(cores*max(c.Workers, 1)) + 3*float64(c.Workers)) * (0.5 + random.Float64())
		typical := time.Duration(seconds*1e9).Truncate(step) + step
		return scaling.Prediction{Time: typical, Low: typical / 2, High: typical + typical*time.Duration(random.IntN(3))/2}, nil
	}
}

func randomSearch(r *rand.Rand) (optimal.Space, optimal.SearchOptions) {
	var space optimal.Space
	for i := range 1 + r.IntN(7) {
		vcpus := 2 << r.IntN(4)
		o := offer(fmt.Sprint("m", i), vcpus, vcpus<<r.IntN(4), 10*r.IntN(6))
		space.Workers = append(space.Workers, o)
		if i == 0 || r.IntN(3) > 0 {
			space.Drivers = append(space.Drivers, o)
		}
	}
	sometimes := func(n int) int { return r.IntN(2) * r.IntN(n) }
	o := optimal.SearchOptions{
		Objective:  []optimal.Objective{optimal.MinPrice, optimal.MinTime, optimal.Weighted}[r.IntN(3)],
		TimeWeight: math.Pow(10, -0.1-4*r.Float64()), Confidence: 0.5 + 0.49*r.Float64(),
		MaxTime: time.Duration(sometimes(30)) * time.Minute, Startup: time.Duration(sometimes(6)) * time.Minute,
		MinWorkers: 1 + sometimes(4), MaxWorkers: 4 + r.IntN(25), SingleNode: r.IntN(2) == 0,
		MaxVCPUs: sometimes(150), MinExecutors: sometimes(12),
	}
	if r.IntN(3) == 0 {
		o.MaxExecutors = o.MinExecutors + 1 + r.IntN(30)
	}
	if r.IntN(2) == 0 {
		o.MaxPrice = new(cents(r.IntN(80)))
	}
	for range sometimes(4) {
		o.Executors = append(o.Executors, catalog.Executor{Cores: 1 + r.IntN(5), Heap: sparktune.GiB << r.IntN(5)})
	}
	return space, o
}

func diffAnswers(want, got *optimal.SearchResult) string {
	return cmp.Diff(want, got, cmpopts.IgnoreFields(optimal.SearchResult{}, "Evaluated", "Bounded"),
		cmpopts.IgnoreUnexported(optimal.SearchResult{}, optimal.Candidate{}, optimal.Binding{}, scaling.Prediction{}))
}

func TestPrunedEqualsExhaustive(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	limits := map[sparktune.Code]int{}
	var space, evaluated int
	for i := range 2000 {
		machines, o := randomSearch(r)
		model := jagged(r.Uint64(), []time.Duration{time.Millisecond, time.Minute, 5 * time.Minute}[r.IntN(3)])
		full := must(optimal.Search(t.Context(), machines, model, o))
		if full.Evaluated != full.Space {
			t.Fatalf("case %d: without a bound, %d of %d candidates were evaluated", i, full.Evaluated, full.Space)
		}
		slices.Reverse(machines.Workers)
		slices.Reverse(machines.Drivers)
		bound := bounded{model, []float64{1, 1, 0.8, 0}[r.IntN(4)]}
		estimator := []optimal.Estimator{bound, grouped{bound}}[r.IntN(2)]
		pruned := must(optimal.Search(t.Context(), machines, estimator, o))
		if diff := diffAnswers(full, pruned); diff != "" {
			t.Fatalf("case %d, %+v (-full +pruned):\n%s", i, o, diff)
		}
		space, evaluated = space+pruned.Space, evaluated+pruned.Evaluated
		if full.Binding != nil {
			limits[full.Binding.Limit]++
		}
	}
	if len(limits) < 5 || evaluated > space/2 {
		t.Errorf("the cases are too tame: limits %v, %d of %d evaluated", limits, evaluated, space)
	}
}

// The full grid shares its frontier code with the pruned search, so check it against the definitions.
func TestFrontierAndBestFollowTheirDefinitions(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	type outcome struct{ price, seconds float64 }
	for i := range 300 {
		machines, o := randomSearch(r)
		rate := func(m catalog.Machine) sparktune.Money {
			return machines.Workers[slices.IndexFunc(machines.Workers, func(w optimal.Offer) bool { return w.Machine == m })].Hourly
		}
		model := jagged(r.Uint64(), time.Minute)
		var feasible []outcome
		got := must(optimal.Search(t.Context(), machines, estimate(func(c optimal.Candidate) (scaling.Prediction, error) {
			if o.MaxVCPUs > 0 && c.VCPUs() > o.MaxVCPUs || c.Executors() < o.MinExecutors || o.MaxExecutors > 0 && c.Executors() > o.MaxExecutors ||
				c.PerNode > c.Worker.Node().Holds(c.Executor) || c.Workers > o.MaxWorkers || c.Workers < o.MinWorkers && (c.Workers > 0 || !o.SingleNode) {
				t.Fatalf("case %d: %+v breaks %+v", i, c, o)
			}
			p, err := model(c)
			seconds := (p.Time + o.Startup).Seconds()
			price := rate(c.Driver).Add(rate(c.Worker).Times(int64(c.Workers))).Times(int64(seconds)).DivRound(3600, 6)
			if err == nil && (o.MaxTime == 0 || p.Within(o.Confidence)+o.Startup <= o.MaxTime) && (o.MaxPrice == nil || price.Cmp(*o.MaxPrice) <= 0) {
				feasible = append(feasible, outcome{price.Float64(), seconds})
			}
			return p, err
		}), o))
		weight := map[optimal.Objective]float64{optimal.MinTime: 1, optimal.Weighted: o.TimeWeight}[o.Objective]
		score := func(x outcome) float64 { return weight*x.seconds + (1-weight)*x.price }
		want, frontier := map[outcome]bool{}, map[outcome]bool{}
		for _, x := range feasible {
			if !slices.ContainsFunc(feasible, func(y outcome) bool { return y != x && y.price <= x.price && y.seconds <= x.seconds }) {
				want[x] = true
			}
			if got.Best == nil || score(x) < score(outcome{got.Best.Price.Float64(), got.Best.Prediction.Time.Seconds()})-1e-9 {
				t.Fatalf("case %d: %+v beats %+v", i, x, got.Best)
			}
		}
		for _, c := range got.Frontier {
			frontier[outcome{c.Price.Float64(), c.Prediction.Time.Seconds()}] = true
		}
		if !cmp.Equal(want, frontier) || len(got.Frontier) != len(want) {
			t.Fatalf("case %d: frontier %v, want %v", i, frontier, want)
		}
	}
}

// A cap on the worker count taken from a small driver would miss the only candidate in time.
func TestASmallDriverDoesNotCapALargeOne(t *testing.T) {
	space := optimal.Space{Drivers: []optimal.Offer{offer("small", 2, 8, 10), offer("large", 8, 32, 40)}, Workers: []optimal.Offer{offer("w", 4, 16, 20)}}
	model := estimate(func(c optimal.Candidate) (scaling.Prediction, error) {
		if c.Driver.Name == "small" && c.Workers > 4 {
			return scaling.Prediction{}, optimal.ErrCannotRun
		}
		return scaling.Prediction{Time: time.Minute + time.Hour/time.Duration(c.Workers)}, nil
	})
	best := must(optimal.Search(t.Context(), space, bounded{model, 1}, optimal.SearchOptions{MaxTime: 4 * time.Minute})).Best
	if best == nil || best.Driver.Name != "large" || best.Workers != 20 || best.Price.String() != "0.293333" {
		t.Errorf("got %+v, want 20 workers under the large driver at (0.40 + 20 × 0.20) × 4/60", best)
	}
}

func TestTheBindingLimitIsNamed(t *testing.T) {
	machines := []optimal.Offer{offer("m", 4, 16, 100)}
	model := bounded{func(c optimal.Candidate) (scaling.Prediction, error) {
		return scaling.Prediction{Time: time.Hour / time.Duration(c.Workers)}, nil
	}, 1}
	for _, c := range []struct {
		options optimal.SearchOptions
		limit   sparktune.Code
		says    string
	}{
		{optimal.SearchOptions{MaxTime: time.Minute, MaxWorkers: 10}, optimal.LimitTime, "6m0s, on 10 × m with driver m, which is the most workers"},
		{optimal.SearchOptions{MaxTime: time.Minute, MaxVCPUs: 20}, optimal.LimitTime, "15m0s, on 4 × m with driver m, which is all that the vCPU quota"},
		{optimal.SearchOptions{MaxPrice: new(cents(100)), MaxWorkers: 10}, optimal.LimitPrice, "costs 1.1,"},
		{optimal.SearchOptions{MaxVCPUs: 11}, optimal.LimitQuota, "needs 12 vCPUs"},
		{optimal.SearchOptions{MinExecutors: 500}, optimal.LimitExecutors, "at least 500"},
		{optimal.SearchOptions{Executors: []catalog.Executor{{Cores: 2, Heap: 20480}}}, optimal.LimitFit, "22528 MiB"},
	} {
		got := must(optimal.Search(t.Context(), optimal.Space{Drivers: machines, Workers: machines}, model, c.options))
		if got.Best != nil || got.Binding.Limit != c.limit || !strings.Contains(got.Binding.Message, c.says) {
			t.Errorf("got %+v, want %s: %s", got.Binding, c.limit, c.says)
		}
	}
}

func TestAnEstimatorsFaultEndsTheSearch(t *testing.T) {
	machines := []optimal.Offer{offer("m", 4, 16, 100)}
	broken := errors.New("broken")
	for _, cause := range []error{broken, nil} {
		_, err := optimal.Search(t.Context(), optimal.Space{Drivers: machines, Workers: machines},
			estimate(func(optimal.Candidate) (scaling.Prediction, error) { return scaling.Prediction{}, cause }), optimal.SearchOptions{})
		if err == nil || cause != nil && !errors.Is(err, cause) {
			t.Errorf("a time of zero with error %v gave %v", cause, err)
		}
	}
}

// inventedRuns scale well up to a point, spill on the smallest clusters, and are noisy.
func inventedRuns(r *rand.Rand, c *catalog.Catalog) []scaling.Sample {
	var runs []scaling.Sample
	serial, work := 30+200*r.Float64(), 5000+60000*r.Float64()
	for _, name := range []string{"n2-standard-8", "n2-highmem-4", "e2-highcpu-16"} {
		machine, _ := c.Machine(name)
		for _, n := range []int{2, 4, 8, 16} {
			seconds := (serial + work/float64(n*machine.VCPUs) + 2*float64(n)) * (0.9 + 0.2*r.Float64())
			if float64(n)*machine.Memory.GiB() < 70 {
				seconds *= 2
			}
			runs = append(runs, scaling.Sample{Workload: "etl", Machine: machine, Workers: n, Time: time.Duration(seconds * 1e9)})
		}
	}
	return runs
}

func TestBuiltInModelPrunesExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	prices := must(catalog.New(catalog.Options{}))
	region := must(optimal.CatalogSpace(prices, optimal.SpaceOptions{}))
	for i := range 60 {
		form := []scaling.Form{scaling.Pooled, scaling.Ernest}[r.IntN(2)]
		estimator := must(optimal.FromRuns(must(scaling.Fit(t.Context(), inventedRuns(r, prices), scaling.FitOptions{Form: form})), "etl"))
		_, o := randomSearch(r)
		leaveOut := func(offers []optimal.Offer, keep int) []optimal.Offer {
			return slices.DeleteFunc(slices.Clone(offers), func(optimal.Offer) bool { return r.IntN(len(offers)) >= keep })
		}
		space := optimal.Space{Drivers: leaveOut(region.Drivers, 5), Workers: leaveOut(region.Workers, 60)}
		pruned := must(optimal.Search(t.Context(), space, estimator, o))
		o.Exhaustive = true
		if diff := diffAnswers(must(optimal.Search(t.Context(), space, estimator, o)), pruned); diff != "" {
			t.Fatalf("case %d (-full +pruned):\n%s", i, diff)
		}
	}
}

// searchRegion fits the runs and searches all drivers × all workers × 200 counts. It returns the calls
// of each kind as percentages of the pairs of worker machine and count.
func searchRegion(ctx context.Context, prices *catalog.Catalog, runs []scaling.Sample, o optimal.SearchOptions) (evaluated, bounded float64) {
	space := must(optimal.CatalogSpace(prices, optimal.SpaceOptions{}))
	space.Drivers = space.Workers
	estimator := must(optimal.FromRuns(must(scaling.Fit(ctx, runs, scaling.FitOptions{})), "etl"))
	result := must(optimal.Search(ctx, space, estimator, o))
	pairs := float64(len(space.Workers) * 199)
	return 100 * float64(result.Evaluated) / pairs, 100 * float64(result.Bounded) / pairs
}

func regionSearches() map[string]optimal.SearchOptions {
	return map[string]optimal.SearchOptions{
		"no-limit":   {Objective: optimal.Weighted},
		"deadline":   {MaxTime: 15 * time.Minute},
		"budget":     {Objective: optimal.MinTime, MaxPrice: new(cents(200))},
		"quota":      {MaxVCPUs: 1152},
		"infeasible": {MaxTime: time.Second},
	}
}

func TestARegionTakesUnderATenthOfItsPairs(t *testing.T) {
	prices := must(catalog.New(catalog.Options{}))
	for seed := range uint64(8) {
		for name, o := range regionSearches() {
			if evaluated, _ := searchRegion(t.Context(), prices, inventedRuns(rand.New(rand.NewPCG(seed, 1)), prices), o); evaluated >= 10 {
				t.Errorf("%s, seed %d: %.1f%% evaluated", name, seed, evaluated)
			}
		}
	}
}

func BenchmarkSearchRegion(b *testing.B) {
	prices := must(catalog.New(catalog.Options{}))
	runs := inventedRuns(rand.New(rand.NewPCG(1, 1)), prices)
	for name, o := range regionSearches() {
		b.Run(name, func(b *testing.B) {
			var evaluated, bounded float64
			for b.Loop() {
				evaluated, bounded = searchRegion(b.Context(), prices, runs, o)
			}
			b.ReportMetric(evaluated, "%evaluated")
			b.ReportMetric(bounded, "%bounded")
		})
	}
}

func ExampleSearch() {
	ctx := context.Background()
	prices := must(catalog.New(catalog.Options{Region: "us-central1", Currency: sparktune.USD}))
	machine, _ := prices.Machine("n2-standard-8")
	model := must(scaling.Fit(ctx, []scaling.Sample{
		{Workload: "etl", Machine: machine, Workers: 2, Time: 1300 * time.Second},
		{Workload: "etl", Machine: machine, Workers: 4, Time: 700 * time.Second},
		{Workload: "etl", Machine: machine, Workers: 12, Time: 300 * time.Second},
	}, scaling.FitOptions{}))
	space := must(optimal.CatalogSpace(prices, optimal.SpaceOptions{Families: []catalog.Family{"n2"}, Measured: []catalog.Machine{machine}}))

	result := must(optimal.Search(ctx, space, must(optimal.FromRuns(model, "etl")), optimal.SearchOptions{MaxTime: 10 * time.Minute}))
	fmt.Println(result.Best.Candidate, "takes", result.Best.Prediction.Time, "for", result.Best.Price.Fixed(2))
	// Output: 2 × n2-standard-32 with driver n2-standard-4 takes 6m40s for 0.46
}
