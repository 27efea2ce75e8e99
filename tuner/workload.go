package tuner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
)

// describeWorkload joins metrics, logs, setups and settings into the workload, and applies the remedies.
// Of the current sizes, the user's settings beat the logs, and the logs beat the cluster's defaults.
func (c *clusterCase) describeWorkload(o Options) {
	w := &c.workload
	*w = strategy.Workload{Cluster: c.name, Rule: o.Demand, Spans: c.life.Incarnations(), Recipes: make([]strategy.Recipe, len(c.metrics))}
	for i, m := range c.metrics {
		w.Recipes[i] = strategy.Recipe{Name: m.Recipe, Metrics: m.Metrics}
		w.Concurrency = max(w.Concurrency, m.Concurrency)
	}
	c.queues = map[string]string{}
	c.addRuns()
	w.Concurrency = max(w.Concurrency, 1)
	c.evidence.Recipes = make([]string, len(w.Recipes))
	for i, r := range w.Recipes {
		c.evidence.Recipes[i] = r.Name
	}
	c.signals = diagnostics.Examine(c.evidence, o.Rules)
	remedies := remediesByRecipe(c.signals)
	w.PromoteMaster = slices.ContainsFunc(c.signals, func(s diagnostics.Signal) bool { return s.Remedy.PromoteMaster })
	today, _ := c.today()
	for i := range w.Recipes {
		c.size(&w.Recipes[i], today, remedies[w.Recipes[i].Name], o.HeapBoostFactor)
	}
	if today.Node.Memory > 0 && today.Workers.Memory > 0 && !strings.HasPrefix(today.Image, "1.") {
		w.KnownNodes = map[string]catalog.Node{today.Workers.Name: today.Node}
	}
	strained := w.PromoteMaster || slices.ContainsFunc(c.signals, func(s diagnostics.Signal) bool { return s.Remedy.KeepMaster })
	if strained && today.Master.Supported() {
		w.LeastMaster = today.Master.Machine
	}
	if today.Master.Count > 1 {
		w.Masters = 3
	}
	c.noteDefaults()
	c.noteUnusedSettings()
}

// remediesByRecipe joins the remedies that the tuner acts on; the largest size of each kind holds.
func remediesByRecipe(signals []diagnostics.Signal) map[string]diagnostics.Remedy {
	remedies := map[string]diagnostics.Remedy{}
	for _, signal := range signals {
		a, b := remedies[signal.Recipe], signal.Remedy
		a.BoostDriver, a.BoostExecutor = a.BoostDriver || b.BoostDriver, a.BoostExecutor || b.BoostExecutor
		a.Executor.Heap, a.Executor.Overhead = max(a.Executor.Heap, b.Executor.Heap), max(a.Executor.Overhead, b.Executor.Overhead)
		a.DriverHeap = max(a.DriverHeap, b.DriverHeap)
		remedies[signal.Recipe] = a
	}
	return remedies
}

// factorIf returns a recipe's boost factor, which is 0 for no boost.
func factorIf(ranOut bool, factor float64) float64 {
	if ranOut && factor > 1 {
		return factor
	}
	return 0
}

// size settles what a recipe has today and what it needs. It comes with the sizes from its logs, if any.
func (c *clusterCase) size(r *strategy.Recipe, today Setup, remedy diagnostics.Remedy, factor float64) {
	settings, logged := c.settings[r.Name], r.Current
	if logged.Cores > 0 && settings.Executor.Cores > 0 {
		r.Metrics = recount(r.Metrics, logged.Cores, settings.Executor.Cores)
	}
	standard, assumed := today.executor()
	r.Current, r.CurrentAssumed = cmp.Or(logged, standard), assumed && logged.Cores == 0 && settings.Executor.Cores == 0
	r.Current = overlay(r.Current, settings.Executor)
	r.Need = r.Current
	// A cluster's description lists Dataproc's default too, which nobody chose.
	r.DriverStated = settings.DriverHeap > 0 || cmp.Or(r.DriverNeed, today.DriverHeap, today.Master.DefaultDriverHeap()) != today.Master.DefaultDriverHeap()
	r.DriverNeed = cmp.Or(settings.DriverHeap, r.DriverNeed, today.DriverHeap)
	r.DriverNeed, r.DriverAssumed = cmp.Or(r.DriverNeed, today.Master.DefaultDriverHeap()), r.DriverNeed == 0 && today.Master.Memory > 0
	r.ClusterMode = r.ClusterMode || today.ClusterMode && !r.Logged
	r.MaxExecutors = settings.MaxExecutors
	if settings.Queue != "" {
		c.queues[r.Name] = settings.Queue
	}
	// A measured need is for the executor that was measured, and never lowers a heap that also ran out.
	if measured := remedy.Executor; r.Current.Cores > 0 && (logged.Cores == 0 || logged == r.Current) {
		if measured.Heap > r.Need.Heap || measured.Heap > 0 && !remedy.BoostExecutor {
			// The overhead was not measured, so it must not shrink with the heap.
			r.Need.Overhead, r.Need.Heap = r.Need.EffectiveOverhead(), measured.Heap
		}
		r.Need.Overhead = cmp.Or(measured.Overhead, r.Need.Overhead)
	}
	if remedy.DriverHeap > r.DriverNeed || remedy.DriverHeap > 0 && !remedy.BoostDriver {
		r.DriverNeed = remedy.DriverHeap
	}
	r.HeapFactor, r.DriverFactor = factorIf(remedy.BoostExecutor, factor), factorIf(remedy.BoostDriver, factor)
}

// overlay returns the executor with the parts that a job sets itself. The others it inherits, as in Spark.
func overlay(inherited, own catalog.Executor) catalog.Executor {
	e := catalog.Executor{
		Cores: cmp.Or(own.Cores, inherited.Cores), Heap: cmp.Or(own.Heap, inherited.Heap), Overhead: cmp.Or(own.Overhead, inherited.Overhead),
		OffHeap: cmp.Or(own.OffHeap, inherited.OffHeap), Python: cmp.Or(own.Python, inherited.Python),
	}
	if e.Cores == 0 {
		return catalog.Executor{}
	}
	return e
}

// recount restates executor counts for executors of other cores.
func recount(m strategy.Metrics, from, to int) strategy.Metrics {
	m.AvgExecutors = m.AvgExecutors * float64(from) / float64(to)
	m.P95Executors = m.P95Executors * float64(from) / float64(to)
	return m
}

// noteDefaults records which inputs were empty.
func (c *clusterCase) noteDefaults() {
	for _, m := range c.metrics {
		if len(m.Defaulted) > 0 {
			c.why = append(c.why, strategy.Reason{Code: "defaults", Recipe: m.Recipe, Message: "empty, so defaulted: " + strings.Join(m.Defaulted, ", ")})
		}
	}
}

func (c *clusterCase) noteUnusedSettings() {
	for name := range c.settings {
		if _, planned := slices.BinarySearch(c.evidence.Recipes, name); !planned {
			c.warn("settings-unused", name, "it has settings but no metrics")
		}
	}
}

func (c *clusterCase) warn(code sparktune.Code, recipe, format string, args ...any) {
	problem := warning(code, format, args...)
	problem.Cluster, problem.Recipe = c.name, recipe
	c.problems = append(c.problems, problem)
}

func warning(code sparktune.Code, format string, args ...any) sparktune.Problem {
	return sparktune.Problem{Severity: sparktune.Warning, Code: code, Message: fmt.Sprintf(format, args...)}
}
