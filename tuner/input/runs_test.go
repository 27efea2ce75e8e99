package input_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/strategy/optimal"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/sparktune/sparktune/tuner/input"
)

const runsHeader = "workload,machine,vcpus,memory_gb,price_per_hour,workers,seconds\n"

func TestRunsTakeKnownShapesFromTheCatalog(t *testing.T) {
	runs, err := input.ReadRuns(t.Context(), strings.NewReader("Workload;Machine;Workers;Seconds\netl;N2-Standard-8;4;612,5\n"), input.RunsOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if s := runs.Samples[0]; s.Machine.Name != "n2-standard-8" || s.Machine.Memory != 32*sparktune.GiB || s.Workers != 4 || s.Time != 612500*time.Millisecond {
		t.Errorf("got %+v", s)
	}
	if _, _, err := runs.Space("etl"); err == nil || !strings.Contains(err.Error(), "price_per_hour") {
		t.Errorf("a space without prices gave %v", err)
	}
}

func TestBadRunsNameTheirCause(t *testing.T) {
	for rows, want := range map[string]string{
		"etl,m,4,16,1,2,0":                   "runs.csv:2: column seconds",
		"etl,m,4,16,1,2,-5":                  "runs.csv:2: column seconds",
		"etl,m,4,16,1,2,NaN":                 "runs.csv:2: column seconds",
		"etl,m,4,16,1,2,":                    "runs.csv:2: column seconds",
		"etl,m,4,16,1,0,5":                   "runs.csv:2: column workers",
		"etl,m,4,16,-1,2,5":                  "runs.csv:2: column price_per_hour",
		"etl,m,,,1,2,5":                      "vcpus and memory_gb are needed",
		"etl,m,4,16,1,2,5\netl,m,8,16,1,4,5": `runs.csv:3: column machine: "m" has 8 vCPUs`,
		"":                                   "no usable runs",
	} {
		_, err := input.ReadRuns(t.Context(), strings.NewReader(runsHeader+rows), input.RunsOptions{Name: "runs.csv"})
		if _, ok := errors.AsType[*sparktune.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", rows, err, want)
		}
	}
}

func TestRunsSpaceNeverTakesAMissingPriceForZero(t *testing.T) {
	text := runsHeader + "etl,a,4,16,0.2,2,50\netl,a,4,16,0.3,4,30\netl,b,4,16,,2,9\netl,c,4,16,0,2,9\netl,tiny,2,4,0.1,2,90\nother,a,4,16,7,2,9\n"
	runs, err := input.ReadRuns(t.Context(), strings.NewReader(text), input.RunsOptions{})
	if err != nil {
		t.Fatal(err)
	}
	space, problems, err := runs.Space("etl")
	if err != nil || len(space.Workers) != 2 || len(space.Drivers) != 1 || space.Drivers[0].Hourly.String() != "0.3" || len(problems) != 3 {
		t.Errorf("got %+v, %v, %v", space, problems, err)
	}
}

// Whatever reads must also fit and search, with bands in order and the same answer pruned or not.
func FuzzReadRuns(f *testing.F) {
	f.Add(runsHeader + "etl,a,4,16,0.2,2,50\netl,a,4,16,0.2,8,20\netl,b,8,16,0.3,3,1e2\netl,b,8,16,0.3,5,70\netl,b,8,16,0.3,9,71\n")
	f.Add("job;workload;machine;workers;seconds\nj;w;n2-standard-4;1;0,001\nj;v;e2-custom-2-4096;100000;9999999\n")
	f.Fuzz(func(t *testing.T, text string) {
		runs, err := input.ReadRuns(t.Context(), strings.NewReader(text), input.RunsOptions{SkipBadRows: true})
		if err != nil {
			return
		}
		first := runs.Samples[0]
		model, err := scaling.Fit(t.Context(), runs.Samples, scaling.FitOptions{Form: []scaling.Form{scaling.Pooled, scaling.Ernest}[len(text)%2]})
		if err != nil {
			t.Fatal(err)
		}
		curve, _ := model.Curve(first.Workload, first.Machine)
		for _, workers := range []int{1, 7, scaling.MaxWorkers} {
			if p := curve.Predict(workers); p.Low <= 0 || p.Low > p.Time || p.Time > p.High {
				t.Fatalf("%d workers: %+v", workers, p)
			}
		}
		space, _, err := runs.Space(first.Workload)
		if err != nil {
			return
		}
		estimator, _ := optimal.FromRuns(model, first.Workload)
		pruned, err := optimal.Search(t.Context(), space, estimator, optimal.SearchOptions{MaxWorkers: 12, MaxTime: time.Minute})
		if err != nil {
			return
		}
		full, _ := optimal.Search(t.Context(), space, estimator, optimal.SearchOptions{MaxWorkers: 12, MaxTime: time.Minute, Exhaustive: true})
		if len(full.Frontier) != len(pruned.Frontier) || full.Best != nil && !full.Best.Price.Equal(pruned.Best.Price) {
			t.Fatalf("pruned %+v, full %+v", pruned, full)
		}
	})
}
