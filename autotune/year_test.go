package autotune_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/tuner"
)

const weeksInYear = 52

var noiseClusters = flag.Int("noise-clusters", 20, "the size of the fleets in TestNoise; from 400 on, the bound must hold in every single week")

// randomFleet has 1 to 20 recipes a cluster, with a long tail of demand and up to 10 jobs at once.
func randomFleet(random *rand.Rand, clusters int) (rows []tuner.RecipeMetrics) {
	for c := range clusters {
		jobs := []int{1, 1, 1, 2, 2, 3, 4, 6, 8, 10}[random.IntN(10)]
		for r := range min(1+random.IntN(26), 20) {
			p95, duration := math.Ceil(math.Exp(1.5+random.NormFloat64()*0.9)), math.Exp(13+random.NormFloat64())
			m := strategy.Metrics{P95Executors: p95, AvgExecutors: p95 * (0.3 + random.Float64()/2), AvgDurationMS: duration, P95DurationMS: duration * 1.5, Runs: 1 + random.IntN(60)}
			if c%4 == 0 {
				m.CapFraction = new(random.Float64() * 0.8)
			}
			rows = append(rows, tuner.RecipeMetrics{Cluster: fmt.Sprintf("c%03d", c), Recipe: fmt.Sprintf("r%02d", r), Metrics: m, Concurrency: jobs})
		}
	}
	return rows
}

// noisy multiplies every metric, and each cluster's concurrency, by its own draw with a deviation of 5%.
func noisy(random *rand.Rand, truth []tuner.RecipeMetrics, whole bool) []tuner.RecipeMetrics {
	shake := func(x float64) float64 { return x * (1 + 0.05*random.NormFloat64()) }
	rows, jobs := slices.Clone(truth), 0
	for i := range rows {
		m := &rows[i]
		if i == 0 || m.Cluster != rows[i-1].Cluster {
			jobs = int(math.Round(shake(float64(m.Concurrency))))
		}
		m.AvgExecutors, m.P95Executors, m.AvgDurationMS, m.P95DurationMS = shake(m.AvgExecutors), shake(m.P95Executors), shake(m.AvgDurationMS), shake(m.P95DurationMS)
		m.Runs, m.Concurrency = int(math.Round(shake(float64(m.Runs)))), jobs
		if whole {
			m.P95Executors = math.Round(m.P95Executors)
		}
		if m.CapFraction != nil {
			m.CapFraction = new(shake(*m.CapFraction))
		}
	}
	return rows
}

func TestNoiseChangesFewClustersAndARiseIsMet(t *testing.T) {
	for _, name := range []string{"default", "cost_biased", "optimal"} {
		for _, whole := range []bool{true, false} {
			// Noise alone outgrows cost_biased's buffer of 10% in the first weeks, and the fit comes first.
			everyWeek := *noiseClusters >= 400 && name != "cost_biased"
			t.Run(fmt.Sprint(name, "/whole=", whole), func(t *testing.T) {
				t.Parallel()
				random, h := rand.New(rand.NewPCG(1, 2)), newHistory(t, withStrategy(t, name))
				truth := randomFleet(random, *noiseClusters)
				h.plan(h.snapshot(noisy(random, truth, whole)...))
				total, worst, causes := 0, 0, map[string]int{}
				for range weeksInYear - 1 {
					h.plan(h.snapshot(noisy(random, truth, whole)...))
					changed := h.changed()
					total, worst = total+len(changed), max(worst, len(changed))
					for _, c := range changed {
						causes[string(h.cluster(c).Why[0].Code)]++
					}
				}
				mean, most := float64(total)/float64(*noiseClusters*(weeksInYear-1)), float64(worst)/float64(*noiseClusters)
				t.Logf("%.2f%% of clusters changed a week, and %.2f%% in the worst: %v", 100*mean, 100*most, causes)
				if mean > 0.05 || everyWeek && most > 0.05 {
					t.Error("noise changes too many clusters")
				}

				// One recipe of each cluster grows by half.
				var grown []int
				for i := range truth {
					if i == 0 || truth[i].Cluster != truth[i-1].Cluster {
						truth[i].P95Executors, truth[i].AvgExecutors, grown = truth[i].P95Executors*1.5, truth[i].AvgExecutors*1.5, append(grown, i)
					}
				}
				rows, missed := noisy(random, truth, whole), 0
				h.plan(h.snapshot(rows...))
				for _, i := range grown {
					if r := h.recipe(rows[i].Cluster, rows[i].Recipe); float64(min(r.Max, r.Instances)) < rows[i].P95Executors {
						t.Logf("%s/%s has %+v for %.2f", rows[i].Cluster, r.Name, r.Counts, rows[i].P95Executors)
						missed++
					}
				}
				// Noise of three deviations downwards can hide a rise from the counts, though never from the workers.
				if missed > len(grown)/200 {
					t.Errorf("%d of %d rises were not met", missed, len(grown))
				}
			})
		}
	}
}

