package catalog_test

import (
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
)

// The figures are from public descriptions of real clusters on images 2.0 to 2.2.
func TestYARNShareMatchesRealClusters(t *testing.T) {
	c := open(t, catalog.Options{})
	for _, seen := range []struct {
		machine  string
		yarn     sparktune.MiB
		executor string
	}{
		{"e2-medium", 3278, "1c/1255m"}, {"n1-standard-4", 12624, "2c/5739m"}, {"n2-standard-4", 13544, "2c/6157m"},
		{"n1-standard-8", 26448, "4c/12022m"}, {"n2-standard-8", 28288, ""}, {"n1-standard-32", 117664, ""}, {"n1-highmem-32", 207776, "8c/47222m"},
	} {
		m := machine(t, c, seen.machine)
		if got := m.DefaultExecutor().String(); m.Node().Memory != seen.yarn || seen.executor != "" && got != seen.executor {
			t.Errorf("%s: %d and %s, want %+v", m.Name, m.Node().Memory, got, seen)
		}
	}
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q lacks %q", text, word)
		}
	}
}

func TestUserProblemOversizedExecutor(t *testing.T) {
	node, e := catalog.Node{Memory: 52224, VCores: 16}, catalog.Executor{Cores: 4, Heap: 102400, Overhead: 102400}
	if node.Holds(e) != 0 {
		t.Error("it fits")
	}
	wantWords(t, node.Explain(e), "204800", "heap 102400", "overhead 102400", "maximum allocation of 52224")
}

func TestUserProblemOffHeapAndPythonCount(t *testing.T) {
	e := catalog.Executor{Cores: 2, Heap: 10240, OffHeap: 2048, Python: 2048}
	if held := (catalog.Node{Memory: 26214, VCores: 8}).Holds(e); e.Container() != 15360 || held != 1 {
		t.Errorf("a container of %d, %d a worker; want 15360 and 1", e.Container(), held)
	}
}

func TestUserProblemApplicationMasterTakesTheSecondExecutorsRoom(t *testing.T) {
	node, e := catalog.Node{Memory: 40960, VCores: 16, Step: 1024}, catalog.Executor{Cores: 4, Heap: 18432}
	if alone, beside := node.Holds(e), node.Beside(1024, 1).Holds(e); alone != 2 || beside != 1 {
		t.Errorf("%d fit alone and %d beside the master; want 2 and 1", alone, beside)
	}
	wantWords(t, node.Beside(1024, 1).Explain(e), "1 fit", "20275", "20480")
}

func TestCoresLimitPackingUnlessMemoryOnly(t *testing.T) {
	e := catalog.Executor{Cores: 4, Heap: 1024}
	if both, memory := (catalog.Node{Memory: 14080, VCores: 8}).Holds(e), (catalog.Node{Memory: 14080, VCores: 8, MemoryOnly: true}).Holds(e); both != 2 || memory != 10 {
		t.Errorf("got %d and %d, want 2 and 10", both, memory)
	}
}
