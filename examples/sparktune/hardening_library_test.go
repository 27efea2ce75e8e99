package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/autotune/report"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/optimal"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/csvcodec"
	"github.com/sparktune/sparktune/tuner/deploy"
	"github.com/sparktune/sparktune/tuner/eventlog"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/mock"
	"github.com/sparktune/sparktune/tuner/output"
)

// An entryPoint calls the library, and returns the result as JSON.
type entryPoint struct {
	name string
	call func(context.Context) ([]byte, error)
}

type entryPoints struct {
	t    *testing.T
	list []entryPoint
}

// enter adds an entry point and returns one result of it, which the later ones then share, as a service's requests would.
func enter[T any](e *entryPoints, name string, call func(context.Context) (T, error)) T {
	e.list = append(e.list, entryPoint{name, func(ctx context.Context) ([]byte, error) {
		result, err := call(ctx)
		if err != nil {
			return nil, err
		}
		if evolution, ok := any(result).(*autotune.Evolution); ok {
			return json.Marshal(evolution.Result) // its options hold functions
		}
		return json.Marshal(result)
	}})
	result, err := call(e.t.Context())
	if err != nil {
		e.t.Fatalf("%s: %v", name, err)
	}
	return result
}

func withoutProblems[T any](result T, _ sparktune.Problems, err error) (T, error) { return result, err }

func allEntryPoints(t *testing.T) []entryPoint {
	e := &entryPoints{t: t}
	e.addFleet()
	e.addRuns()
	e.addQueues()
	return e.list
}

func (e *entryPoints) addFleet() {
	fleet := func(name string, week int) *tuner.Snapshot {
		files := enter(e, "mock.Fleet", func(ctx context.Context) (fs.FS, error) {
			return mock.Fleet(ctx, mock.Options{Scenario: "failing", Clusters: 2, Recipes: 2, Events: 3, Week: week})
		})
		return enter(e, "input.Base.Load", func(ctx context.Context) (*tuner.Snapshot, error) {
			return input.Base{FS: files}.Load(ctx, tuner.Date(name), input.Options{})
		})
	}
	first, second := fleet("2026_03_02", 0), fleet("2026_03_09", 1)
	enter(e, "input.Load", func(ctx context.Context) (*tuner.Snapshot, error) {
		return input.Load(ctx, os.DirFS("../sample/inputs/2026_03_02"), input.Options{})
	})
	rates := filepath.Join(writeFolder(e.t, map[string]string{"p.csv": "family,currency,vcpu_per_hour,gb_per_hour\ne2,EUR,0.03,0.004\n"}), "p.csv")
	machines := enter(e, "input.Base.LoadCatalog", func(ctx context.Context) (*catalog.Catalog, error) {
		return input.BaseAt("../sample").LoadCatalog(ctx, catalog.Options{}, input.Options{Prices: sparktune.SourceAt(rates)})
	})
	first.Runs = e.addLogs()

	cheapest := optimal.New(optimal.Options{})
	options := tuner.Options{Strategy: cheapest, Catalog: machines}
	result := enter(e, "tuner.Tune", func(ctx context.Context) (*tuner.Result, error) { return tuner.Tune(ctx, first, options) })
	enter(e, "tuner.Tune by default", func(ctx context.Context) (*tuner.Result, error) { return tuner.Tune(ctx, first, tuner.Options{}) })
	enter(e, "tuner.Refine", func(ctx context.Context) (*tuner.Result, error) { return tuner.Refine(ctx, first, result, options) })
	workloads := strategy.NewFleet(machines, strategy.Limits{}, []strategy.Workload{result.Clusters[0].Workload})
	for _, s := range []strategy.Strategy{strategy.Default(), cheapest} {
		enter(e, "strategy.Fleet.Plan with "+s.Name(), func(ctx context.Context) (strategy.FleetPlan, error) { return workloads.Plan(ctx, s) })
		enter(e, "Plan of "+s.Name(), func(ctx context.Context) (strategy.Plan, error) {
			return s.Plan(ctx, strategy.Request{Workload: result.Clusters[0].Workload, Catalog: machines})
		})
	}

	evolving := autotune.Options{Tuner: options}
	evolution := enter(e, "autotune.Evolve", func(ctx context.Context) (*autotune.Evolution, error) {
		return autotune.Evolve(ctx, autotune.Input{Reference: result, Current: second}, evolving)
	})
	enter(e, "autotune.Chain", func(ctx context.Context) (last *autotune.Evolution, err error) {
		for step, stepErr := range autotune.Chain(ctx, nil, func(yield func(*tuner.Snapshot, error) bool) { _ = yield(first, nil) && yield(second, nil) }, evolving) {
			last, err = step, stepErr
		}
		return last, err
	})
	enter(e, "autotune.Analyze", func(ctx context.Context) (*autotune.Analysis, error) {
		return autotune.Analyze(ctx, result, evolution.Result, evolving)
	})
	e.addOutputs(result, evolution)
}