func TestUnchangedInputChangesNoSetting(t *testing.T) {
	for _, name := range []string{"default", "performance_biased+4cx2GBpc", "optimal"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			random, h := rand.New(rand.NewPCG(3, 4)), newHistory(t, withStrategy(t, name))
			s := h.snapshot(randomFleet(random, 12)...)
			for i := 0; i < len(s.Metrics); i += 11 {
				s.OOMs = append(s.OOMs, h.oom(s.Metrics[i].Cluster, s.Metrics[i].Recipe, i%2 == 0))
			}
			s.Exits = append(s.Exits, h.kill("c001"), h.kill("c002"))
			h.plan(s)
			for range weeksInYear - 1 {
				if h.plan(s); len(h.changed()) > 0 {
					t.Fatalf("%s: %v changed: %+v", s.Date, h.changed(), h.cluster(h.changed()[0]).Why)
				}
			}
		})
	}
}

// storm gives a week in which recipes come, go, grow, shrink, slow down and fail.
func storm(h *history, random *rand.Rand, truth []tuner.RecipeMetrics, away []int) *tuner.Snapshot {
	s := h.snapshot()
	for i := range truth {
		m := &truth[i]
		switch draw := random.IntN(100); {
		case draw < 3:
			away[i] = 1 + random.IntN(14)
		case draw < 7:
			m.P95Executors = min(math.Ceil(m.P95Executors*math.Exp(random.NormFloat64())), 300)
			m.AvgExecutors = m.P95Executors / 2
		case draw < 10:
			*m = slowed(*m, min(math.Exp(2*random.NormFloat64()), 5e7/m.P95DurationMS))
		case draw < 14:
			s.OOMs = append(s.OOMs, h.oom(m.Cluster, m.Recipe, draw < 13))
		case draw < 15:
			s.Exits = append(s.Exits, h.kill(m.Cluster))
		}
		if away[i] = max(away[i]-1, 0); away[i] == 0 || i == 0 {
			s.Metrics = append(s.Metrics, *m)
		}
	}
	return s
}

func TestAStormyYearLosesNothingUnsaid(t *testing.T) {
	for seed, name := range []string{"default", "optimal", "performance_biased"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := withStrategy(t, name)
			o.ScaleZ, o.Tuner.Limits.MaxWorkers = new(2.0), []int{0, 0, 150}[seed]
			random, h := rand.New(rand.NewPCG(uint64(seed), 5)), newHistory(t, o)
			truth := randomFleet(random, 8)
			away, seen := make([]int, len(truth)), map[string]int{}
			h.store(storm(h, random, truth, away))
			for range weeksInYear - 1 {
				s, before := storm(h, random, truth, away), h.last
				stored := encoded(t, before)
				after := h.store(s)
				random.Shuffle(len(s.Metrics), func(i, j int) { s.Metrics[i], s.Metrics[j] = s.Metrics[j], s.Metrics[i] })
				again, err := autotune.Evolve(t.Context(), autotune.Input{Reference: before, Current: s}, h.options)
				if err != nil || encoded(t, again.Result) != encoded(t, after) || encoded(t, before) != stored {
					t.Fatalf("%s: a second run differs, or the reference was altered: %v", s.Date, err)
				}
				checkNothingLost(t, before, after, seen)
			}
			for _, event := range []string{"re-boost", "step-down", "ended", "scale-up"} {
				if seen[event] == 0 {
					t.Errorf("the year had no %s: %v", event, seen)
				}
			}
		})
	}
}

func checkNothingLost(t *testing.T, before, after *tuner.Result, seen map[string]int) {
	t.Helper()
	later := &tuner.Result{Clusters: slices.Concat(after.Clusters, after.History.Suspended)}
	for _, c := range slices.Concat(before.Clusters, before.History.Suspended) {
		cluster, _ := later.Cluster(c.Name)
		for _, then := range c.Recipes {
			ended := func(kind tuner.ChangeKind) bool {
				seen["ended"]++
				return slices.ContainsFunc(after.History.Ended, func(e tuner.Ending) bool {
					return e.Cluster == c.Name && e.Recipe == then.Name && e.Kind == kind && e.Reason != ""
				})
			}
			switch now := recipeIn(cluster, then.Name); {
			case now == nil:
				if !ended(tuner.PlanChange) {
					t.Fatalf("%s: %s/%s is gone without a reason", after.Date, c.Name, then.Name)
				}
			case then.HeapBoost != nil && now.HeapBoost == nil, then.DriverBoost != nil && now.DriverBoost == nil,
				then.ScaleUp != nil && now.ScaleUp == nil && !ended(tuner.ExecutorsChange):
				t.Fatalf("%s: a boost of %s/%s is gone without a reason", after.Date, c.Name, then.Name)
			case now.ScaleUp != nil:
				seen["scale-up"]++
			case then.HeapBoost != nil:
				b := now.HeapBoost
				if seen[string(b.State)]++; b.FailedHeap >= now.Executor.Heap || b.State == tuner.Holding && now.Executor.Heap < then.Executor.Heap {
					t.Fatalf("%s: %s/%s went from %s to %s: %+v", after.Date, c.Name, then.Name, then.Executor, now.Executor, b)
				}
			}
		}
		if cluster != nil && c.History.Promotion != nil && (cluster.History.Promotion == nil || cluster.Master.Memory < c.Master.Memory) {
			t.Fatalf("%s: %s lost its promotion", after.Date, c.Name)
		}
	}
}
