package sparktune_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
)

func Example() {
	heap, _ := sparktune.ParseMiB("12g")
	rate, _ := sparktune.ParseMoney("0.19")
	fmt.Println(heap, heap+1228, rate.Times(3600).DivRound(3600, 9))
	// Output: 12g 13516m 0.19
}

func TestParseMiB(t *testing.T) {
	for text, want := range map[string]sparktune.MiB{"512": 512, "512m": 512, "8G": 8192, "1tb": 1 << 20, "2047k": 1, "1048576b": 1, "0": 0} { //nolint:gocritic // the spaces are what is tested
		if got, err := sparktune.ParseMiB(text); got != want || err != nil {
			t.Errorf("ParseMiB(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "g", "1.5g", "-1g", "+1g", "8gg", "8 g", "8GiB", "99999999999999999999", "33p"} {
		if got, err := sparktune.ParseMiB(text); err == nil {
			t.Errorf("ParseMiB(%q) = %d, want an error", text, got)
		}
	}
}

func TestMoneyText(t *testing.T) {
	for text, want := range map[string]string{"0.480": "0.48", "100": "100", "100.00": "100", ".5": "0.5", "-0.0": "0", "-1.250": "-1.25", "0.000000001": "0.000000001"} {
		m, err := sparktune.ParseMoney(text)
		if got, _ := json.Marshal(m); string(got) != `"`+want+`"` || err != nil {
			t.Errorf("%q is written as %s, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "-", "1e3", "1,5", "1.2.3", "--1", "NaN", "1_0", "1x1", strings.Repeat("9", 41)} {
		if _, err := sparktune.ParseMoney(text); err == nil {
			t.Errorf("ParseMoney(%q) succeeded", text)
		}
	}
}

func FuzzUnits(f *testing.F) {
	for _, seed := range []string{"8g", "13516m", "0.125", "-12.50", "1e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if size, err := sparktune.ParseMiB(text); err == nil {
			if again, err := sparktune.ParseMiB(size.String()); again != size || err != nil {
				t.Errorf("%q reads as %d, and %q as %d, %v", text, size, size, again, err)
			}
		}
		if amount, err := sparktune.ParseMoney(text); err == nil {
			if again, err := sparktune.ParseMoney(amount.String()); !again.Equal(amount) || err != nil {
				t.Errorf("%q reads as %s, which reads as %s, %v", text, amount, again, err)
			}
		}
	})
}

func TestProblems(t *testing.T) {
	doubt := sparktune.Problem{Severity: sparktune.Warning, Message: "doubt", Cluster: "a"}
	failure := sparktune.Problem{Severity: sparktune.Error, File: "b13.csv", Line: 7, Column: "runs", Message: `"1.5" is not a whole number`}
	if got := fmt.Sprint(sparktune.Problems{doubt, failure, doubt}.Sorted()); got != `[b13.csv:7: column runs: "1.5" is not a whole number cluster a: doubt]` {
		t.Errorf("sorted: %s", got)
	}
	if bad, ok := errors.AsType[*sparktune.InputError](sparktune.Problems{doubt, failure}.Err()); !ok || len(bad.Problems) != 1 {
		t.Errorf("Err() = %v, want the one error", bad)
	}
	if doubts := (sparktune.Problems{doubt}); doubts.Err() != nil || doubts.Has(sparktune.Error) || !doubts.Has(sparktune.Info) {
		t.Error("a warning is no error, and outranks a note")
	}
	if text, _ := json.Marshal(sparktune.Problems(nil)); string(text) != "[]" {
		t.Errorf("no problems are written as %s", text)
	}
}

func TestSourcesOpenAndKeepTheirNames(t *testing.T) {
	for name, source := range map[string]sparktune.Source{
		"go.mod": sparktune.SourceAt("./docs/../go.mod"),
		"upload": sparktune.SourceOf("upload", []byte("module")),
		"doc.go": {FS: os.DirFS("."), Path: "doc.go"},
		".":      sparktune.SourceAt("."),
		"docs":   sparktune.SourceAt("docs/"),
		"/":      sparktune.SourceAt("/"),
	} {
		file, err := source.Open()
		if err != nil || source.String() != name {
			t.Fatalf("%s: got %q, %v", name, source, err)
		}
		file.Close()
	}
	if _, err := sparktune.SourceAt("").Open(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("no source gives %v", err)
	}
}
