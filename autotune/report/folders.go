package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/autotune"
	"github.com/sparktune/sparktune/internal/bom"
	"github.com/sparktune/sparktune/internal/parallel"
	"github.com/sparktune/sparktune/tuner/csvcodec"
)

// A folder is an output folder, and what to call it.
type folder struct {
	name string
	fsys fs.FS
}

func folderAt(source sparktune.Source) (folder, error) {
	if source.FS == nil {
		return folder{}, fs.ErrNotExist
	}
	fsys, err := fs.Sub(source.FS, cmp.Or(source.Path, "."))
	return folder{source.String(), fsys}, err
}

type inventoryRow struct {
	File     string `csv:"file"`
	Presence string `csv:"presence"`
	Equal    string `csv:"equal"`
}

type summaryRow struct {
	Key      string `csv:"key"`
	Category string `csv:"category"`
	Column   string `csv:"column"`
	A        string `csv:"value_A"`
	B        string `csv:"value_B"`
}

type contentRow struct {
	File  string `csv:"file"`
	Field string `csv:"field"`
	A     string `csv:"value_A"`
	B     string `csv:"value_B"`
}

const (
	onlyInA, onlyInB, inBoth = "only_in_A", "only_in_B", "in_both"
	fieldDiff                = "field_diff"
)

// DiffFiles returns the diff of two folders' results as _diff.json and _diff.md, with the Scala tuner's five
// _diff_* files, which compare the folders file by file. Files that differ only in the clock are equal.
// Subfolders, hidden files and earlier diffs are ignored.
func DiffFiles(ctx context.Context, d *autotune.Diff, before, after sparktune.Source) ([]sparktune.File, error) {
	a, errA := folderAt(before)
	b, errB := folderAt(after)
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	inventory, err := takeInventory(ctx, a, b)
	if err != nil {
		return nil, err
	}
	clusters, clustersErr := compareSummaries(ctx, a, b, "_clusters-summary.csv")
	generation, generationErr := compareSummaries(ctx, a, b, "_generation_summary.csv")
	contents, contentsErr := compareContents(ctx, a, b, inventory)
	errs := []error{clustersErr, generationErr, contentsErr}
	var files []sparktune.File
	add := func(name string) func([]byte, error) {
		return func(data []byte, err error) {
			files, errs = append(files, sparktune.File{Name: name, Data: data}), append(errs, err)
		}
	}
	var markdown bytes.Buffer
	errs = append(errs, WriteMarkdown(&markdown, d))
	add("_diff.json")(json.MarshalIndent(d, "", "  "))
	add("_diff.md")(markdown.Bytes(), nil)
	add("_diff_file_inventory.csv")(table(inventory, false))
	add("_diff_clusters_summary.csv")(table(clusters, false))
	add("_diff_generation_summary.csv")(table(generation, false))
	add("_diff_json_content.csv")(table(contents, false))
	add("_diff_summary.txt")(folderSummary(d, a, b, inventory, clusters, generation, contents), nil)
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return files, nil
}

// union returns the keys of both maps, sorted.
func union[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (f folder) names() (map[string]bool, error) {
	entries, err := fs.ReadDir(f.fsys, ".")
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", f.name, err)
	}
	names := map[string]bool{}
	for _, entry := range entries {
		if info, err := fs.Stat(f.fsys, entry.Name()); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(entry.Name(), "_diff") {
			names[entry.Name()] = true
		}
	}
	return names, nil
}

func takeInventory(ctx context.Context, a, b folder) ([]inventoryRow, error) {
	inA, errA := a.names()
	inB, errB := b.names()
	if err := errors.Join(errA, errB); err != nil {
		return nil, err
	}
	names := union(inA, inB)
	rows := make([]inventoryRow, len(names))
	err := parallel.Each(ctx, len(names), func(i int) error {
		switch name := names[i]; {
		case !inB[name]:
			rows[i] = inventoryRow{name, onlyInA, ""}
		case !inA[name]:
			rows[i] = inventoryRow{name, onlyInB, ""}
		default:
			sumA, errA := a.digest(name)
			sumB, errB := b.digest(name)
			rows[i] = inventoryRow{name, inBoth, strconv.FormatBool(sumA == sumB)}
			return errors.Join(errA, errB)
		}
		return nil
	})
	blocks := []string{onlyInA, onlyInB, inBoth + "true", inBoth + "false"}
	slices.SortStableFunc(rows, func(a, b inventoryRow) int {
		return slices.Index(blocks, a.Presence+a.Equal) - slices.Index(blocks, b.Presence+b.Equal)
	})
	return rows, err
}

var clockText = regexp.MustCompile(`("generated_at":\s*"|Generated at:\s*)[0-9][0-9TZ:.+-]*`)

