package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/internal/casetest"
)

// The clusters of the case auto-chain on which the Scala tuner goes wrong.
const (
	chainIgnoredKill = "dp-catalog-archive-1345"         // A3
	chainDemoted     = "cluster-wf-tickets-scoring-1115" // A4
	chainLost        = "cluster-wf-search-audit-1130"    // A6
	chainRescaled    = "cluster-wf-clicks-archive-1945"  // A9
)

func chainCase(t *testing.T) casetest.Case {
	cases := casetest.Cases(t)
	i := slices.IndexFunc(cases, func(c casetest.Case) bool { return c.Name() == "auto-chain" })
	if i < 0 {
		t.Fatal("there is no case auto-chain")
	}
	return cases[i]
}

// TestAutoChain runs the chain from each point at which a team could switch: with none, one or two dates of the Scala tuner's outputs.
func TestAutoChain(t *testing.T) {
	c := chainCase(t)
	for theirs, name := range []string{"all ours", "after its tune", "after its auto"} {
		t.Run(name, func(t *testing.T) {
			base := c.Base(t)
			for _, date := range c.Dates[:theirs] {
				if err := os.CopyFS(filepath.Join(base, "outputs", date), os.DirFS(c.Expected(date))); err != nil {
					t.Fatal(err)
				}
			}
			for _, step := range c.Steps {
				if !slices.Contains(c.Dates[:theirs], step.Date+step.Current) {
					command(t, c.Args(step, base)...).wantStatus(t, exitDone)
				}
			}
			for _, date := range append(slices.Clone(c.Dates[max(theirs, 1):]), "") {
				out := filepath.Join(base, "outputs", date)
				differences, err := casetest.Compare(out, c.Expected(date))
				if err != nil {
					t.Fatal(err)
				}
				var allowances []casetest.Allowance
				if date != "" {
					allowances = chainAllowances(t, c, date, out, theirs < 2)
				}
				t.Log(date, "differences by fault:", casetest.Check(t, differences, allowances))
			}
		})
	}
}

// chainFacts mends the clusters of the Scala tuner's outputs. A kill that it ignored on the second date is promoted for only if that date is ours.
func chainFacts(t *testing.T, c casetest.Case, date, out string, promoted bool) *caseFacts {
	second := c.Dates[1]
	c.Dates = []string{second}
	before := gatherCaseFacts(t, c, out)
	c.Dates = []string{date}
	f := gatherCaseFacts(t, c, out)
	for name, then := range before.clusters {
		now, kept := f.clusters[name]
		if !kept {
			now = then
		}
		now.jobs = then.jobs
		if name == chainDemoted {
			now.master = then.master
		} else if name == chainIgnoredKill && promoted {
			now.master = "c3-standard-44"
		}
		f.clusters[name] = now
	}
	f.checkTimelines(t)
	return f
}