func (e *entryPoints) addOutputs(result *tuner.Result, evolution *autotune.Evolution) {
	outputs, contended := e.t.TempDir(), e.t.TempDir()
	dir := filepath.Join(outputs, "2026_03_09")
	files := enter(e, "report.Files", func(ctx context.Context) ([]sparktune.File, error) { return report.Files(ctx, evolution) })
	enter(e, "output.Write", func(ctx context.Context) (struct{}, error) {
		return struct{}{}, output.Write(ctx, dir, evolution.Result, output.Options{Extra: files})
	})
	enter(e, "output.Read", func(ctx context.Context) (*tuner.Result, error) { return output.Read(ctx, dir, output.ReadOptions{}) })
	enter(e, "report.Index", func(ctx context.Context) (sparktune.File, error) {
		return withoutProblems(report.Index(ctx, os.DirFS(outputs), time.Unix(0, 0)))
	})
	diff := enter(e, "autotune.Compare", func(ctx context.Context) (*autotune.Diff, error) {
		return autotune.Compare(ctx, result, evolution.Result, autotune.DiffOptions{})
	})
	enter(e, "report.DiffFiles", func(ctx context.Context) ([]sparktune.File, error) {
		return report.DiffFiles(ctx, diff, sparktune.SourceAt(dir), sparktune.SourceAt(dir))
	})
	enter(e, "report.HTML", func(ctx context.Context) ([]byte, error) {
		return report.HTML(ctx, evolution.Result, report.HTMLOptions{Earlier: []*tuner.Result{result}})
	})
	export := enter(e, "deploy.Render", func(ctx context.Context) (*deploy.Export, error) { return deploy.Render(ctx, result, deploy.Options{}) })
	enter(e, "output.WriteFiles", func(ctx context.Context) (struct{}, error) {
		return struct{}{}, output.WriteFiles(ctx, contended, export.Files, output.FilesOptions{Set: "export"})
	})
}

func (e *entryPoints) addLogs() []diagnostics.Run {
	paths, _ := filepath.Glob(sampleLogs + "/*")
	log := fileBytes(e.t, paths[0])
	enter(e, "eventlog.Read", func(ctx context.Context) ([]diagnostics.Run, error) {
		return withoutProblems(eventlog.Read(ctx, bytes.NewReader(log), eventlog.Options{}))
	})
	return enter(e, "eventlog.ReadFS", func(ctx context.Context) ([]diagnostics.Run, error) {
		return withoutProblems(eventlog.ReadFS(ctx, os.DirFS(sampleLogs), eventlog.Options{}))
	})
}

func (e *entryPoints) addRuns() {
	type row struct {
		Workload string `csv:"workload"`
	}
	text := fileBytes(e.t, sampleRuns)
	enter(e, "csvcodec.Read", func(ctx context.Context) (csvcodec.Report, error) {
		return csvcodec.Read(ctx, bytes.NewReader(text), csvcodec.Options{}, func(*csvcodec.Row, *row) {})
	})
	runs := enter(e, "input.ReadRuns", func(ctx context.Context) (*input.Runs, error) {
		return input.ReadRuns(ctx, bytes.NewReader(text), input.RunsOptions{})
	})
	model := enter(e, "scaling.Fit", func(ctx context.Context) (*scaling.Model, error) {
		return scaling.Fit(ctx, runs.Samples, scaling.FitOptions{})
	})
	space, _, spaceErr := runs.Space("nightly-etl")
	estimator, err := optimal.FromRuns(model, "nightly-etl")
	if err := errors.Join(spaceErr, err); err != nil {
		e.t.Fatal(err)
	}
	enter(e, "optimal.Search", func(ctx context.Context) (*optimal.SearchResult, error) {
		return optimal.Search(ctx, space, estimator, optimal.SearchOptions{MaxWorkers: 8})
	})
}

func (e *entryPoints) addQueues() {
	var files []sparktune.Source
	for _, name := range []string{"capacity-scheduler.xml", "scheduler.json", "nodes.json", "apps.json"} {
		files = append(files, sparktune.SourceAt(yarnSample+name))
	}
	cluster := enter(e, "yarn.Load", func(ctx context.Context) (*yarn.Cluster, error) { return yarn.Load(ctx, files, yarn.Options{}) })
	enter(e, "yarn.Cluster.Capacity", func(ctx context.Context) (*yarn.Capacities, error) {
		return cluster.Capacity(ctx, yarn.CapacityOptions{})
	})
	enter(e, "yarn.Cluster.Metrics", func(ctx context.Context) (*yarn.Metrics, error) { return cluster.Metrics(ctx, yarn.MetricsOptions{}) })
	enter(e, "yarn.Cluster.DryRun", func(ctx context.Context) (*yarn.DryRun, error) { return cluster.DryRun(ctx, yarn.DryRunOptions{}) })
	enter(e, "yarn.Cluster.WhatIf", func(ctx context.Context) (*yarn.Outcome, error) {
		return cluster.WhatIf(ctx, yarn.Request{Executor: yarn.Resources{Memory: 4096, VCores: 2}, Executors: 8}, yarn.WhatIfOptions{})
	})
}

func (p entryPoint) alone(t *testing.T) []byte {
	result, err := p.call(t.Context())
	if err != nil {
		t.Fatalf("%s: %v", p.name, err)
	}
	return result
}

func TestSixteenCallersGetWhatOneGets(t *testing.T) {
	for _, entry := range allEntryPoints(t) {
		want := entry.alone(t)
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() {
				if got, err := entry.call(t.Context()); err != nil || !bytes.Equal(got, want) {
					t.Errorf("%s gave another result beside other callers, or %v", entry.name, err)
				}
			})
		}
		callers.Wait()
	}
}

// A call that is cancelled midway may also finish, but never with part of its result.
func TestACancelledCallReturnsItsErrorAndLeavesNoGoroutine(t *testing.T) {
	before := goleak.IgnoreCurrent()
	for _, entry := range allEntryPoints(t) {
		want := entry.alone(t)
		for looks, cancelled := int64(0), true; cancelled; looks += 1 + looks/2 {
			ctx := newFuse(t, looks)
			got, err := entry.call(ctx)
			if finished := looks > 0 && err == nil && bytes.Equal(got, want); !finished && !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled at look %d: got %d of %d bytes, and %v", entry.name, looks, len(got), len(want), err)
			}
			cancelled = ctx.blown()
		}
		if err := goleak.Find(before); err != nil {
			t.Fatalf("%s: %v", entry.name, err)
		}
	}
}
