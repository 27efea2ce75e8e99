// Package casetest compares the command's output with what the Scala tuner wrote for the same inputs.
//
// [Compare] lists every difference between two folders. [Check] fails a test for each one that no
// [Allowance] explains, and an allowance names the Scala tuner's fault that it stands for.
package casetest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/sparktune/sparktune/internal/sharedtest"
)

// A Case is a folder of inputs, the steps to run on them and the Scala tuner's outputs.
type Case struct {
	Dir       string   `json:"-"`
	Command   string   `json:"command"` // tune or auto
	Strategy  string   `json:"strategy"`
	Topology  string   `json:"topology"`
	Flattened bool     `json:"flattened"`
	Dates     []string `json:"dates"`
	Steps     []Step   `json:"steps"`
}

// A Step is one run of the command.
type Step struct {
	Command   string `json:"command"`
	Date      string `json:"date"`
	Reference string `json:"reference_date"`
	Current   string `json:"current_date"`
}

// Cases returns the reference cases by name, or skips the test if they are not available.
func Cases(tb testing.TB) []Case {
	tb.Helper()
	root := sharedtest.Path(tb, "cases", "tuner")
	paths, err := filepath.Glob(filepath.Join(root, "*", "case.json"))
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no case in %s: %v", root, err)
	}
	cases := make([]Case, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &cases[i])
		}
		if err != nil {
			tb.Fatal(err)
		}
		cases[i].Dir = filepath.Dir(path)
	}
	return cases
}

// Name returns the name of the case's folder.
func (c Case) Name() string { return filepath.Base(c.Dir) }

// Expected returns the Scala tuner's outputs for a date, or the folder of all dates for "".
func (c Case) Expected(date string) string { return filepath.Join(c.Dir, "expected", date) }

// Base returns a new folder with a copy of the inputs.
func (c Case) Base(tb testing.TB) string {
	tb.Helper()
	base := tb.TempDir()
	if err := os.CopyFS(filepath.Join(base, "inputs"), os.DirFS(filepath.Join(c.Dir, "inputs"))); err != nil {
		tb.Fatal(err)
	}
	return base
}

// Args returns the command line of a step, with the Scala tuner's machines, prices and ledger.
func (c Case) Args(s Step, base string) []string {
	args := []string{s.Command}
	switch s.Command {
	case "tune":
		args = append(args, s.Date)
		if !c.Flattened {
			args = append(args, "flattened=false")
		}
	case "refine":
		args = append(args, "--reference-tuning-date="+s.Date)
	case "auto":
		args = append(args, "--reference-date="+s.Reference, "--current-date="+s.Current)
	}
	if s.Command != "refine" {
		args = append(args, "--strategy="+c.Strategy)
		if c.Topology != "" {
			args = append(args, "--topology="+c.Topology)
		}
	}
	tables := filepath.Dir(c.Dir)
	return append(args, "--base", base, "--quota-accounting", "summed",
		"--machines", filepath.Join(tables, "machines.csv"), "--prices", filepath.Join(tables, "prices.csv"))
}

// An Allowance tolerates the differences that one fault of the Scala tuner causes.
// Where the right value can be worked out, Explains should demand it.
type Allowance struct {
	Fault    string // such as "P11"
	Explains func(Difference) bool
}

// Check fails the test for each difference that no allowance explains, and returns how many each fault explained.
func Check(tb testing.TB, differences []Difference, allowances []Allowance) map[string]int {
	tb.Helper()
	const mostShown = 40
	counts, unexplained := map[string]int{}, 0
next:
	for _, d := range differences {
		for _, a := range allowances {
			if a.Explains(d) {
				counts[a.Fault]++
				continue next
			}
		}
		if unexplained++; unexplained <= mostShown {
			tb.Error(d)
		}
	}
	if unexplained > mostShown {
		tb.Errorf("and %d more differences", unexplained-mostShown)
	}
	return counts
}
