package report

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/bom"
	"github.com/sparktune/sparktune/tuner"
)

type indexEntry struct {
	Dir         string      `json:"dir"`
	Reference   string      `json:"reference_date"`
	Current     string      `json:"current_date"`
	Strategy    string      `json:"strategy"`
	Clusters    int         `json:"total_clusters"`
	Recipes     int         `json:"total_recipes"`
	Trends      trendCounts `json:"trends"`
	GeneratedAt string      `json:"generated_at"`
}

// Index returns _analyses_index.json for a folder of dates, which lists each date that has an analysis.
// One that cannot be read is left out, with a warning.
func Index(ctx context.Context, outputs fs.FS, now time.Time) (sparktune.File, sparktune.Problems, error) {
	folders, err := fs.ReadDir(outputs, ".")
	if err != nil {
		return sparktune.File{}, nil, err
	}
	var problems sparktune.Problems
	entries := []indexEntry{}
	for _, folder := range folders {
		if err := ctx.Err(); err != nil {
			return sparktune.File{}, nil, err
		}
		if _, err := tuner.ParseDate(folder.Name()); err != nil || folder.Type().IsRegular() {
			continue
		}
		name := path.Join(folder.Name(), analysisFile)
		if entry, err := readIndexEntry(outputs, name); err == nil {
			entries = append(entries, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, sparktune.Problem{Severity: sparktune.Warning, Code: "analysis-unreadable", File: name,
				Message: "the index leaves this date out: " + err.Error()})
		}
	}
	slices.SortFunc(entries, func(a, b indexEntry) int { return cmp.Or(cmp.Compare(b.Current, a.Current), cmp.Compare(b.Dir, a.Dir)) })
	data, err := json.MarshalIndent(struct {
		GeneratedAt time.Time    `json:"generated_at"`
		Entries     []indexEntry `json:"entries"`
	}{now.UTC(), entries}, "", "  ")
	return sparktune.File{Name: "_analyses_index.json", Data: data}, problems, err
}

// maxWholeFile bounds a file that is held in memory.
const maxWholeFile = 256 << 20

// readIndexEntry stops once it has its two keys. They come first, so a year of large analyses costs nothing.
func readIndexEntry(outputs fs.FS, name string) (indexEntry, error) {
	file, err := outputs.Open(name)
	if err != nil {
		return indexEntry{}, err
	}
	defer file.Close()
	var entry indexEntry
	var trends trendCounts
	decoder := json.NewDecoder(io.LimitReader(bom.Reader(file), maxWholeFile))
	_, err = decoder.Token()
	for found := 0; err == nil && found < 2; {
		var key json.Token
		switch key, err = decoder.Token(); {
		case err != nil:
		case key == "metadata":
			found, err = found+1, decoder.Decode(&entry)
		case key == "trends_summary":
			found, err = found+1, decoder.Decode(&trends)
		case key == json.Delim('}'):
			err = errors.New("it lacks metadata or trends_summary")
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
	}
	entry.Dir, entry.Trends = path.Dir(name), trends
	return entry, err
}
