package mock

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/rows"
)

// A witness says what the logs of one cluster would show on one day.
type witness struct {
	cluster
	Options
}

func (w witness) dice(subject string) *rand.Rand {
	return dice(w.Seed, w.name+" "+subject, w.Week)
}

// stamp spells a time as BigQuery's console does.
func stamp(t time.Time) string { return t.Format("2006-01-02 15:04:05.000000 UTC") }

func (w witness) metrics(yield func(rows.Metrics) bool) {
	random := w.dice("metrics")
	for _, r := range w.recipes {
		// The recipe's own shape does not change from week to week; only its timing wobbles.
		shape := dice(w.Seed, w.name+" "+r.name, 0)
		hundredths, mean := r.peak*between(shape, 45, 80), percent(r.duration, between(random, 99, 101))
		if !yield(rows.Metrics{
			Key:          rows.Key{Cluster: w.name, Recipe: r.name},
			AvgExecutors: fmt.Sprintf("%d.%02d", hundredths/100, hundredths%100),
			P95Executors: strconv.Itoa(r.peak),
			AvgDuration:  strconv.FormatInt(mean.Milliseconds(), 10),
			P95Duration:  strconv.FormatInt(percent(mean, between(shape, 115, 150)).Milliseconds(), 10),
			Runs:         strconv.Itoa(r.runs),
			SecondsAtCap: strconv.Itoa(r.capped * int(mean/time.Second) / 3),
			RunsAtCap:    strconv.Itoa(r.capped),
			TotalRuns:    strconv.Itoa(r.runs),
			CapFraction:  strconv.FormatFloat(float64(r.capped)/float64(r.runs), 'f', 4, 64),
			Concurrency:  strconv.Itoa(w.concurrency),
		}) {
			return
		}
	}
}

// lives yields each incarnation's start and length.
func (w witness) lives() iter.Seq2[time.Time, time.Duration] {
	return func(yield func(time.Time, time.Duration) bool) {
		random := w.dice("lives")
		for i := range w.incarnations {
			delay := w.created + time.Duration(i)*day/time.Duration(w.incarnations) + time.Duration(random.IntN(40_000))*time.Millisecond
			if !yield(w.Date.Time().Add(delay).Truncate(time.Millisecond), percent(w.life, between(random, 95, 105))) {
				return
			}
		}
	}
}

func (w witness) spans(yield func(rows.Span) bool) {
	setup := rows.Setup{
		MasterType: w.master, Masters: "1", WorkerType: w.worker, Workers: strconv.Itoa(w.workers),
		MasterDiskType: "pd-standard", MasterDiskGB: "1000", WorkerDiskType: "pd-standard", WorkerDiskGB: "1000", Image: "2.2-debian12",
	}
	if w.mostSecondary > 0 {
		setup.Secondary, setup.SecondaryKind = "0", "SPOT"
	}
	if w.executorHeap != "" {
		setup.ExecutorCores, setup.ExecutorHeap, setup.DriverHeap = "8", w.executorHeap, "4g"
	}
	index := 0
	for start, length := range w.lives() {
		index++
		if !yield(rows.Span{Cluster: w.name, Index: strconv.Itoa(index), Start: stamp(start), End: stamp(start.Add(length)), Setup: setup}) {
			return
		}
	}
}

// autoscaler walks the group that scales between its bounds. Every fourth row is a cooldown.
func (w witness) autoscaler(yield func(rows.Autoscaler) bool) {
	least, most := w.workers, w.mostWorkers
	if w.mostSecondary > 0 {
		least, most = 0, w.mostSecondary
	}
	if most <= least {
		return
	}
	random, stride := w.dice("autoscaler"), max((most-least)/2, 1)
	for start, length := range w.lives() {
		size := least
		for i := range w.Events {
			at := start.Add(length / time.Duration(w.Events+1) * time.Duration(i+1))
			row := rows.Autoscaler{Cluster: w.name, Time: stamp(at), State: "COOLDOWN"}
			if i%4 != 3 {
				target := min(max(size+between(random, -stride, stride)+either(i < w.Events/3, 1, 0), least), most)
				row.State, row.CurrentPrimary, row.TargetPrimary = "RECOMMENDING", strconv.Itoa(size), strconv.Itoa(target)
				if w.mostSecondary > 0 {
					row.CurrentSecondary, row.TargetSecondary = row.CurrentPrimary, row.TargetPrimary
					row.CurrentPrimary, row.TargetPrimary = strconv.Itoa(w.workers), strconv.Itoa(w.workers)
				}
				size = target
			}
			if !yield(row) {
				return
			}
		}
	}
}

// A failure is one run that went wrong.
type failure struct {
	recipe
	jobID string
	at    time.Time
}

// failures gives each troubled recipe one failed run in each incarnation.
func (w witness) failures(yield func(failure) bool) {
	random := w.dice("failures")
	for _, r := range w.recipes {
		if r.trouble == healthy {
			continue
		}
		for start, length := range w.lives() {
			at := start.Add(percent(length, between(random, 20, 90)))
			stem := strings.ReplaceAll(strings.TrimSuffix(r.name, ".json"), "_", "-")
			if !yield(failure{r, stem + at.Format("-20060102-1504"), at}) {
				return
			}
		}
	}
}

func (w witness) exits(yield func(rows.Exit) bool) {
	for f := range w.failures {
		// A JSON string keeps its quotes in an export, so the file has """name""".
		if !yield(rows.Exit{Time: stamp(f.at), JobID: f.jobID, Cluster: `"` + w.name + `"`, Code: either(f.trouble == driverKilled, "247", "1")}) {
			return
		}
	}
}

func (w witness) ooms(yield func(rows.OOM) bool) {
	const heapSpace = "java.lang.OutOfMemoryError: Java heap space"
	for f := range w.failures {
		lostTask := f.trouble == executorOOM
		message := either(lostTask, "Lost task 7.0 in stage 3.0 (TID 412, executor 2): ", `Exception in thread "main" `) + heapSpace
		if (lostTask || f.trouble == driverOOM) && !yield(rows.OOM{
			JobID: f.jobID, Cluster: w.name, Recipe: f.name, Time: stamp(f.at), LostTask: strconv.FormatBool(lostTask), Heap: "true", Message: message,
		}) {
			return
		}
	}
}

func (w witness) dag(yield func(rows.DAG) bool) {
	if len(w.recipes) > 0 {
		yield(rows.DAG{DAG: "dag_" + w.shortName(), Cluster: w.name})
	}
}

func (w witness) timer(yield func(rows.Timer) bool) {
	if len(w.recipes) > 0 {
		yield(rows.Timer{Cluster: w.name, Timer: "timer_" + w.shortName(), Time: time.Time{}.Add(w.created).Format("15:04")})
	}
}

func (w witness) shortName() string {
	return strings.ReplaceAll(strings.TrimPrefix(strings.TrimPrefix(w.name, "cluster-wf-"), "dp-"), "-", "_")
}
