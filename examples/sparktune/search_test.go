package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sampleRuns = "../sample/runs.csv"

func runsFile(t *testing.T, rows string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "runs.csv")
	if err := os.WriteFile(path, []byte("workload,machine,vcpus,memory_gb,price_per_hour,workers,seconds\n"+rows), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

type searchKeys struct {
	Best *struct {
		Driver, Machine, Price string
		Workers                int
		Seconds                float64
	}
	Binding          *struct{ Limit string }
	Frontier         []struct{ Machine, Price string }
	Space, Evaluated int
}

func TestSearchMeetsADeadlineAtTheConfidenceAsked(t *testing.T) {
	path := runsFile(t, "etl,m,4,16,1,2,1300\netl,m,4,16,1,4,700\netl,m,4,16,1,12,300\n")
	typical := decode[searchKeys](t, command(t, "search", path, "--max-time", "400s", "--confidence", "0.5", "--json").wantStatus(t, exitDone)).Best
	if typical.Workers != 8 || typical.Seconds != 400 || typical.Price != "1" || typical.Driver != "m" {
		t.Errorf("got %+v, want 8 workers and a driver for 400 s", typical)
	}
	if careful := decode[searchKeys](t, command(t, "search", path, "--max-time", "400s", "--json")).Best; careful.Workers <= 8 {
		t.Errorf("at 90%% confidence: %+v", careful)
	}
}

func TestSearchExhaustiveGivesTheSameAnswer(t *testing.T) {
	for _, flags := range []string{
		"--objective weighted", "--objective min-time --max-price 1.5 --single-node",
		"--region us-central1 --families n2d,e2 --max-workers 12 --max-time 20m --executor 4c/12g,2c/8g",
	} {
		args := strings.Fields("search " + sampleRuns + " --json --workload nightly-etl " + flags)
		pruned := decode[searchKeys](t, command(t, args...).wantStatus(t, exitDone))
		full := decode[searchKeys](t, command(t, append(args, "--exhaustive")...))
		if !reflect.DeepEqual(pruned.Best, full.Best) || !reflect.DeepEqual(pruned.Frontier, full.Frontier) || full.Evaluated != full.Space || pruned.Evaluated >= pruned.Space {
			t.Errorf("%s: pruned %+v, full %+v", flags, pruned, full)
		}
	}
}

func TestSearchNamesTheBindingLimit(t *testing.T) {
	got := decode[searchKeys](t, command(t, "search", sampleRuns, "--workload", "nightly-etl", "--max-time", "10s", "--json").wantStatus(t, exitNoPlan))
	if got.Best != nil || got.Binding.Limit != "max-time" || got.Frontier == nil {
		t.Errorf("got %+v", got)
	}
}

func TestSearchAndPredictRefuseBadSettings(t *testing.T) {
	for flags, want := range map[string]string{
		"search --workload nighty": "nightly-etl",
		"search":                   "nightly-etl",
		"search --workload nightly-etl --max-time 0s":                "above zero",
		"search --workload nightly-etl --confidence 90":              "0.5 to 0.999",
		"search --workload nightly-etl --executor 4c/12":             "4c/12g",
		"search --workload nightly-etl --region mars":                "europe-west3",
		"predict --workers 0":                                        "from 1 to",
		"predict --workers 2 --machine n2-huge":                      "n2-standard-8",
		"predict --workload nope":                                    "nightly-etl",
		"search --workload sessions --region us-east1 --disk-size 1": "30 to",
	} {
		got := command(t, append(strings.Fields(flags), sampleRuns)...).wantStatus(t, exitBadUsage)
		if !strings.Contains(got.stderr, want) {
			t.Errorf("%s: %q does not mention %q", flags, got.stderr, want)
		}
	}
}

func TestPredictIsHonestAboutOneSize(t *testing.T) {
	got := command(t, "predict", runsFile(t, "etl,m,4,16,1,4,600\netl,m,4,16,1,4,620\n"), "--workers", "4,16", "--json").wantStatus(t, exitDone)
	p := decode[struct {
		Predictions []struct{ Seconds, Low, High float64 }
	}](t, got).Predictions
	if p[0].Seconds != 610 || p[1].Low > 610/4 || p[1].High < 610 || !strings.Contains(got.stderr, "one-size") {
		t.Errorf("got %+v\n%s", p, got.stderr)
	}
	command(t, "predict", runsFile(t, "etl,m,4,16,1,4,0\n"), "--workers", "4").wantStatus(t, exitBadInput)
}
