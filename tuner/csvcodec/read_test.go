package csvcodec_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner/csvcodec"
	"golang.org/x/text/encoding/unicode"
)

type jobRow struct {
	Name string `csv:"job_name,required"`
	Runs string `csv:"runs,required"`
	Mean string `csv:"mean"`
	Note string `csv:"note"`

	_ [0]func()
}

func collect(jobs *[]string) func(*csvcodec.Row, *jobRow) {
	return func(row *csvcodec.Row, cells *jobRow) {
		name := row.Name(&cells.Name)
		runs, _ := row.Int(&cells.Runs, 0, 1e9)
		mean, _ := row.Float(&cells.Mean, 0, 1e9)
		if row.OK() {
			*jobs = append(*jobs, fmt.Sprintf("%s|%d|%g|%s", name, runs, mean, cells.Note))
		}
	}
}

func readJobs(tb testing.TB, file io.Reader, skip bool) (jobs []string, report csvcodec.Report, err error) {
	report, err = csvcodec.Read(tb.Context(), file, csvcodec.Options{Name: "jobs.csv", SkipBadRows: skip}, collect(&jobs))
	return jobs, report, err
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

const (
	head  = "job_name,runs,mean,note\n"
	clean = head + "año,12000000,1.5,\"a, \"\"b\"\"\"\nb,8,,\n"
)

var cleanJobs = []string{`año|12000000|1.5|a, "b"`, "b|8|0|"}

func dialects() map[string]string {
	return map[string]string{
		"clean":                     clean,
		"BOM":                       "\ufeff" + clean,
		"BOM before a quote":        "\ufeff\"job_name\"" + strings.TrimPrefix(clean, "job_name"),
		"UTF-16 little-endian":      utf16(clean, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 big-endian, zipped": zipped(utf16(clean, unicode.BigEndian, unicode.UseBOM)),
		"gzip":                      zipped(clean),
		"CRLF":                      strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                        strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline":          strings.TrimSuffix(clean, "\n"),
		"semicolons":                "job_name;runs;mean;note\naño;12000000;1,5;\"a, \"\"b\"\"\"\nb;8,0;;\n",
		"tabs":                      "job_name\truns\tmean\tnote\naño\t12000000\t1,5\t\"a, \"\"b\"\"\"\nb\t8\t\t\n",
		"header in words":           " Job Name , RUNS,Mean ,note\n" + strings.TrimPrefix(clean, head),
		"other order, extra column": "note,x,mean,runs,job_name,\n\"a, \"\"b\"\"\",1,1.5,12000000,año,\n,2,,8,b,\n",
		"whole floats and NULL":     head + "año,1.2E7,15e-1, \"a, \"\"b\"\"\"\nb,08,NULL,null\n",
		"blank rows":                strings.ReplaceAll(clean, "\n", "\n\n  \n,,,\n"),
		"title":                     "Runs of \"our jobs\nExported,2026-03-02,,\n\n" + clean,
		"title that names a column": "runs\n" + clean,
		"Excel's separator line":    "sep=,\n" + clean,
		"code fence":                "```csv\n" + clean + "```\n",
		"joined shards":             strings.Replace(clean, "\nb,", "\n\ufeff"+head+"b,", 1),
		"decomposed accent":         strings.Replace(clean, "ñ", "n\u0303", 1),
		"JSON string":               strings.Replace(clean, "año", `"""año"""`, 1),
	}
}

func TestDialectsGiveTheCleanResult(t *testing.T) {
	for name, text := range dialects() {
		t.Run(name, func(t *testing.T) {
			for _, file := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
				jobs, report, err := readJobs(t, file, false)
				if diff := cmp.Diff(cleanJobs, jobs); diff != "" || err != nil || len(report.Problems) > 0 || report.Rows != 2 {
					t.Errorf("error %v, report %v, rows (-want +got):\n%s", err, report, diff)
				}
			}
		})
	}
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	const semicolons = "job_name;runs;mean;note\n"
	for name, test := range map[string]struct{ text, want string }{
		"fraction":             {head + "a,1.5,,\n", `jobs.csv:2: column runs: "1.5" is not a whole number`},
		"negative":             {head + "a,-5,,\n", `jobs.csv:2: column runs: "-5" is negative`},
		"too large":            {head + "a,1e400,,\n", `jobs.csv:2: column runs: "1e400" is more than 1000000000`},
		"NaN":                  {head + "a,1,NaN,\n", `jobs.csv:2: column mean: "NaN" is not a number`},
		"infinity":             {head + "a,1,Inf,\n", `"Inf" is not a number`},
		"hex":                  {head + "a,0x10,,\n", `"0x10" is not a number`},
		"garbage":              {head + "a,1.garbage,,\n", `"1.garbage" is not a number`},
		"comma beside commas":  {head + "a,1,\"1,234\",\n", `"1,234" is not a plain number`},
		"grouped whole":        {semicolons + "a;12.000;;\n", `jobs.csv:2: column runs: "12.000" may be a decimal or have a thousands separator`},
		"both marks":           {semicolons + "a;1;1.234;\nb;1;2,5;\n", `jobs.csv:2: column mean: "1.234" may be a decimal`},
		"lines, not records":   {"title\r" + head + "\r\na,1,,\"x\ny\"\r\rb,x,,\n", `jobs.csv:7: column runs`},
		"cell on a later line": {"note,job_name,runs\n\"x\ny\",a,x\n", `jobs.csv:3: column runs`},
		"missing column":       {"job_name,mean\na,1\n", `jobs.csv:1: column runs: the header lacks`},
		"column twice":         {"job_name,runs,RUNS\na,1,2\n", `jobs.csv:1: column runs: the header has it twice, as columns 2 and 3`},
		"no header":            {"a,1,2,x\n", `header=true`},
		"sorted file":          {"a,1,2,x\n" + head, `jobs.csv:1: this row lies above the header`},
		"totals":               {clean + "Total,12000008,1.5,\n", `jobs.csv:4: column job_name: this is a totals row`},
		"unquoted comma":       {head + "a,1,1,5,x\n", `jobs.csv:2: the row has 5 cells and the header 4`},
		"cut off":              {head + "a,12", `jobs.csv:2: the file ends after 2 of this row's 4 cells`},
		"stray quote":          {head + "a,1,,say \"x\"\n", `jobs.csv:2: stray quote`},
		"open quote":           {head + "a,1,,\"x\nb,2,,\nc,3,,\n", `jobs.csv:2: a quote opens in this row`},
		"Latin-1":              {head + "a\xf1o,1,,\n", `jobs.csv:2: column job_name: "a\xf1o" is not UTF-8`},
		"Latin-1 after a BOM":  {"\ufeff" + head + "a\xf1o,1,,\n", `is not UTF-8`},
		"UTF-16 without BOM":   {utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM), `byte-order mark`},
		"line break in a name": {head + "\"a\nb\",1,,\n", `jobs.csv:2: column job_name: "a\nb" holds a line break`},
		"long name":            {head + strings.Repeat("n", 256) + ",1,,\n", `limit of 255 bytes`},
		"long cell":            {head + "a,1,," + strings.Repeat("x", 256<<10+1) + "\n", `jobs.csv:2: cell 4 is longer than the limit`},
		"many columns":         {"job_name,runs" + strings.Repeat(",x", 999) + "\n", `limit of 1000 columns`},
		"cut-off gzip":         {zipped(clean)[:40], `cannot read the file: unexpected EOF`},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := readJobs(t, strings.NewReader(test.text), false)
			bad, ok := errors.AsType[*sparktune.InputError](err)
			if !ok || len(bad.Problems) != 1 || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want one problem with %s", err, test.want)
			}
		})
	}
}