// digest hashes a file without its clock, which both tuners put into the first lines of a fleet's files.
func (f folder) digest(name string) (string, error) {
	file, err := f.fsys.Open(name)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", f.name, err)
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 2048))
	if strings.HasPrefix(name, "_") {
		head = clockText.ReplaceAll(head, []byte("$1"))
	}
	sum := sha256.New()
	sum.Write(head)
	_, restErr := io.Copy(sum, file)
	return string(sum.Sum(nil)), errors.Join(err, restErr)
}

func (f folder) text(name string) ([]byte, error) {
	file, err := f.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(bom.Reader(file), maxWholeFile+1))
	if len(text) > maxWholeFile {
		return nil, fmt.Errorf("%s in %s is larger than %d MiB", name, f.name, maxWholeFile>>20)
	}
	return text, err
}

// summaryCells has the columns of both summaries.
type summaryCells struct {
	Cluster    string `csv:"cluster_name,required"`
	DAG        string `csv:"dag_id"`
	Jobs       string `csv:"no_of_jobs"`
	Workers    string `csv:"num_of_workers"`
	Worker     string `csv:"worker_machine_type"`
	Master     string `csv:"master_machine_type"`
	UsedMean   string `csv:"real_used_avg_num_of_workers"`
	UsedLeast  string `csv:"real_used_min_workers"`
	UsedMost   string `csv:"real_used_max_workers"`
	Minutes    string `csv:"total_active_minutes"`
	Cost       string `csv:"estimated_cost_eur"`
	Timer      string `csv:"TIMER_NAME"`
	Time       string `csv:"TIMER_TIME"`
	Family     string `csv:"worker_family"`
	NumWorkers string `csv:"num_workers"`
	PolicyMost string `csv:"max_workers_from_policy"`
	Cores      string `csv:"total_cores"`
	MostCores  string `csv:"max_total_cores"`
	Strategy   string `csv:"strategy"`
	Bias       string `csv:"bias_mode"`
	Topology   string `csv:"topology_preset"`
	Signals    string `csv:"diagnostic_signals"`
}

// cells returns a summary's cells as text, by cluster and column.
func (f folder) cells(ctx context.Context, name string) (map[string]map[string]string, error) {
	file, err := f.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	clusters := map[string]map[string]string{}
	_, err = csvcodec.Read(ctx, file, csvcodec.Options{Name: path.Join(f.name, name)}, func(_ *csvcodec.Row, cells *summaryCells) {
		row := map[string]string{}
		for field, value := range reflect.ValueOf(*cells).Fields() {
			row[field.Tag.Get("csv")] = strings.TrimSpace(value.String())
		}
		if cluster := strings.TrimSpace(cells.Cluster); cluster != "" {
			clusters[cluster] = row
		}
	})
	return clusters, err
}

func compareSummaries(ctx context.Context, a, b folder, name string) ([]summaryRow, error) {
	inA, errA := a.cells(ctx, name)
	inB, errB := b.cells(ctx, name)
	if err := errors.Join(errA, errB); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var first, second, fields []summaryRow
	for _, key := range union(inA, inB) {
		switch rowA, rowB := inA[key], inB[key]; {
		case rowB == nil:
			first = append(first, summaryRow{Key: key, Category: onlyInA})
		case rowA == nil:
			second = append(second, summaryRow{Key: key, Category: onlyInB})
		default:
			for _, column := range union(rowA, rowB) {
				if rowA[column] != rowB[column] {
					fields = append(fields, summaryRow{key, fieldDiff, column, rowA[column], rowB[column]})
				}
			}
		}
	}
	return slices.Concat(first, second, fields), nil
}

func clusterFields() []string {
	return []string{
		"num_workers", "master_machine_type", "worker_machine_type", "autoscaling_policy", "total_no_of_jobs",
		"cluster_max_total_memory_gb", "cluster_max_total_cores", "accumulated_max_total_memory_per_jobs_gb", "recipe_count",
	}
}

// tunedValues are the values of a tuned file as text: the cluster's, and each recipe's properties as recipe/property.
type tunedValues struct{ cluster, recipes map[string]string }