func chainAllowances(t *testing.T, c casetest.Case, date, out string, promoted bool) []casetest.Allowance {
	f, last := chainFacts(t, c, date, out, promoted), date == c.Dates[2]
	const evolution = "_generation_summary_auto_tuner"
	promotionKeys := []string{"applied_driver_promotion", "driver_memory_gb", "driver_cores", "driver_memory_overhead_gb", "diagnostic_reason"}
	group := func(d casetest.Difference, code string) bool {
		return d.File == evolution+".json" && d.Under("boost_groups") == code
	}
	inSummary := func(d casetest.Difference) bool {
		return strings.HasPrefix(d.File, "_clusters-summary") || d.File == "_generation_summary.csv" || d.File == "_generation_summary.json"
	}
	oneMore := func(d casetest.Difference) bool { return caseNumber(d.Got) == caseNumber(d.Want)+1 }
	return []casetest.Allowance{
		{Fault: "none: files that it does not write", Explains: func(d casetest.Difference) bool {
			return d.Want == casetest.Absent && (d.File == "_changes.md" || strings.HasPrefix(d.File, ".sparktune-"))
		}},
		{Fault: "P11, day and month swapped", Explains: func(d casetest.Difference) bool {
			return d.Is("tuner_version") && d.Got == d.Want[:5]+d.Want[8:]+"_"+d.Want[5:7]
		}},
		{Fault: "P4, a policy that does not hold the cluster", Explains: func(d casetest.Difference) bool {
			return d.Is("autoscaling_policy", "max_workers_from_policy", "max_total_cores") && f.clusters[d.Cluster()].workers > 10 && f.rightShape(d)
		}},
		{Fault: "A3, a kill on a kept cluster ignored", Explains: func(d casetest.Difference) bool {
			return promoted && (d.Cluster() == chainIgnoredKill && (d.Is(promotionKeys...) || d.Is("master_machine_type") && f.rightShape(d)) ||
				group(d, "b14") && (d.Is(chainIgnoredKill) || d.Is("count", "count_new", "count_holding") && oneMore(d)) ||
				d.File == evolution+".txt" && d.Want == casetest.Absent && strings.Contains(d.Key(), "c3-highcpu-44 -> c3-standard-44") ||
				d.File == evolution+".txt" && d.Want == casetest.Absent && strings.Contains(d.Key(), chainIgnoredKill))
		}},
		{Fault: "A4, a new plan demotes the master", Explains: func(d casetest.Difference) bool {
			return last && d.Cluster() == chainDemoted && (d.Is(promotionKeys...) || d.Is("master_machine_type") && f.rightShape(d))
		}},
		{Fault: "A5, the exit code as a count", Explains: func(d casetest.Difference) bool { return d.Is("cur") && d.Want == "247" && d.Got == "1" }},
		{Fault: "A6, preserved recipes vanish", Explains: func(d casetest.Difference) bool {
			return last && d.Want == casetest.Absent && (d.Cluster() == chainLost || d.Is(d.Recipe()) && strings.Contains(d.Got, "keptWithoutCurrentDate:true"))
		}},
		{Fault: "A9, a scale-up repeats", Explains: func(d casetest.Difference) bool {
			held := map[string]string{
				"spark.dynamicAllocation.maxExecutors": "9", "to": "9", "appliedExecutorScaleFactor": "1.5", "cumulative_factor": "1.50",
				"state": "holding", "propagated": "true", "count_new": "0", "count_holding": "1",
			}
			return last && ((d.Cluster() == chainRescaled || group(d, "executor_scale")) && d.Got == held[d.Key()] ||
				d.File == evolution+".txt" && (strings.Contains(d.Key(), "9 -> 14") || strings.Contains(d.Key(), "9 -> 9")))
		}},
		{Fault: "A11, a boost strips the timeline and tags", Explains: func(d casetest.Difference) bool {
			return d.Want == casetest.Absent && d.Is("cost_timeline", "lastTunedDate", "keptWithoutCurrentDate")
		}},
		{Fault: "A12, an old date's cost", Explains: func(d casetest.Difference) bool {
			spans := slices.ContainsFunc(caseRows(t, c.Dir, "inputs", date, "b20*"), func(row map[string]string) bool { return row["cluster_name"] == d.Cluster() })
			return !spans && d.Is("cost_timeline") && d.Got == casetest.Absent
		}},
		{Fault: "A2, kept clusters left out of summaries", Explains: func(d casetest.Difference) bool {
			_, planned := f.clusters[d.Key()]
			return inSummary(d) && (planned && d.Want == casetest.Absent || f.rightTotal(d) || spells(d, map[string]float64{"total_clusters": float64(len(f.clusters))}))
		}},
		{Fault: "R3, stale totals", Explains: func(d casetest.Difference) bool {
			jobs := f.clusters[d.Cluster()].jobs
			byJobs := func(a, b string) int { return int(f.clusters[b].jobs - f.clusters[a].jobs) }
			return f.rightHeaps(d) || spells(d, map[string]float64{"no_of_jobs": jobs, "total_no_of_jobs": jobs}) ||
				d.Is("boostedMemoryHeapJobCount", "boostedMemoryHeapJobList") && d.Want == casetest.Absent && (d.Got == "0" || d.Got == "{}") ||
				d.File == "_clusters-summary_top_jobs.csv" && d.Is(casetest.Order) && slices.IsSortedFunc(strings.Split(d.Got, ",")[1:], byJobs)
		}},
		{Fault: "C3, the promoted master not priced", Explains: func(d casetest.Difference) bool {
			cluster := f.clusters[d.Cluster()]
			return f.rightOrder(d) || cluster.master != cluster.worker && (d.Is("master_machine_type") && f.rightShape(d) || f.rightCost(d))
		}},
	}
}
