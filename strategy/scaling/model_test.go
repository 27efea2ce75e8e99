package scaling_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/strategy/scaling"
)

func standard(vcpus int) catalog.Machine {
	return catalog.Machine{Name: fmt.Sprint("n2-standard-", vcpus), Family: "n2", VCPUs: vcpus, Memory: sparktune.MiB(vcpus) * 4096}
}

func runsOf(machine catalog.Machine, seconds func(n float64) float64, sizes ...int) []scaling.Sample {
	var samples []scaling.Sample
	for _, n := range sizes {
		samples = append(samples, scaling.Sample{Workload: "etl", Machine: machine, Workers: n, Time: time.Duration(seconds(float64(n)) * 1e9)})
	}
	return samples
}

func amdahl(n float64) float64 { return 100 + 2400/n }

func curveOf(t *testing.T, samples []scaling.Sample, form scaling.Form, workload string, machine catalog.Machine) *scaling.Curve {
	t.Helper()
	model, err := scaling.Fit(t.Context(), samples, scaling.FitOptions{Form: form})
	if err != nil {
		t.Fatal(err)
	}
	curve, err := model.Curve(workload, machine)
	if err != nil {
		t.Fatal(err)
	}
	return curve
}

func bandWidth(p scaling.Prediction) float64 { return float64(p.High) / float64(p.Low) }

func ExampleFit() {
	machine := catalog.Machine{Name: "n2-standard-8", VCPUs: 8, Memory: 32 * sparktune.GiB}
	model, err := scaling.Fit(context.Background(), []scaling.Sample{
		{Workload: "etl", Machine: machine, Workers: 2, Time: 1300 * time.Second},
		{Workload: "etl", Machine: machine, Workers: 4, Time: 700 * time.Second},
		{Workload: "etl", Machine: machine, Workers: 12, Time: 300 * time.Second},
	}, scaling.FitOptions{})
	if err != nil {
		log.Fatal(err)
	}
	curve, err := model.Curve("etl", machine)
	if err != nil {
		log.Fatal(err)
	}
	p := curve.Predict(8)
	fmt.Println(p.Time, p.Basis, p.Low < p.Time && p.Time < p.High)
	// Output: 6m40s interpolated true
}

func TestEachFormRecoversItsOwnLaw(t *testing.T) {
	for form, law := range map[scaling.Form]func(float64) float64{
		scaling.Pooled: amdahl,
		scaling.Ernest: func(n float64) float64 { return 50 + 3000/n + 20*math.Log(n) + 4*n },
	} {
		curve := curveOf(t, runsOf(standard(8), law, 2, 4, 8, 12, 20), form, "etl", standard(8))
		for n := 2; n <= 60; n++ {
			if got := curve.Predict(n).Time.Seconds(); math.Abs(got/law(float64(n))-1) > 0.002 {
				t.Errorf("%s on %d workers: %.1f s, want %.1f", form, n, got, law(float64(n)))
			}
		}
	}
}

func TestBandWidensAwayFromEvidence(t *testing.T) {
	runs := runsOf(standard(8), amdahl, 4, 8, 16)
	own := curveOf(t, runs, "", "etl", standard(8))
	otherKind := catalog.Machine{Name: "e2-standard-8", VCPUs: 8, Memory: 32768}
	for _, steps := range [][]scaling.Prediction{
		{own.Predict(8), own.Predict(11), own.Predict(32), own.Predict(200)},
		{own.Predict(4), own.Predict(3), own.Predict(1)},
		{own.Predict(8), curveOf(t, runs, "", "etl", standard(16)).Predict(4), curveOf(t, runs, "", "etl", otherKind).Predict(8)},
	} {
		for i := 1; i < len(steps); i++ {
			if bandWidth(steps[i]) <= bandWidth(steps[i-1]) {
				t.Errorf("%+v is no wider than %+v", steps[i], steps[i-1])
			}
		}
	}
}

func TestOneSizeSpansNoSpeedUpToPerfect(t *testing.T) {
	curve := curveOf(t, runsOf(standard(8), amdahl, 8, 8, 8), "", "etl", standard(8))
	for _, n := range []int{1, 4, 16, 100} {
		p, perfect := curve.Predict(n), 400*8/float64(n)
		if p.Low.Seconds() > min(perfect, 400) || p.High.Seconds() < max(perfect, 400) {
			t.Errorf("%d workers: %+v leaves out 400 s or %.0f s", n, p, perfect)
		}
	}
	if problems := curve.Problems(); len(problems) != 1 || problems[0].Code != "one-size" {
		t.Errorf("problems: %v", problems)
	}
}

func TestAnotherMachineShowsWhereScalingEnds(t *testing.T) {
	plateau := func(vcpus float64) func(float64) float64 {
		return func(n float64) float64 { return 6400 / min(n*vcpus, 32) }
	}
	own := runsOf(standard(4), plateau(4), 2, 4, 8)
	alone := curveOf(t, own, "", "etl", standard(4)).Predict(32).Time
	pooled := curveOf(t, append(own, runsOf(standard(16), plateau(16), 1, 2, 4, 8)...), "", "etl", standard(4)).Predict(32).Time
	if pooled < 2*alone || pooled > 200*time.Second {
		t.Errorf("alone %s, pooled %s; the truth is 200 s", alone, pooled)
	}
}

func TestImpossibleSamplesAreRefused(t *testing.T) {
	for name, spoil := range map[string]func(*scaling.Sample){
		"zero time":     func(s *scaling.Sample) { s.Time = 0 },
		"negative time": func(s *scaling.Sample) { s.Time = -time.Second },
		"no workers":    func(s *scaling.Sample) { s.Workers = 0 },
		"no vCPUs":      func(s *scaling.Sample) { s.Machine.VCPUs = 0 },
		"two shapes":    func(s *scaling.Sample) { s.Machine.VCPUs = 16 },
		"two jobs":      func(s *scaling.Sample) { s.Job = "other" },
	} {
		runs := runsOf(standard(8), amdahl, 2, 4)
		spoil(&runs[1])
		_, err := scaling.Fit(t.Context(), runs, scaling.FitOptions{})
		if _, ok := errors.AsType[*sparktune.InputError](err); !ok {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFloorIsATrueBoundAndOrderDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var runs []scaling.Sample
		scale := math.Pow(10, float64(random.IntN(9)-2))
		for range 1 + random.IntN(12) {
			runs = append(runs, runsOf(standard(4<<random.IntN(3)), func(float64) float64 { return scale * (0.1 + random.Float64()) }, 1+random.IntN(40))...)
		}
		form, machine := []scaling.Form{scaling.Pooled, scaling.Ernest}[random.IntN(2)], standard(2<<random.IntN(5))
		curve := curveOf(t, runs, form, "etl", machine)
		random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
		shuffled := curveOf(t, runs, form, "etl", machine)
		for range 10 {
			from, confidence := 1+random.IntN(60), 0.5+0.499*random.Float64()
			to := from + random.IntN(30)
			typical, within := curve.Floor(from, to, confidence)
			for n := from; n <= to; n++ {
				p := curve.Predict(n)
				if p.Time < typical || p.Within(confidence) < within || p.Low > p.Time || p.Time > p.High || p.Low <= 0 {
					t.Fatalf("%d workers: %+v, within %s at %g, under the floor %s, %s", n, p, p.Within(confidence), confidence, typical, within)
				}
				if q := shuffled.Predict(n); q.Time != p.Time || q.High != p.High {
					t.Fatalf("shuffled runs give %+v, not %+v", q, p)
				}
			}
		}
	}
}
