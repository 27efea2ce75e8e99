package main

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/output"
)

type tuneCommand struct {
	Target string `arg:"" optional:"" name:"date-or-folder" help:"A date under --base, or any folder of CSVs."`
	Out    string `placeholder:"DIR" help:"Where to write. Default for a date: BASE/outputs/DATE."`
	Date   string `placeholder:"DATE" help:"The date of a folder or of logs. Default: the folder's name, else the last day with activity, else today."`

	tuneFlags `embed:""`
}

func (*tuneCommand) Help() string {
	return `Examples:

    sparktune tune 2026_03_02 --base examples/sample --strategy optimal --out out/plan
    sparktune tune exports/ --clusters clusters.json --out out/plan
    sparktune tune --event-logs logs/ --strategy optimal --out out/plan`
}

var dateShaped = regexp.MustCompile(`^\d{4}[_-]\d\d[_-]\d\d$`)

// A source is where one date's telemetry lies.
type source struct {
	base   input.Base
	folder fs.FS      // nil for a date of the base
	date   tuner.Date // empty if only the data can tell
	above  []fs.FS    // where a folder's project-wide files may be
}

func (t *tuneCommand) Run(c *console) error {
	from, err := t.source()
	if err != nil {
		return err
	}
	options, problems, err := t.options(c, from.base)
	if err != nil {
		return err
	}
	snapshot, err := from.load(c, t.inputOptions(c))
	if err != nil {
		return err
	}
	if err := t.addNamedFiles(c, snapshot); err != nil {
		return err
	}
	snapshot.Problems = append(snapshot.Problems, problems...)
	snapshot.Date = cmp.Or(from.date, lastActiveDay(snapshot, c.now))
	opinion := t.secondOpinion(c, &options)
	result, err := tuner.Tune(c.ctx, snapshot, options)
	if err != nil {
		return err
	}
	closing := opinion.start(c.ctx, result)
	if err := output.Write(c.ctx, t.Out, result, output.Options{}); err != nil {
		return err
	}
	return c.finishPlan(result, t.Out, closing)
}

// source works out what the arguments mean, and the default of --out.
func (t *tuneCommand) source() (source, error) {
	target := t.Target
	var from source
	var err error
	if dateShaped.MatchString(target) && (t.Out == "" || !isFolder(target) || isFolder(filepath.Join(t.Base, "inputs", target))) {
		from.base = input.BaseAt(t.Base)
		from.date, err = tuner.ParseDate(target)
		t.Out = cmp.Or(t.Out, outputsOf(t.Base, from.date))
		return from, err
	}
	switch {
	case target == "" && len(t.EventLogs) == 0:
		return from, usagef("want a date such as 2026_03_14, a folder, or --event-logs")
	case t.Out == "":
		return from, usagef("want a date such as 2026_03_14, or --out DIR to say where a folder's or the logs' plan goes")
	case target == "":
		from.folder = embed.FS{} // an empty folder
	case !isFolder(target):
		return from, fmt.Errorf("%s: no such folder", target)
	default:
		from.folder = os.DirFS(target)
		if date, err := tuner.ParseDate(filepath.Base(target)); err == nil {
			from.date, from.above = date, []fs.FS{os.DirFS(filepath.Join(target, ".."))}
		}
	}
	from.base = input.Base{FS: from.folder}
	if t.Date != "" {
		from.date, err = tuner.ParseDate(t.Date)
	}
	return from, err
}

func (s source) load(c *console, o input.Options) (*tuner.Snapshot, error) {
	if s.folder == nil {
		return s.base.Load(c.ctx, s.date, o)
	}
	o.Project = s.above
	return input.Load(c.ctx, s.folder, o)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func outputsOf(base string, date tuner.Date) string {
	return filepath.Join(base, "outputs", string(date))
}

func lastActiveDay(s *tuner.Snapshot, fallback time.Time) tuner.Date {
	var last tuner.Date
	for _, run := range s.Runs {
		last = max(last, tuner.DateOf(run.Start))
	}
	for _, life := range s.Lives {
		for _, span := range life.Spans {
			last = max(last, tuner.DateOf(span.Start))
		}
	}
	return cmp.Or(last, tuner.DateOf(fallback))
}
