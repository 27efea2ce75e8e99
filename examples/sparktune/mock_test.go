package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
)

func TestMockWritesDatesIntoOneBase(t *testing.T) {
	dir := t.TempDir()
	command(t, "mock", "--out", dir, "--date", "2026-05-04").wantStatus(t, exitDone)
	got := decode[mockDocument](t, command(t, "mock", "--out", dir, "--week", "1", "--json").wantStatus(t, exitDone))
	dates, err := input.BaseAt(dir).Dates()
	if err != nil || got.Date != "2026_03_09" || !slices.Equal(dates, []tuner.Date{"2026_03_09", "2026_05_04"}) {
		t.Errorf("wrote %s; the base has %v, %v", got.Date, dates, err)
	}
}

func TestMockKeepsFilesThatDiffer(t *testing.T) {
	dir := t.TempDir()
	export := decode[mockDocument](t, command(t, "mock", "--out", dir, "--json")).Files[0]
	if err := os.WriteFile(export, []byte("real"), 0o644); err != nil {
		t.Fatal(err)
	}
	refused := command(t, "mock", "--out", dir).wantStatus(t, exitBadInput)
	if text, _ := os.ReadFile(export); string(text) != "real" || !strings.Contains(refused.stderr, "--force") {
		t.Errorf("the file holds %.20q after: %s", text, refused.stderr)
	}
	command(t, "mock", "--out", dir, "--force").wantStatus(t, exitDone)
	if text, _ := os.ReadFile(export); string(text) == "real" {
		t.Error("--force replaced nothing")
	}
}

func TestMockRefusesBadValues(t *testing.T) {
	for _, flag := range []string{"--scenario=big", "--clusters=0", "--date=2026_13_45"} {
		command(t, "mock", "--out", t.TempDir(), flag).wantStatus(t, exitBadUsage)
	}
}