// Plain and quoted lines take different paths, and so does a line that straddles the buffer's end.
func TestLineNumbersThroughALongFile(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	text.WriteString("title\n" + head)
	want := 0
	for line := 3; line < 40_000; line++ {
		note := []string{"", "plain", `"a, b"`, "\"two\nlines\"", "x\n", `stray"`}[random.IntN(6)]
		fmt.Fprintf(&text, "a,%d,,%s\n", line, note)
		line += strings.Count(note, "\n")
		if note != `stray"` {
			want++
		}
	}
	report, err := csvcodec.Read(t.Context(), strings.NewReader(text.String()), csvcodec.Options{SkipBadRows: true}, func(row *csvcodec.Row, cells *jobRow) {
		if line, _ := row.Int(&cells.Runs, 0, 1e9); line != row.Line() {
			t.Fatalf("line %d is called %d", line, row.Line())
		}
	})
	if err != nil || report.Rows != want {
		t.Errorf("got %d rows, %v, want %d", report.Rows, err, want)
	}
}

func TestSkipBadRows(t *testing.T) {
	text := head + "a,x,y,\nb,1,,\nc,\"2\"x,,\nTotal,1,,\nd,2\n"
	if _, report, _ := readJobs(t, strings.NewReader(text), false); len(report.Problems) != 5 {
		t.Errorf("want four errors and a short row, got %v", report.Problems)
	}
	jobs, report, err := readJobs(t, strings.NewReader(text), true)
	if err != nil || len(report.Problems) != 5 || !cmp.Equal(jobs, []string{"b|1|0|", "d|2|0|"}) {
		t.Errorf("got %q, %v, %v", jobs, report.Problems, err)
	}
	for _, hopeless := range []string{"job_name\na\n", head + "a,1,,\"x\nb,2,,\n"} {
		if _, _, err := readJobs(t, strings.NewReader(hopeless), true); err == nil {
			t.Errorf("%q loses more than a row, yet was read", hopeless)
		}
	}
}

