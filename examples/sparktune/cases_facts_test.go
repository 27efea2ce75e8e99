package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/internal/casetest"
)

// caseFacts work out the right values from a case's own files, in floats and without the library.
type caseFacts struct {
	name, date string
	refined    bool
	clusters   map[string]caseCluster
	files      map[string]caseTuned // ours, by name
	machines   map[string]caseMachine
	targets    map[string]float64 // primary and secondary workers, by cluster and time
	driverOOMs map[string]bool    // by cluster and recipe
	strayOOMs  map[string]bool    // by cluster and job
}

type caseMachine struct{ vcpus, gb, price float64 }

type caseCluster struct {
	worker, master string
	workers, jobs  float64
	secondary      bool
}

type caseTuned struct {
	ClusterConf map[string]struct {
		Workers float64 `json:"num_workers"`
		Master  string  `json:"master_machine_type"`
		Worker  string  `json:"worker_machine_type"`
	}
	RecipeSparkConf map[string]struct{ SparkOptsMap map[string]string }
	Timeline        struct {
		Incarnations []struct{ Intervals []caseInterval }
	} `json:"cost_timeline"`
}

type caseInterval struct {
	From    time.Time `json:"from_ts"`
	To      time.Time `json:"to_ts"`
	Workers float64
}

// caseNumber takes an empty cell as 0, and drops the unit of a size.
func caseNumber(text string) float64 {
	x, _ := strconv.ParseFloat(strings.TrimSuffix(text, "g"), 64)
	return x
}

