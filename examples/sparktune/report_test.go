package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/output"
)

// plansForReport plans the sample fleet's two dates, gives the later one a reference, and returns their folders.
func plansForReport(t *testing.T, reference tuner.Date) (first, second string) {
	t.Helper()
	outputs := t.TempDir()
	first, second = filepath.Join(outputs, "2026_03_02"), filepath.Join(outputs, "2026_03_09")
	command(t, "tune", "2026_03_02", "--base", "../sample", "--out", first).wantStatus(t, exitDone)
	later := decode[tuner.Result](t, command(t, "tune", "2026_03_09", "--base", "../sample", "--out", second, "--json").wantStatus(t, exitDone))
	later.History.Reference = reference
	if err := output.Write(t.Context(), second, &later, output.Options{}); err != nil {
		t.Fatal(err)
	}
	return first, second
}

func TestReportFindsEarlierDates(t *testing.T) {
	for name, tt := range map[string]struct {
		reference tuner.Date
		named     bool
		dates     []tuner.Date
		warnings  int
	}{
		"none":                     {dates: []tuner.Date{"2026_03_09"}},
		"by its reference":         {reference: "2026_03_02", dates: []tuner.Date{"2026_03_02", "2026_03_09"}},
		"named by --earlier":       {named: true, dates: []tuner.Date{"2026_03_02", "2026_03_09"}},
		"a reference that is gone": {reference: "2026_02_23", dates: []tuner.Date{"2026_03_09"}, warnings: 1},
		"a reference to itself":    {reference: "2026_03_09", dates: []tuner.Date{"2026_03_09"}, warnings: 1},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := plansForReport(t, tt.reference)
			file := filepath.Join(t.TempDir(), "new folder", "fleet.html")
			args := []string{"report", second + string(filepath.Separator), "--out", file, "--json", "--title", "R&D"}
			if tt.named {
				args = append(args, "--earlier", first)
			}
			got := decode[reportDocument](t, command(t, args...).wantStatus(t, exitDone))
			if !slices.Equal(got.Dates, tt.dates) || len(got.Problems) != tt.warnings || got.File != file {
				t.Errorf("got %+v, want the dates %v and %d warning(s)", got, tt.dates, tt.warnings)
			}
			page, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.Contains(string(page), "<h1>R&amp;D") || strings.Contains(string(page), "Since 2 Mar 2026") != (len(tt.dates) > 1) {
				t.Error("the page lacks its title, or its history does not match the dates")
			}
		})
	}
}

func TestReportThatFailsKeepsTheOldPage(t *testing.T) {
	first, second := plansForReport(t, "")
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	command(t, "report", t.TempDir(), "--out", file).wantStatus(t, exitBadInput)
	command(t, "report", first, "--out", file, "--earlier", second).wantStatus(t, exitBadUsage)
	command(t, "report", first, "--out", filepath.Dir(file)).wantStatus(t, exitBadUsage)
	if page, err := os.ReadFile(file); string(page) != "old" {
		t.Errorf("the old page is now %.20q (%v)", page, err)
	}
}
