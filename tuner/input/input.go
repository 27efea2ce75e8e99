// Package input reads a fleet's telemetry into a [tuner.Snapshot], and a user's machine table and
// prices into a catalog. It also holds the queries that export the telemetry: see [Query].
//
// [Load] reads one folder from any [fs.FS]. A [Base] is a project's folder, with one such folder for
// each date. Bad input gives a [*sparktune.InputError] with every cause that was found; doubts become
// the snapshot's problems. Apart from the line numbers in those, the order of rows changes nothing.
//
// docs/formats.md describes the files, and docs/inputs.md how to get them.
package input

import (
	"context"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/tuner"
)

// Options adjust loading. The zero value works.
type Options struct {
	Date            tuner.Date // the snapshot's label
	Individual      bool       // read b1, b3, b5, b8, b11 and b12 instead of b13: the Scala tuner's flattened=false
	SkipBadRows     bool       // a bad row is a warning, not an error
	MetricsOptional bool       // a folder without metrics is no error, as when event logs are given too

	// Project lists where to look, after the folder itself, for the files that hold for every
	// date: the two DAG files and recipe_settings.csv.
	Project []fs.FS

	Clusters File // gcloud's list or description of clusters, or a table of them; else the folder's clusters.json, .yaml or .csv
	Settings File // the recipe settings; else recipe_settings.csv
	Machines File // for [LoadCatalog]
	Prices   File // for [LoadCatalog]

	Logger *slog.Logger // hears of each file read and each fallback

	_ [0]func()
}

// A File is a file that the user named, so it is an error if it cannot be read. The zero value is no file.
type File struct {
	FS   fs.FS
	Name string
}

// FileAt returns the file at a path of the operating system, or no file if the path is empty.
func FileAt(path string) File {
	if path == "" {
		return File{}
	}
	path = filepath.Clean(path)
	return File{FS: os.DirFS(filepath.Dir(path)), Name: filepath.Base(path)}
}

// The codes of this package's problems. Package csvcodec has those of cells, rows and headers.
const (
	codeUnreadable    sparktune.Code = "unreadable-file"
	codeLimit         sparktune.Code = "limit-exceeded"
	codeMissingColumn sparktune.Code = "missing-column"
	codeDefaulted     sparktune.Code = "cells-defaulted"
	codeNoMetrics     sparktune.Code = "no-metrics"
	codeNoRows        sparktune.Code = "no-rows"
	codeFileIgnored   sparktune.Code = "file-ignored"
	codeTruncated     sparktune.Code = "export-maybe-truncated"
	codeDuplicate     sparktune.Code = "duplicate-rows"
	codeUnknownState  sparktune.Code = "unknown-state"
	codeOverlap       sparktune.Code = "overlapping-spans"
	codeUnknownRecipe sparktune.Code = "settings-unused"
	codeSpotRate      sparktune.Code = "spot-rate-too-high"
	codeBadDump       sparktune.Code = "bad-cluster-dump"
	codeNotPriced     sparktune.Code = "setup-not-priced"
)

// Load reads the telemetry at the root of fsys. It reads several files at once, so fsys must be safe
// for concurrent use. Only the metrics are required.
func Load(ctx context.Context, fsys fs.FS, o Options) (*tuner.Snapshot, error) {
	var project []folder
	for _, other := range o.Project {
		project = append(project, folder{other, "."})
	}
	return load(ctx, folder{fsys, "."}, project, o)
}

func load(ctx context.Context, day folder, project []folder, o Options) (*tuner.Snapshot, error) {
	l := newLoader(ctx, o)
	if _, err := fs.ReadDir(day.fsys, day.dir); err != nil {
		l.failf(codeUnreadable, day.dir, "cannot read the folder of inputs: %s", withoutPath(err))
		return nil, l.problems.Err()
	}
	project = append([]folder{day}, project...)
	s := &tuner.Snapshot{Date: o.Date}
	var (
		spans      map[string][]cost.Span
		events     map[string][]cost.Event
		spanSetups []tuner.Setup
	)
	together(
		func() { events = l.events(day) },
		func() { s.Metrics = l.metrics(day) },
		func() { spans, spanSetups = l.spans(day) },
		func() { s.Exits = l.exits(day) },
		func() { s.OOMs, s.OOMFile = l.ooms(day) },
		func() { s.Schedules = l.schedules(project) },
		func() { s.Setups = l.clusters(day) },
		func() { s.Settings = l.settings(project) },
	)
	s.Lives = lives(spans, events)
	s.Setups = l.distinctSetups(append(s.Setups, spanSetups...))
	l.checkSettingsApply(s)
	var err error
	if s.Problems, err = l.finish(); err != nil {
		return nil, err
	}
	return s, nil
}
