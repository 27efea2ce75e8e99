package diagnostics_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune/diagnostics"
)

func ExampleRuleFunc() {
	flaky := diagnostics.RuleFunc(func(e diagnostics.Evidence) []diagnostics.Signal {
		if len(e.Exits) < 2 {
			return nil
		}
		return []diagnostics.Signal{{Code: "flaky", Count: len(e.Exits), Message: "it fails often"}}
	})
	evidence := diagnostics.Evidence{Exits: []diagnostics.Exit{{JobID: "a", Code: 247}, {JobID: "b", Code: 1}}}
	for _, signal := range diagnostics.Examine(evidence, append(diagnostics.Rules(diagnostics.Thresholds{}), flaky)) {
		fmt.Println(signal.Code, signal.Remedy.PromoteMaster)
	}
	// Output:
	// driver-killed true
	// non-zero-exit false
	// flaky false
}

func TestExitSignals(t *testing.T) {
	var evidence diagnostics.Evidence
	for i, code := range []int{247, 247, 247, 247, 247, 143, 1, 143, 1, 0, 0, 0} {
		evidence.Exits = append(evidence.Exits, diagnostics.Exit{JobID: fmt.Sprint("job-", max(i, 1)), Code: code})
	}
	var got []string
	for _, signal := range diagnostics.Examine(evidence, diagnostics.Rules(diagnostics.Thresholds{})) {
		got = append(got, signal.Message)
	}
	want := []string{"YARN driver evicted 5 time(s) (exit 247). Sample jobs: job-1, job-2, job-3", "Non-zero exit code 1 occurred 2 time(s)"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOOMsFindTheirRecipes(t *testing.T) {
	evidence := diagnostics.Evidence{Recipes: []string{"_daily_orders.json", "stock.json"}, OOMs: []diagnostics.OOM{
		{JobID: "daily-orders-20260314-0200", Heap: true, LostTask: true},
		{JobID: "batch-7-20260314-0100", Heap: true},
		{JobID: "batch-7-20260313-0100", Recipe: "stock.json", Heap: true},
		{JobID: "adhoc", Heap: true},
		{JobID: "old", Recipe: "gone.json", Heap: true},
		{JobID: "stack", Recipe: "stock.json", LostTask: true},
	}}
	var got []string
	for _, s := range diagnostics.Examine(evidence, diagnostics.Rules(diagnostics.Thresholds{})) {
		got = append(got, fmt.Sprintln(s.Code, s.Recipe, s.Count, s.Remedy.BoostExecutor, s.Remedy.BoostDriver))
	}
	if diff := cmp.Diff([]string{"executor-oom _daily_orders.json 1 true false\n", "driver-oom stock.json 2 false true\n"}, got); diff != "" {
		t.Error(diff)
	}
	if _, unresolved := evidence.ResolveOOMs(); len(unresolved) != 2 || unresolved[0].JobID != "adhoc" || unresolved[1].Recipe != "gone.json" {
		t.Errorf("unresolved: %+v", unresolved)
	}
}
