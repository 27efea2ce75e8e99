package main

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/casetest"
)

// TestScalaTunersCases runs each single-date case, and allows no difference but those of the faults below.
func TestScalaTunersCases(t *testing.T) {
	for _, c := range casetest.Cases(t) {
		if c.Command != "tune" {
			continue
		}
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			base, date := c.Base(t), c.Dates[0]
			for _, step := range c.Steps {
				command(t, c.Args(step, base)...).wantStatus(t, 0)
			}
			out := filepath.Join(base, "outputs", date)
			differences, err := casetest.Compare(out, c.Expected(date))
			if err != nil {
				t.Fatal(err)
			}
			facts := gatherCaseFacts(t, c, out)
			facts.checkTimelines(t)
			t.Log("differences by fault:", casetest.Check(t, differences, facts.allowances()))
		})
	}
}

// A mendedPlan is what is right for a cluster that the Scala tuner plans wrongly.
type mendedPlan struct {
	fault, machine string
	workers        int
	properties     map[string]string // by recipe and property
}

func mendedPlans() map[string]mendedPlan {
	return map[string]mendedPlan{
		// 100 executors × 7 jobs × 1.1, at 4 a worker. With that room, P2's counts are in order too.
		"known-bad-plans/cluster-wf-billing-scoring-0735": {"P1", "n2d-highmem-32", 193, map[string]string{
			"_billing_refund_snapshot.json spark.executor.instances":                 "100",
			"_billing_refund_snapshot.json spark.dynamicAllocation.initialExecutors": "62",
			"_billing_refund_snapshot.json spark.dynamicAllocation.maxExecutors":     "100",
		}},
		// 50 × 1.1 is 55. The cluster above has used up the quota of n2d.
		"known-bad-plans/cluster-wf-fraud-audit-1915": {"P7", "n2-highmem-32", 14, map[string]string{
			"_fraud_account_validate.json spark.executor.instances": "55",
		}},
		// 12 executors of 48g, at 2 a worker.
		"known-bad-plans/dp-invoices-nightly-0730": {"P3", "e2-standard-32", 6, nil},
	}
}

// allowances name the faults of the Scala tuner. Each demands the right value.
func (f *caseFacts) allowances() []casetest.Allowance {
	all := []casetest.Allowance{
		{Fault: "P11, day and month swapped", Explains: func(d casetest.Difference) bool { return d.Is("tuner_version") && d.Got == f.date }},
		{Fault: "P4, a policy that does not hold the cluster", Explains: func(d casetest.Difference) bool {
			if d.Is("total_max_nodes", "REAL_MAX_NO_OF_WORKERS", "REAL_MAX_NO_OF_CORES") {
				return f.rightTotal(d)
			}
			return d.Is("autoscaling_policy", "max_workers_from_policy", "max_total_cores") && f.clusters[d.Cluster()].workers > 10 && f.rightShape(d)
		}},
		{Fault: "C6, the largest minimum", Explains: func(d casetest.Difference) bool { return d.Is("real_used_min_workers") && f.rightCost(d) }},
		{Fault: "C2, secondary workers ignored", Explains: func(d casetest.Difference) bool {
			return f.clusters[d.Cluster()].secondary && f.rightCost(d)
		}},
		{Fault: "C3, the promoted master not priced", Explains: func(d casetest.Difference) bool {
			c := f.clusters[d.Cluster()]
			return c.master != c.worker && (d.Is("master_machine_type") && f.rightShape(d) ||
				d.Is("master_hourly_eur", "master_cost_eur", "seg_cost_eur", "total_cost_eur", "estimated_cost_eur") && f.rightCost(d))
		}},
		{Fault: "C2 and C3, the order of costs", Explains: func(d casetest.Difference) bool {
			return d.File == "_clusters-summary_estimated_cost_eur.csv" && f.rightOrder(d)
		}},
		{Fault: "C9, overrides of clusters that were not planned", Explains: func(d casetest.Difference) bool {
			return d.Is("clusters_with_diagnostic_overrides") && f.rightTotal(d)
		}},
		{Fault: "R1, a driver's error raises the executors", Explains: f.rightDriverBoost},
		{Fault: "R2, refine drops the timeline", Explains: func(d casetest.Difference) bool {
			return f.refined && d.Is("cost_timeline") && d.Want == casetest.Absent
		}},
		{Fault: "R3, stale totals", Explains: func(d casetest.Difference) bool { return f.refined && f.rightHeaps(d) }},
		{Fault: "R5, an error on an unknown cluster vanishes", Explains: func(d casetest.Difference) bool {
			if d.Is("unresolved_count") {
				want, _ := strconv.Atoi(d.Want)
				return d.Got == strconv.Itoa(want+len(f.strayOOMs))
			}
			wholeFile := d.File == "_not_boosted_recipes.json" && len(d.Path) == 0 && len(f.strayOOMs) > 0
			return d.Want == casetest.Absent && (wholeFile || f.strayOOMs[d.Under("entries")])
		}},
	}
	plans := mendedPlans()
	for _, key := range slices.Sorted(maps.Keys(plans)) {
		if cluster, ours := strings.CutPrefix(key, f.name+"/"); ours {
			all = append(all, casetest.Allowance{Fault: plans[key].fault + ", a wrong plan", Explains: func(d casetest.Difference) bool {
				if d.Cluster() == "" {
					return f.rightTotal(d) || f.rightOrder(d)
				}
				return d.Cluster() == cluster && (f.rightShape(d) || f.rightCost(d) || f.rightHeaps(d) || d.Got == plans[key].properties[d.Recipe()+" "+d.Key()])
			}})
		}
	}
	return all
}