// values returns none for a file that is not a tuned one, or not valid.
func (f folder) values(name string) (tunedValues, error) {
	v := tunedValues{map[string]string{}, map[string]string{}}
	if !strings.HasSuffix(name, "-tuned.json") {
		return v, nil
	}
	text, err := f.text(name)
	var tuned struct {
		Clusters map[string]map[string]json.RawMessage `json:"clusterConf"`
		Recipes  map[string]struct {
			Spark map[string]string `json:"sparkOptsMap"`
		} `json:"recipeSparkConf"`
	}
	if err != nil || json.Unmarshal(text, &tuned) != nil {
		return v, err
	}
	for _, cluster := range slices.Sorted(maps.Keys(tuned.Clusters)) {
		for key, value := range tuned.Clusters[cluster] {
			v.cluster[key] = strings.Trim(string(value), `"`)
		}
	}
	v.cluster["recipe_count"] = strconv.Itoa(len(tuned.Recipes))
	for _, recipe := range slices.Sorted(maps.Keys(tuned.Recipes)) {
		for key, value := range tuned.Recipes[recipe].Spark {
			v.recipes[recipe+"/"+key] = value
		}
	}
	return v, nil
}

func compareContents(ctx context.Context, a, b folder, inventory []inventoryRow) ([]contentRow, error) {
	found := make([][]contentRow, len(inventory))
	err := parallel.Each(ctx, len(inventory), func(i int) error {
		name := inventory[i].File
		if inventory[i].Equal != "false" || !strings.HasSuffix(name, ".json") {
			return nil
		}
		inA, errA := a.values(name)
		inB, errB := b.values(name)
		differ := func(fields []string, a, b map[string]string) {
			for _, field := range fields {
				if a[field] != b[field] {
					found[i] = append(found[i], contentRow{name, field, a[field], b[field]})
				}
			}
		}
		if len(inA.cluster) > 0 && len(inB.cluster) > 0 {
			differ(clusterFields(), inA.cluster, inB.cluster)
			differ(union(inA.recipes, inB.recipes), inA.recipes, inB.recipes)
		}
		if len(found[i]) == 0 {
			found[i] = []contentRow{{name, "content_other", "differs", "differs"}}
		}
		return errors.Join(errA, errB)
	})
	return slices.Concat(found...), err
}

// An outline is lines in groups, such as a cluster's columns.
type outline struct {
	keys  []string
	lines map[string][]string
}

func (o *outline) add(key string, lines ...string) {
	if o.lines == nil {
		o.lines = map[string][]string{}
	}
	if _, seen := o.lines[key]; !seen {
		o.keys = append(o.keys, key)
	}
	o.lines[key] = append(o.lines[key], lines...)
}

func (s *sheet) outline(title string, o outline, mostKeys, mostLines int) {
	s.line("  %s: %d", title, len(o.keys))
	for _, key := range o.keys[:min(len(o.keys), mostKeys)] {
		s.line("    %s", key)
		for _, line := range o.lines[key][:min(len(o.lines[key]), mostLines)] {
			s.line("      %s", line)
		}
		if more := len(o.lines[key]) - mostLines; more > 0 {
			s.line("      ... and %d more", more)
		}
	}
	if more := len(o.keys) - mostKeys; more > 0 && mostKeys > 0 {
		s.line("    ... and %d more", more)
	}
}

func folderSummary(d *autotune.Diff, a, b folder, inventory []inventoryRow, clusters, generation []summaryRow, contents []contentRow) []byte {
	const names, summaryClusters, columns, jsonFiles, fields = 20, 30, 6, 50, 10
	var s sheet
	s.heading("=", "DIFF SUMMARY")
	s.line("  A: %s", a.name)
	s.line("  B: %s", b.name)
	s.line("  %s", headline(d))
	blocks := map[string]outline{}
	note := func(block, key string, lines ...string) {
		o := blocks[block]
		o.add(key, lines...)
		blocks[block] = o
	}
	oneSided := func(title string) {
		s.heading("-", title)
		s.outline("Only in A", blocks[onlyInA], names, 0)
		s.outline("Only in B", blocks[onlyInB], names, 0)
	}
	for _, row := range inventory {
		note(row.Presence+row.Equal, row.File)
	}
	oneSided("FILES")
	s.outline("Equal but for the clock", blocks[inBoth+"true"], 0, 0)
	s.outline("Different", blocks[inBoth+"false"], 0, 0)
	for i, rows := range [][]summaryRow{clusters, generation} {
		clear(blocks)
		for _, row := range rows {
			if note(row.Category, row.Key); row.Category == fieldDiff {
				note(fieldDiff, row.Key, fmt.Sprintf("%s: %s -> %s", row.Column, row.A, row.B))
			}
		}
		oneSided([]string{"CLUSTERS SUMMARY", "GENERATION SUMMARY"}[i])
		s.outline("Different", blocks[fieldDiff], summaryClusters, columns)
	}
	var files outline
	for _, row := range contents {
		files.add(row.File, fmt.Sprintf("%s: %s -> %s", row.Field, orNone(row.A), orNone(row.B)))
	}
	s.heading("-", "JSON CONTENT")
	s.outline("Different", files, jsonFiles, fields)
	return s.Bytes()
}
