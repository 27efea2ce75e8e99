package output_test

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/output"
)

// usable puts an accepted result through what commands do with it, none of which may panic.
func usable(t *testing.T, r *tuner.Result, machines *catalog.Catalog) {
	again, err := output.Decode(bytes.NewReader(encoded(t, r)))
	if err != nil || !bytes.Equal(encoded(t, again), encoded(t, r)) {
		t.Fatalf("it does not read back: %v", err)
	}
	for name, text := range output.Render(r) {
		if !json.Valid(text) {
			t.Fatalf("%s is not JSON:\n%s", name, text)
		}
	}
	_, _ = tuner.Refine(t.Context(), &tuner.Snapshot{Date: today}, r, tuner.Options{Catalog: machines})
}

func FuzzDecode(f *testing.F) {
	machines, err := catalog.New(catalog.Options{})
	check(f, err)
	small := resultOf(f, "a", "b")
	small.Problems, small.Quotas = nil, nil
	for i := range small.Clusters {
		small.Clusters[i].Why = nil
	}
	f.Add(encoded(f, small))
	f.Add(encoded(f, hourResult(f, nil)))
	f.Add([]byte("{\"format\": 1,\n  \"clusters\": [\n{},\n{}]}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := output.Decode(bytes.NewReader(text))
		if err != nil {
			refused(t, err)
			return
		}
		// With a second list of clusters, the standard decoder would merge the two.
		if plain := bytes.TrimPrefix(text, []byte("\ufeff")); utf8.Valid(plain) && bytes.Count(bytes.ToLower(plain), []byte(`"clusters": [`)) == 1 {
			var want tuner.Result
			if err := json.Unmarshal(plain, &want); err != nil || !cmp.Equal(&want, r) {
				t.Fatalf("encoding/json reads it otherwise: %v\n%s", err, cmp.Diff(&want, r))
			}
		}
		usable(t, r, machines)
	})
}

func FuzzScalaFolder(f *testing.F) {
	machines, err := catalog.New(catalog.Options{})
	check(f, err)
	generation := `{"date":"2026_03_14","generated_at":"2026-03-14T00:00:00Z","clusters":[{"cluster_name":"etl","diagnostic_signals":["YARN driver evicted 1"]}]}`
	f.Add([]byte(keptDynamic), []byte(keptManual), []byte(evolution), []byte(generation))
	f.Add([]byte(keptManual), []byte(keptManual), []byte("{}"), []byte("cluster_name,dag_id\netl,d\n"))
	f.Fuzz(func(t *testing.T, dynamic, manual, evolution, summary []byte) {
		readsOrWarns(t, machines, dynamic, manual, evolution, summary)
	})
}

func readsOrWarns(t *testing.T, machines *catalog.Catalog, dynamic, manual, evolution, summary []byte) {
	r, err := output.ReadScala(t.Context(), fstest.MapFS{
		"etl-auto-scale-tuned.json": {Data: dynamic}, "etl-manually-tuned.json": {Data: manual},
		"_generation_summary_auto_tuner.json": {Data: evolution}, "_generation_summary.json": {Data: summary}, "_clusters-summary.csv": {Data: summary},
	}, "folder", machines)
	if err != nil || len(r.Clusters) == 0 && !r.Problems.Has(sparktune.Warning) {
		t.Fatalf("the cluster is gone without a warning: %v", err)
	}
	if len(r.Clusters) > 0 && (!json.Valid(dynamic) || !json.Valid(manual)) && dynamic[0] == '{' && manual[0] == '{' {
		t.Fatal("invalid JSON was read")
	}
	usable(t, r, machines)
}

// spoiled returns the JSON with each of its values replaced in turn, since random bytes seldom keep it valid.
func spoiled(text []byte) (all [][]byte) {
	for _, key := range regexp.MustCompile(`": ?`).FindAllIndex(text, -1) {
		var value json.RawMessage
		if json.NewDecoder(bytes.NewReader(text[key[1]:])).Decode(&value) != nil {
			continue
		}
		others := map[byte][]string{'"': {`""`, `"-1"`}, '[': {"[]", "[null]"}, '{': {}}[value[0]]
		if others == nil {
			others = []string{"-1", "9223372036854775807"}
		}
		for _, other := range append(others, "null", string(value)+",") {
			all = append(all, slices.Concat(text[:key[1]], []byte(other), text[key[1]+len(value):]))
		}
	}
	return all
}

func TestEachValueSpoiled(t *testing.T) {
	machines, err := catalog.New(catalog.Options{Machines: []catalog.Machine{{Name: "e2-highcpu-32", Family: "e2", VCPUs: 32, Memory: 32 << 10}}})
	check(t, err)
	r := hourResult(t, nil)
	r.Problems, r.Quotas, r.Clusters[0].Why = nil, nil, nil
	plans, accepted := spoiled(encoded(t, r)), 0
	for _, text := range plans {
		if r, err := output.Decode(bytes.NewReader(text)); err != nil {
			refused(t, err)
		} else {
			accepted++
			usable(t, r, machines)
		}
	}
	if accepted == 0 || accepted == len(plans) {
		t.Errorf("%d of %d were accepted", accepted, len(plans))
	}
	for _, text := range spoiled([]byte(keptDynamic)) {
		readsOrWarns(t, machines, text, []byte(keptManual), []byte(evolution), nil)
	}
	for _, text := range spoiled([]byte(evolution)) {
		readsOrWarns(t, machines, []byte(keptDynamic), []byte(keptManual), text, nil)
	}
}