// endless repeats its text for ever, and counts what was read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefusedEarly(t *testing.T) {
	for _, test := range []struct{ start, repeated, want string }{
		{"", "x", "no header"},
		{head, "x", "limit of 1 MiB"},
		{head + "a,1,,\"", "b,2,,\n", "limit of 1 MiB"},
		{head, "a,x,,\n", "stopped after 1000 errors"},
	} {
		rest := &endless{text: test.repeated}
		_, report, _ := readJobs(t, io.MultiReader(strings.NewReader(test.start), rest), false)
		if !strings.Contains(fmt.Sprint(report.Problems), test.want) || rest.read > 2<<20 {
			t.Errorf("after %d bytes of %q: got %.200v, want %s", rest.read, test.repeated, report.Problems, test.want)
		}
	}
}

func TestCancellationEndsReading(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file := io.MultiReader(strings.NewReader(head), &endless{text: "a,1,,\n"})
	if _, err := csvcodec.Read(ctx, file, csvcodec.Options{}, func(*csvcodec.Row, *jobRow) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEmptyCellsAreCounted(t *testing.T) {
	report, _ := csvcodec.Read(t.Context(), strings.NewReader(head+"a,,,\nb,NULL,,\nc,1,,\n"), csvcodec.Options{Name: "f"},
		func(row *csvcodec.Row, cells *jobRow) { row.Default(&cells.Runs, "1") })
	if got, want := fmt.Sprint(report.Problems), "[f: column runs: 2 empty cells read as 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEmptyFileWarns(t *testing.T) {
	_, report, err := readJobs(t, strings.NewReader("\n"), false)
	if err != nil || !report.Problems.Has(sparktune.Warning) {
		t.Errorf("got %v, %v", report.Problems, err)
	}
}

func TestRowTypeMustBeStrings(t *testing.T) {
	type typed struct {
		Runs int `csv:"runs"`
	}
	if _, err := csvcodec.Read(t.Context(), strings.NewReader("runs\n1\n"), csvcodec.Options{}, func(*csvcodec.Row, *typed) {}); err == nil {
		t.Error("an int field was accepted")
	}
}

func TestFind(t *testing.T) {
	for _, test := range []struct{ files, want, fault string }{
		{files: "JOBS.CSV jobs_old.csv jobs2.csv", want: "d/JOBS.CSV"},
		{files: "jobs.csv.gz", want: "d/jobs.csv.gz"},
		{files: "other.csv"},
		{files: "jobs-000000000001.csv jobs000000000000.csv.gz", want: "d/jobs000000000000.csv.gz d/jobs-000000000001.csv"},
		{files: "jobs.csv000000000000", want: "d/jobs.csv000000000000"},
		{files: "jobs.csv jobs.csv.gz", fault: "the same table"},
		{files: "jobs.csv jobs_000000000000.csv", fault: "the same table"},
		{files: "jobs_000000000000.csv jobs_000000000002.csv", fault: "shard 000000000001 is missing"},
	} {
		fsys := fstest.MapFS{}
		for name := range strings.FieldsSeq(test.files) {
			fsys["d/"+name] = &fstest.MapFile{}
		}
		found, err := csvcodec.Find(fsys, "d/jobs.csv")
		if strings.Join(found, " ") != test.want || (err == nil) != (test.fault == "") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s: got %q, %v", test.files, found, err)
		}
	}
}

func TestShardsAreOneTable(t *testing.T) {
	fsys := fstest.MapFS{
		"0": {Data: []byte(zipped(head + "a,1,,\n"))}, "1": {}, "2": {Data: []byte("runs;job_name\n2;b\nx;c\n")},
	}
	var jobs []string
	_, err := csvcodec.ReadFiles(t.Context(), fsys, []string{"0", "1", "2"}, csvcodec.Options{}, collect(&jobs))
	if !cmp.Equal(jobs, []string{"a|1|0|", "b|2|0|"}) || fmt.Sprint(err) != `2:3: column runs: "x" is not a number` {
		t.Errorf("got %q, %v", jobs, err)
	}
}