// caseRows reads the CSV that matches the pattern, if there is one.
func caseRows(t *testing.T, pattern ...string) (rows []map[string]string) {
	paths, _ := filepath.Glob(filepath.Join(pattern...))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		records, parseErr := csv.NewReader(strings.NewReader(string(data))).ReadAll()
		if err := cmp.Or(err, parseErr); err != nil {
			t.Fatal(err)
		}
		for _, record := range records[1:] {
			row := map[string]string{}
			for i, cell := range record {
				row[records[0][i]] = strings.Trim(cell, `"`)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func caseFiles(t *testing.T, dir string) map[string]caseTuned {
	paths, _ := filepath.Glob(filepath.Join(dir, "*-tuned.json"))
	files := map[string]caseTuned{}
	for _, path := range paths {
		var file caseTuned
		data, err := os.ReadFile(path)
		if err := cmp.Or(err, json.Unmarshal(data, &file)); err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = file
	}
	return files
}

func gatherCaseFacts(t *testing.T, c casetest.Case, out string) *caseFacts {
	f := &caseFacts{
		name: c.Name(), date: c.Dates[0], refined: slices.ContainsFunc(c.Steps, func(s casetest.Step) bool { return s.Command == "refine" }),
		clusters: map[string]caseCluster{}, files: caseFiles(t, out), machines: map[string]caseMachine{},
		targets: map[string]float64{}, driverOOMs: map[string]bool{}, strayOOMs: map[string]bool{},
	}
	for _, rate := range caseRows(t, c.Dir, "..", "prices.csv") {
		for _, m := range caseRows(t, c.Dir, "..", "machines.csv") {
			if vcpus, gb := caseNumber(m["vcpus"]), caseNumber(m["memory_gb"]); strings.HasPrefix(m["name"], rate["family"]+"-") {
				f.machines[m["name"]] = caseMachine{vcpus, gb, vcpus*caseNumber(rate["vCpu_eur_per_hour"]) + gb*caseNumber(rate["memGb_eur_per_hour"])}
			}
		}
	}
	for _, file := range caseFiles(t, c.Expected(f.date)) {
		for name, conf := range file.ClusterConf {
			if plan, mended := mendedPlans()[f.name+"/"+name]; mended {
				conf.Worker, conf.Master, conf.Workers = plan.machine, plan.machine, float64(plan.workers)
			}
			f.clusters[name] = caseCluster{worker: conf.Worker, master: conf.Master, workers: conf.Workers, jobs: float64(len(file.RecipeSparkConf))}
		}
	}
	for _, row := range caseRows(t, c.Dir, "inputs", f.date, "b21*") {
		cluster, planned := f.clusters[row["cluster_name"]]
		at, err := time.Parse(time.RFC3339, strings.NewReplacer(" UTC", "Z", " ", "T").Replace(row["event_ts"]))
		if planned && err == nil && strings.EqualFold(row["state"], "RECOMMENDING") && row["target_primary_workers"] != "" {
			f.targets[row["cluster_name"]+at.UTC().String()] = caseNumber(row["target_primary_workers"]) + caseNumber(row["target_secondary_workers"])
			cluster.secondary = cluster.secondary || caseNumber(row["target_secondary_workers"])+caseNumber(row["current_secondary_workers"]) > 0
			f.clusters[row["cluster_name"]] = cluster
		}
	}
	for _, row := range caseRows(t, c.Dir, "inputs", f.date, "b16*") {
		if _, planned := f.clusters[row["cluster_name"]]; row["is_java_heap"] == "true" && !planned {
			f.strayOOMs[row["cluster_name"]+"/"+row["job_id"]] = true
		} else if row["is_java_heap"] == "true" && row["is_lost_task"] != "true" {
			f.driverOOMs[row["cluster_name"]+"/"+row["recipe_filename"]] = true
		}
	}
	return f
}

// checkTimelines holds our intervals against b21, so that costs may be worked out from them.
func (f *caseFacts) checkTimelines(t *testing.T) {
	for name := range f.clusters {
		for _, interval := range f.intervals(name, "", "") {
			if want, logged := f.targets[name+interval.From.String()]; logged && interval.Workers != want {
				t.Errorf("%s has %v workers from %v, and b21 says %v", name, interval.Workers, interval.From, want)
			}
		}
	}
}

// intervals returns those of a cluster, or only those that have the indexes.
func (f *caseFacts) intervals(cluster, incarnation, interval string) (found []caseInterval) {
	for i, in := range f.files[cluster+"-auto-scale-tuned.json"].Timeline.Incarnations {
		for j, each := range in.Intervals {
			if cmp.Or(incarnation, strconv.Itoa(i)) == strconv.Itoa(i) && cmp.Or(interval, strconv.Itoa(j)) == strconv.Itoa(j) {
				found = append(found, each)
			}
		}
	}
	return found
}

// spells reports whether the difference's own value is the figure of its key, to its last place.
func spells(d casetest.Difference, figures map[string]float64) bool {
	want, known := figures[d.Key()]
	got, err := strconv.ParseFloat(d.Got, 64)
	_, fraction, _ := strings.Cut(d.Got, ".")
	return known && err == nil && math.Abs(got-want) < 0.51*math.Pow10(-len(fraction))
}

func (f *caseFacts) costs(cluster string, intervals []caseInterval) map[string]float64 {
	worker, master := f.machines[f.clusters[cluster].worker].price, f.machines[f.clusters[cluster].master].price
	hours, workerHours, least, most := 0.0, 0.0, math.Inf(1), 0.0
	for _, interval := range intervals {
		length := interval.To.Sub(interval.From).Hours()
		hours, workerHours, least, most = hours+length, workerHours+length*interval.Workers, min(least, interval.Workers), max(most, interval.Workers)
	}
	total := worker*workerHours + master*hours
	return map[string]float64{
		"worker_hourly_eur": worker, "master_hourly_eur": master, "worker_cost_eur": worker * workerHours, "master_cost_eur": master * hours,
		"seg_cost_eur": total, "total_cost_eur": total, "estimated_cost_eur": total, "workers": most,
		"avg_workers": workerHours / hours, "min_workers": least, "max_workers": most,
		"real_used_avg_num_of_workers": workerHours / hours, "real_used_min_workers": least, "real_used_max_workers": most,
	}
}

func (f *caseFacts) rightCost(d casetest.Difference) bool {
	return spells(d, f.costs(d.Cluster(), f.intervals(d.Cluster(), d.Under("incarnations"), d.Under("intervals"))))
}

// ceiling is the policy's maximum: that of the four policies up to 10 workers, then a quarter more.
func (c caseCluster) ceiling() float64 {
	if c.workers > 10 {
		return math.Ceil(c.workers * 1.25)
	}
	return max(4, 2*math.Ceil(c.workers/2))
}

func (c caseCluster) family() string { return strings.Split(c.worker, "-")[0] }

func (f *caseFacts) rightShape(d casetest.Difference) bool {
	c := f.clusters[d.Cluster()]
	m := f.machines[c.worker]
	texts := map[string]string{
		"worker_machine_type": c.worker, "master_machine_type": c.master, "worker_family": c.family(), "autoscaling_policy": "sparktune-" + d.Cluster(),
	}
	return d.Got != "" && d.Got == texts[d.Key()] || spells(d, map[string]float64{
		"num_workers": c.workers, "num_of_workers": c.workers, "total_cores": c.workers * m.vcpus, "cluster_max_total_cores": c.workers * m.vcpus,
		"cluster_max_total_memory_gb": c.workers * m.gb, "max_workers_from_policy": c.ceiling(), "max_total_cores": c.ceiling() * m.vcpus,
	})
}

// rightTotal checks a sum over the fleet, a family or a machine type.
func (f *caseFacts) rightTotal(d casetest.Difference) bool {
	family, byMachine := d.Under("quota_usage_by_family"), strings.Contains(d.File, "global") && len(d.Path) > 0
	sums := map[string]float64{"used_cores": 0, "pct_used": 0, "clusters_with_diagnostic_overrides": 0}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f.clusters)) {
		c := f.clusters[name]
		if family != "" && c.family() != family || byMachine && c.worker != d.Path[0] {
			continue
		}
		vcpus, quota := f.machines[c.worker].vcpus, cmp.Or(map[string]float64{"e2": 5000, "n2": 5000, "n2d": 3000}[family], 500)
		for key, x := range map[string]float64{
			"total_predicted_nodes": c.workers + 1, "total_max_nodes": c.ceiling() + 1, "used_cores": c.workers * vcpus, "pct_used": 100 * c.workers * vcpus / quota,
			"ESTIMATED_MAX_NO_OF_WORKERS": c.workers, "ESTIMATED_MAX_NO_OF_CORES": c.workers * vcpus,
			"REAL_MAX_NO_OF_WORKERS": c.ceiling(), "REAL_MAX_NO_OF_CORES": c.ceiling() * vcpus,
		} {
			sums[key] += x
		}
		if names = append(names, name); c.master != c.worker {
			sums["clusters_with_diagnostic_overrides"]++
		}
	}
	if list := strings.Join(names, ";"); byMachine && len(d.Path) == 1 {
		return d.Got == casetest.Absent && list == "" || strings.HasSuffix(d.Got, "CLUSTERS_LIST:"+list+"}")
	} else if d.Is("CLUSTERS_LIST") {
		return d.Got == list
	}
	return spells(d, sums)
}

func (f *caseFacts) rightOrder(d casetest.Difference) bool {
	figure := map[string]func(string) float64{
		"_clusters-summary.csv":                    func(name string) float64 { return 1e6*f.clusters[name].workers + f.clusters[name].jobs },
		"_clusters-summary_num_of_workers.csv":     func(name string) float64 { return f.clusters[name].workers },
		"_clusters-summary_estimated_cost_eur.csv": func(name string) float64 { return f.costs(name, f.intervals(name, "", ""))["total_cost_eur"] },
	}[strings.Replace(d.File, "-only-clusters-wf", "", 1)]
	return figure != nil && d.Is(casetest.Order) && len(d.Path) == 1 &&
		slices.IsSortedFunc(strings.Split(d.Got, ",")[1:], func(a, b string) int { return cmp.Compare(figure(b), figure(a)) })
}

// rightHeaps checks a total of memory against the properties in the same file.
func (f *caseFacts) rightHeaps(d casetest.Difference) bool {
	sums := map[string]float64{}
	for name, recipe := range f.files[d.File].RecipeSparkConf {
		heaps := func(bound string) float64 {
			count := cmp.Or(recipe.SparkOptsMap["spark.dynamicAllocation."+bound], recipe.SparkOptsMap["spark.executor.instances"])
			return caseNumber(count) * caseNumber(recipe.SparkOptsMap["spark.executor.memory"])
		}
		if sums["accumulated_max_total_memory_per_jobs_gb"] += heaps("maxExecutors"); name == d.Recipe() {
			sums["total_executor_minimum_allocated_memory_gb"], sums["total_executor_maximum_allocated_memory_gb"] = heaps("minExecutors"), heaps("maxExecutors")
		}
	}
	return spells(d, sums)
}

// rightDriverBoost wants the factor on Dataproc's default heap, a quarter of the master, and none on the executors.
func (f *caseFacts) rightDriverBoost(d casetest.Difference) bool {
	const factor = 1.5
	return f.driverOOMs[d.Cluster()+"/"+d.Recipe()] && (f.rightHeaps(d) ||
		d.Is("appliedMemoryHeapBoostFactor") && d.Got == casetest.Absent ||
		d.Is("appliedDriverHeapBoostFactor") && caseNumber(d.Got) == factor ||
		d.Is("spark.executor.memory") && math.Ceil(caseNumber(d.Got)*factor) == caseNumber(d.Want) ||
		d.Is("spark.driver.memory") && caseNumber(d.Got) == math.Ceil(f.machines[f.clusters[d.Cluster()].master].gb/4*factor))
}
