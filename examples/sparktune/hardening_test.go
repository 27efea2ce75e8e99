package main

import (
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gocarina/gocsv"
	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"
	"go.uber.org/goleak"
)

// tourDigests returns a line for each stream and file of the tour, and of a fleet that is written in several batches.
func tourDigests(t *testing.T) (lines []string) {
	base := t.TempDir()
	out := filepath.Join(base, "outputs")
	note := func(name, text string) {
		for _, spelling := range []string{out, filepath.ToSlash(out), strings.ReplaceAll(out, `\`, `\\`)} {
			text = strings.ReplaceAll(text, spelling, "OUT")
		}
		lines = append(lines, fmt.Sprintf("%.8x %s", sha256.Sum256([]byte(text)), name))
	}
	for _, stop := range append(tour(),
		tourStop{line: "mock --out OUT/large --clusters 70 --recipes 1 --events 2"},
		tourStop{line: "tune 2026_03_02 --base OUT/large --json=false --families e2"},
	) {
		got := command(t, stop.args(out)...).wantStatus(t, stop.status)
		note(stop.line, got.stdout+got.stderr)
	}
	files := outputTexts(t, base)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		note(name, files[name])
	}
	return lines
}

func TestAnyNumberOfCoresGivesEqualBytes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	onOne := tourDigests(t)
	runtime.GOMAXPROCS(8)
	if diff := cmp.Diff(onOne, tourDigests(t)); diff != "" {
		t.Errorf("-1 core +8 cores:\n%s", diff)
	}
}

// The settings are process-wide and gocsv caches what it derives from them, so a second process starts by changing them.
func TestAHostsSettingsChangeNoByte(t *testing.T) {
	const variable = "SPARKTUNE_TEST_DIGESTS"
	if path := os.Getenv(variable); path != "" {
		alterHostSettings()
		if diff := cmp.Diff(strings.Split(string(fileBytes(t, path)), "\n"), tourDigests(t)); diff != "" {
			t.Errorf("-usual +altered:\n%s", diff)
		}
		return
	}
	usual := writeFolder(t, map[string]string{"digests": strings.Join(tourDigests(t), "\n")})
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+filepath.Join(usual, "digests"))
	if out, err := child.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Errorf("%v\n%s", err, out)
	}
}

func alterHostSettings() {
	gocsv.TagName, gocsv.TagSeparator, gocsv.FieldsCombiner = "db", ";", "/"
	gocsv.FailIfUnmatchedStructTags, gocsv.FailIfDoubleHeaderNames, gocsv.ShouldAlignDuplicateHeadersWithStructFieldOrder = true, true, true
	gocsv.SetHeaderNormalizer(func(string) string { return "" })
	gocsv.SetCSVReader(func(io.Reader) gocsv.CSVReader { return csv.NewReader(strings.NewReader("")) })
	gocsv.SetCSVWriter(func(io.Writer) *gocsv.SafeCSVWriter { return gocsv.NewSafeCSVWriter(csv.NewWriter(io.Discard)) })
	decimal.DivisionPrecision, decimal.PowPrecisionNegativeExponent, decimal.ExpMaxIterations, decimal.MaxDecodeExponent = 0, 0, 1, 1
	decimal.MarshalJSONWithoutQuotes, decimal.TrimTrailingZeros, decimal.UseScientificNotation = true, false, true
	decimal.Zero = decimal.NewFromInt(7)
}

// A fuse is a context that is cancelled once it has been looked at a number of times, which is
// in the middle of the work on a machine of any speed.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func newFuse(t *testing.T, looks int64) *fuse {
	f := &fuse{}
	f.Context, f.cancel = context.WithCancel(t.Context())
	f.left.Store(looks)
	return f
}

func (f *fuse) look() {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
}

func (f *fuse) Err() error {
	f.look()
	return f.Context.Err()
}

func (f *fuse) Done() <-chan struct{} {
	f.look()
	return f.Context.Done()
}

func (f *fuse) blown() bool { return f.left.Load() < 0 }

func TestAnInterruptedCommandSaysSoOrFinishes(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	out := t.TempDir()
	for _, stop := range tour() {
		for looks, interrupted := int64(0), true; interrupted && stop.schema != "error"; looks = 4*looks + 1 {
			var stderr strings.Builder
			ctx := newFuse(t, looks)
			status := run(ctx, stop.args(out), io.Discard, &stderr, time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC))
			interrupted = ctx.blown()
			if said := strings.Contains(stderr.String(), "interrupted"); said != (status == exitBadInput) || !said && status != stop.status {
				t.Errorf("%s, cancelled at look %d: status %d\n%.500s", stop.line, looks, status, stderr.String())
			}
		}
	}
}
