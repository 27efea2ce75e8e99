package casetest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	// Absent is the value on the side that lacks a file, key, row or element.
	Absent = "(absent)"
	// Order ends the path of a difference in the order of what both sides have.
	Order = "(order)"
)

// A Difference is one value that is not the Scala tuner's.
type Difference struct {
	File string
	// Path is empty for a whole file. In JSON it holds keys, and for a list the element's cluster, recipe or the
	// like, else its index. In CSV it holds the row's first cell, or the cells that identify it, and the column.
	Path      []string
	Got, Want string // strings without their quotes; a whole object or list as compact text
}

func (d Difference) String() string {
	return fmt.Sprintf("%s: %s: got %.300s, want %.300s", d.File, strings.Join(d.Path, " > "), d.Got, d.Want)
}

// Key returns the end of the path.
func (d Difference) Key() string {
	if len(d.Path) == 0 {
		return ""
	}
	return d.Path[len(d.Path)-1]
}

// Is reports whether the path ends in one of the keys.
func (d Difference) Is(keys ...string) bool { return slices.Contains(keys, d.Key()) }

// Under returns the part of the path that follows the key, or "" if there is none.
func (d Difference) Under(key string) string {
	if i := slices.Index(d.Path, key); i >= 0 && i+1 < len(d.Path) {
		return d.Path[i+1]
	}
	return ""
}

// Cluster returns the cluster of a tuned file, or of a row or element in a summary of clusters; otherwise "".
func (d Difference) Cluster() string {
	for _, suffix := range []string{"-manually-tuned.json", "-auto-scale-tuned.json"} {
		if name, ok := strings.CutSuffix(d.File, suffix); ok {
			return name
		}
	}
	byCluster := strings.HasPrefix(d.File, "_clusters-summary") && !strings.Contains(d.File, "global") || d.File == "_generation_summary.csv"
	name := cmp.Or(d.Under("clusters"), d.Under("cluster_trends"))
	if byCluster && len(d.Path) > 0 {
		name = d.Path[0]
	}
	if name == Order {
		return ""
	}
	return name
}

// Recipe returns the recipe in a tuned file, or "".
func (d Difference) Recipe() string { return d.Under("recipeSparkConf") }

// Compare returns the differences between the files of two folders, without their subfolders and _plan.json.
//
// It ignores the clock, the path of the b16 file and the orders that the Scala tuner leaves open. Decimals
// may differ by one unit in the last place, and a covariance by a billionth of itself.
func Compare(gotDir, wantDir string) ([]Difference, error) {
	got, err := readFolder(gotDir)
	if err != nil {
		return nil, err
	}
	want, err := readFolder(wantDir)
	if err != nil {
		return nil, err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(got)), maps.Keys(want))
	slices.Sort(names)
	var all []Difference
	for _, name := range slices.Compact(names) {
		all = compare(all, Difference{File: name}, got[name], want[name])
	}
	return all, nil
}

func readFolder(dir string) (map[string]*node, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	files := map[string]*node{}
	for _, entry := range entries {
		if !entry.IsDir() && entry.Name() != "_plan.json" {
			if files[entry.Name()], err = parseFile(dir, entry.Name()); err != nil {
				return nil, fmt.Errorf("%s in %s: %w", entry.Name(), dir, err)
			}
		}
	}
	return files, nil
}

func compare(all []Difference, at Difference, got, want *node) []Difference {
	if got == nil || want == nil || got.kind != want.kind || got.members == nil {
		ignored := at.Is("generated_at", "csv_source")
		if got != nil && want != nil && got.kind == want.kind && (ignored || alike(at.Key(), got, want)) {
			return all
		}
		at.Got, at.Want = got.String(), want.String()
		return append(all, at)
	}
	below := func(key string) Difference {
		return Difference{File: at.File, Path: append(slices.Clone(at.Path), key)}
	}
	var gotOrder, wantOrder []string
	for _, key := range want.keys {
		if all = compare(all, below(key), got.members[key], want.members[key]); got.members[key] != nil {
			wantOrder = append(wantOrder, key)
		}
	}
	for _, key := range got.keys {
		if want.members[key] == nil {
			all = compare(all, below(key), got.members[key], nil)
		} else {
			gotOrder = append(gotOrder, key)
		}
	}
	if !slices.Equal(gotOrder, wantOrder) && !unordered(at) {
		d := below(Order)
		d.Got, d.Want = strings.Join(gotOrder, ","), strings.Join(wantOrder, ",")
		all = append(all, d)
	}
	return all
}

func unordered(at Difference) bool {
	return at.Is("recipeSparkConf") || strings.HasSuffix(at.Key(), "JobList") ||
		len(at.Path) == 0 && at.File == "_divergences.csv" ||
		len(at.Path) == 1 && at.Is("divergences", "divergences_current_snapshot") ||
		len(at.Path) == 2 && at.Path[0] == "divergences_per_cluster" ||
		len(at.Path) == 3 && at.Path[0] == "scatter_data"
}

func alike(key string, got, want *node) bool {
	if got.text == want.text {
		return true
	}
	x, xErr := strconv.ParseFloat(got.text, 64)
	y, yErr := strconv.ParseFloat(want.text, 64)
	if xErr != nil || yErr != nil {
		return false
	}
	_, gotFraction, _ := strings.Cut(got.text, ".")
	_, wantFraction, _ := strings.Cut(want.text, ".")
	places := max(len(gotFraction), len(wantFraction))
	switch {
	case key == "covariance" && math.Abs(x-y) <= 1e-9*math.Abs(y):
		return true
	case places == 0 || gotFraction != "" && wantFraction != "" && len(gotFraction) != len(wantFraction):
		return false
	}
	return math.Abs(x-y) < 1.5*math.Pow10(-places)
}
