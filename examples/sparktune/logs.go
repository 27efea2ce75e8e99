package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/sparktune/sparktune/tuner/eventlog"
	"github.com/sparktune/sparktune/tuner/input"
)

type logsCommand struct {
	Paths []string `arg:"" name:"path" help:"Event logs, folders of them, History Server zips, or saved summaries."`
	Out   string   `placeholder:"FILE" help:"Save a summary, which this command and --event-logs read back. A name ending in .gz compresses it."`
	Cores []int    `placeholder:"N" help:"Replay each run on these numbers of cores. Default: a quarter, half, all and twice its own."`

	Flags logFlags `embed:""`
}

func (logsCommand) Help() string {
	return `Summarises each application, says what to change, and replays its tasks on other numbers of cores.
A log that a summary among the paths already has is not read again.

Example:

    sparktune logs examples/sample/eventlogs --out out/runs.json
    sparktune logs out/runs.json --cores 2,8`
}

type logsDocument struct {
	envelope
	Applications []loggedApplication `json:"applications"`
}

type loggedApplication struct {
	diagnostics.Run
	DriverTime sparktune.Millis     `json:"driver_time_ms"`
	MiBSeconds int64                `json:"executor_mib_seconds"`
	Findings   []diagnostics.Signal `json:"findings"`
	Replays    []scaling.Replay     `json:"replay"`
}

func (l *logsCommand) Run(c *console) error {
	if len(l.Cores) > 0 && slices.Min(l.Cores) < 1 {
		return usagef("--cores: %d is not a number of cores", slices.Min(l.Cores))
	}
	if err := l.checkOut(); err != nil {
		return err
	}
	loaded, err := l.Flags.load(c, source{}, input.Options{}, l.Paths)
	if err != nil {
		return err
	}
	runs, problems := loaded.Runs, loaded.Problems
	if l.Out != "" {
		if at := slices.IndexFunc(problems, func(p sparktune.Problem) bool { return sameFile(p.File, l.Out) }); at >= 0 {
			return fmt.Errorf("%s; it is not replaced, since that would lose its runs", problems[at])
		}
		if err := saveSummary(l.Out, runs); err != nil {
			return fmt.Errorf("saving %s: %w", l.Out, err)
		}
	}
	rules := diagnostics.Rules(l.Flags.thresholds())
	applications := make([]loggedApplication, len(runs))
	for i, run := range runs {
		evidence := diagnostics.Evidence{Cluster: run.Cluster, Recipes: []string{run.Recipe}, Runs: runs[i : i+1]}
		applications[i] = loggedApplication{
			Run: run, DriverTime: run.Duration - run.BusyTime, MiBSeconds: run.ExecutorMiBSeconds(),
			Findings: append([]diagnostics.Signal{}, diagnostics.Examine(evidence, rules)...), Replays: l.replay(run),
		}
	}
	return c.finish(logsDocument{newEnvelope(problems), applications}, problems, func(w io.Writer) {
		writeApplications(w, applications)
		if l.Out != "" {
			fmt.Fprintf(w, "\nSaved %s in %s.\n", count(len(runs), "application"), printable(l.Out))
		}
	})
}

// checkOut refuses, before the long read, to replace anything but a summary.
func (l *logsCommand) checkOut() error {
	info, err := os.Stat(l.Out)
	switch {
	case l.Out == "", errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return usagef("--out: %s is not a file", l.Out)
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(l.Out)
	if err != nil {
		return err
	}
	defer file.Close()
	if !eventlog.IsSummary(file) {
		return fmt.Errorf("--out: %s exists and is not a summary, so it is not replaced", l.Out)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// saveSummary leaves the old file or the new one, never a part.
func saveSummary(path string, runs []diagnostics.Run) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(path), ".summary-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }() // gone once it is renamed
	if strings.HasSuffix(path, ".gz") {
		packed := gzip.NewWriter(staged)
		err = errors.Join(eventlog.WriteSummary(packed, runs), packed.Close())
	} else {
		err = eventlog.WriteSummary(staged, runs)
	}
	if err := errors.Join(err, staged.Chmod(0o644), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}

func (l *logsCommand) replay(run diagnostics.Run) []scaling.Replay {
	replays := []scaling.Replay{}
	replayer, err := scaling.NewReplayer(run.Trace)
	if err != nil {
		return replays
	}
	counts := l.Cores
	if len(counts) == 0 {
		own, step := run.Trace.Cores, max(run.Executor.Cores, 1)
		counts = []int{max(own/4/step, 1) * step, max(own/2/step, 1) * step, own, 2 * own}
	}
	for _, cores := range slices.Sorted(slices.Values(counts)) {
		replays = append(replays, replayer.At(cores))
	}
	return slices.CompactFunc(replays, func(a, b scaling.Replay) bool { return a.Cores == b.Cores })
}

func writeApplications(w io.Writer, applications []loggedApplication) {
	t := newTable("APPLICATION", "CLUSTER", "RECIPE", "STATE", ">TIME", "EXECUTORS", ">TASKS", ">FAILED", ">PEAK HEAP", ">SPILLED")
	for _, a := range applications {
		executors, peak := strconv.Itoa(a.PeakExecutors), "unknown"
		if a.Local {
			executors = "local"
		} else if a.Executor.Cores > 0 {
			executors += " x " + a.Executor.String()
		}
		if heap := a.ExecutorMemory.PeakHeap; heap > 0 {
			peak = diagnostics.Bytes(heap << 20).String()
		}
		t.add(a.title(), cmp.Or(a.Cluster, "-"), a.Recipe, a.state(), spellRunTime(a.Duration), executors,
			strconv.Itoa(a.Tasks), strconv.Itoa(a.FailedTasks), peak, a.DiskSpilled.String())
	}
	t.write(w)
	for _, a := range applications {
		if len(a.Findings)+len(a.Replays) > 0 {
			fmt.Fprintf(w, "\n%s (%s)\n", printable(a.title()), printable(a.AppName))
			a.writeDetails(w)
		}
	}
}

func (a loggedApplication) title() string {
	if a.Attempt != "" {
		return a.AppID + " attempt " + a.Attempt
	}
	return a.AppID
}

func (a loggedApplication) state() string {
	switch {
	case !a.Completed:
		return "incomplete"
	case a.Failed:
		return "failed"
	case a.Partial:
		return "partial"
	}
	return "ended"
}

func (a loggedApplication) writeDetails(w io.Writer) {
	for _, finding := range a.Findings {
		fmt.Fprintf(w, "  %s: %s\n      %s\n", finding.Code, printable(finding.Message), finding.Remedy.Advice)
		for _, key := range slices.Sorted(maps.Keys(finding.Remedy.Settings)) {
			fmt.Fprintf(w, "      %s=%s\n", key, finding.Remedy.Settings[key])
		}
	}
	if len(a.Replays) == 0 {
		return
	}
	var times []string
	for _, r := range a.Replays {
		times = append(times, fmt.Sprintf("%s on %d", spellRunTime(r.Duration), r.Cores))
	}
	fmt.Fprintf(w, "  replay by cores: %s (error at the observed %d: %+.1f%%)\n", strings.Join(times, ", "), a.Trace.Cores, 100*a.Replays[0].ObservedError)
}

func spellRunTime(m sparktune.Millis) string { return m.Duration().Round(time.Second).String() }
