package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/mock"
)

type mockCommand struct {
	Out          string `required:"" placeholder:"DIR" help:"The base to write DIR/inputs/DATE in."`
	Date         string `placeholder:"DATE" help:"The date of the telemetry. Default: 2026_03_02, plus --week weeks."`
	Scenario     string `default:"mixed" help:"mixed, calm (no failures), failing, or sample (the fleet of examples/sample)."`
	Seed         uint64 `help:"Equal seeds give equal fleets."`
	Week         int    `help:"How many weeks the fleet has drifted, so that two dates can be compared."`
	Clusters     *int   `placeholder:"12" help:"How many clusters."`
	Recipes      *int   `placeholder:"5" help:"Recipes of each cluster."`
	Incarnations *int   `placeholder:"2" help:"Lives of each cluster in the day."`
	Events       *int   `placeholder:"12" help:"Autoscaler rows of each life."`
	Individual   bool   `help:"Write b1, b3, b5, b8, b11 and b12 instead of b13."`
	Force        bool   `help:"Replace files that are already there and differ."`
}

func (*mockCommand) Help() string {
	return `Example:

    sparktune mock --out fleet --date 2026_03_02
    sparktune mock --out fleet --date 2026_03_09 --week 1
    sparktune tune 2026_03_02 --base fleet`
}

type mockDocument struct {
	envelope
	Date  tuner.Date `json:"date"`
	Files []string   `json:"files"`
}

func (m *mockCommand) Run(c *console) error {
	o := mock.Options{Scenario: mock.Scenario(m.Scenario), Seed: m.Seed, Date: tuner.Date(m.Date), Week: m.Week, Individual: m.Individual}
	for _, size := range []struct{ given, option *int }{{m.Clusters, &o.Clusters}, {m.Recipes, &o.Recipes}, {m.Incarnations, &o.Incarnations}, {m.Events, &o.Events}} {
		if size.given == nil {
			continue
		}
		if *size.option = *size.given; *size.given == 0 {
			return usagef("--clusters, --recipes, --incarnations and --events are at least 1")
		}
	}
	fleet, err := mock.Fleet(c.ctx, o)
	if err != nil {
		return err
	}
	dates, err := input.Base{FS: fleet}.Dates()
	if err != nil {
		return err
	}
	paths, err := m.save(fleet)
	if err != nil {
		return err
	}
	return c.finish(mockDocument{newEnvelope(nil), dates[0], paths}, nil, func(w io.Writer) {
		fmt.Fprintf(w, "Wrote %d files of an invented fleet in %s. Plan it with:\n\n    sparktune tune %s --base %s",
			len(paths), filepath.Join(m.Out, "inputs"), dates[0], m.Out)
		if m.Individual {
			fmt.Fprint(w, " flattened=false")
		}
		fmt.Fprintln(w)
	})
}

// save writes nothing if a file in the way may be a real export.
func (m *mockCommand) save(fleet fs.FS) (paths []string, _ error) {
	var texts [][]byte
	var inTheWay sparktune.Problems
	err := fs.WalkDir(fleet, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(m.Out, filepath.FromSlash(name))
		text, err := fs.ReadFile(fleet, name)
		if there, err := os.ReadFile(path); !m.Force && !errors.Is(err, fs.ErrNotExist) && !bytes.Equal(there, text) {
			if err != nil {
				return err
			}
			inTheWay = append(inTheWay, sparktune.Problem{Severity: sparktune.Error, Code: "file-exists", File: path,
				Message: "a different file is already there: choose another --out, or pass --force"})
		}
		paths, texts = append(paths, path), append(texts, text)
		return err
	})
	if err := errors.Join(err, inTheWay.Err()); err != nil {
		return nil, err
	}
	for i, path := range paths {
		if err := writeMockFile(path, texts[i]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// writeMockFile leaves either the old file or the whole new one.
func writeMockFile(path string, text []byte) error {
	staged := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d", filepath.Base(path), os.Getpid()))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(staged, text, 0o644); err != nil {
		return err
	}
	return os.Rename(staged, path)
}
