package csvcodec_test

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gocarina/gocsv"
	"github.com/sparktune/sparktune/tuner/csvcodec"
	"github.com/shopspring/decimal"
)

type noteRow struct {
	Key  string `csv:"key"`
	Note string `csv:"note"`
}

func written(tb testing.TB, note string, o csvcodec.WriteOptions) string {
	var out strings.Builder
	if err := csvcodec.Write(&out, slices.Values([]noteRow{{"k", note}}), o); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func TestWriteKeepsTextAsText(t *testing.T) {
	for note, want := range map[string]string{
		"=1+1": "'=1+1", "+A1": "'+A1", "-2+3": "'-2+3", "@SUM(A1)": "'@SUM(A1)", "\t=1": "\"'\t=1\"", "'=1": "''=1",
		"-1.5": "-1.5", "+12.5%": "+12.5%", "-": "-", "a;b": "a;b", "a;=1+1": `"a;=1+1"`, `"name"`: `"""name"""`, "a,b\nc": "\"a,b\nc\"",
	} {
		if got := written(t, note, csvcodec.WriteOptions{}); got != "key,note\nk,"+want+"\n" {
			t.Errorf("%q: got %q, want the cell %q", note, got, want)
		}
	}
}

func TestWriteOptions(t *testing.T) {
	if got := written(t, "n", csvcodec.WriteOptions{SpacedHeader: true, NoFinalNewline: true}); got != "key, note\nk,n" {
		t.Errorf("got %q", got)
	}
}

func TestWriteReportsAFailedWriter(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if err := csvcodec.Write(w, slices.Values([]noteRow{{"k", "n"}}), csvcodec.WriteOptions{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

// The settings are process-wide, so a second process changes them all and runs the other tests.
func TestHostSettingsChangeNothing(t *testing.T) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^(TestDialects|TestFaults|TestWrite|TestMoney|TestParseTime|Example)")
	child.Env = append(os.Environ(), "CSVCODEC_HOST_SETTINGS=1")
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestMain(m *testing.M) {
	if os.Getenv("CSVCODEC_HOST_SETTINGS") != "" {
		gocsv.TagName, gocsv.TagSeparator, gocsv.FieldsCombiner = "db", ";", "/"
		gocsv.FailIfUnmatchedStructTags, gocsv.FailIfDoubleHeaderNames, gocsv.ShouldAlignDuplicateHeadersWithStructFieldOrder = true, true, true
		gocsv.SetHeaderNormalizer(strings.ToUpper)
		gocsv.SetCSVReader(func(io.Reader) gocsv.CSVReader { return csv.NewReader(strings.NewReader("")) })
		gocsv.SetCSVWriter(func(io.Writer) *gocsv.SafeCSVWriter { return gocsv.NewSafeCSVWriter(csv.NewWriter(io.Discard)) })
		decimal.DivisionPrecision, decimal.MarshalJSONWithoutQuotes = 1, true
		decimal.TrimTrailingZeros, decimal.UseScientificNotation = false, true
	}
	m.Run()
}

// FuzzCodec reads the text as a file through every cell parser, then writes it as a cell and reads it back.
func FuzzCodec(f *testing.F) {
	for _, text := range dialects() {
		f.Add(text)
	}
	f.Add(head + "a,1,1.772424306E9,2026-03-02 04:05:06.7+01:00\n")
	f.Add("'=1+1")
	f.Fuzz(func(t *testing.T, text string) {
		visited := 0
		report, _ := csvcodec.Read(t.Context(), strings.NewReader(text), csvcodec.Options{SkipBadRows: true}, func(row *csvcodec.Row, cells *jobRow) {
			visited++
			row.Name(&cells.Name)
			if n, ok := row.Int(&cells.Runs, 1, 100); ok && (n < 1 || n > 100) {
				t.Errorf("%q gave %d", cells.Runs, n)
			}
			row.Money(&cells.Mean)
			row.Bool(&cells.Mean)
			if at, ok := row.Time(&cells.Note); ok {
				if again, err := csvcodec.ParseTime(csvcodec.FormatTime(at)); err != nil || !again.Equal(at) {
					t.Errorf("%q gave %v, then %v, %v", cells.Note, at, again, err)
				}
			}
		})
		if report.Rows > visited {
			t.Errorf("%d good rows of %d", report.Rows, visited)
		}

		if !utf8.ValidString(text) || text != strings.TrimSpace(text) || strings.EqualFold(text, "null") || strings.Contains(text, "\r") || len(text) > 1e5 {
			return // reading changes these on purpose
		}
		var got []string
		_, err := csvcodec.Read(t.Context(), strings.NewReader(written(t, text, csvcodec.WriteOptions{})), csvcodec.Options{},
			func(_ *csvcodec.Row, cells *noteRow) { got = append(got, cells.Note) })
		if err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}
