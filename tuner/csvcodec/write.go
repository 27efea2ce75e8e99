package csvcodec

import (
	"bufio"
	"io"
	"iter"
	"strings"

	"github.com/gocarina/gocsv"
)

// WriteOptions adjust writing. The zero value gives RFC 4180 with LF line ends.
type WriteOptions struct {
	SpacedHeader   bool // a space follows each comma of the header
	NoFinalNewline bool // the last line has no line end

	_ [0]func()
}

// Write writes the header and the rows.
//
// A cell is quoted only where it must be, or where its tag says "quoted". A name that holds its own
// quotes, as in BigQuery's exports of JSON strings, keeps them: "name" is written as """name""".
// A cell that a spreadsheet would run as a formula gets a leading apostrophe, which [Read] takes
// off again; numbers such as -1.5 and +12% stay as they are.
func Write[T any](w io.Writer, rows iter.Seq[T], o WriteOptions) error {
	columns, err := columnsOf[T]()
	if err != nil {
		return err
	}
	out := &recordWriter{Writer: bufio.NewWriter(w), columns: columns}
	for i, c := range columns {
		if i > 0 && o.SpacedHeader {
			out.text(", ")
		} else if i > 0 {
			out.text(",")
		}
		out.cell(c.name, false)
	}
	one := make([]T, 1)
	for one[0] = range rows {
		if err := gocsv.MarshalCSVWithoutHeaders(one, gocsvWriter{out}); err != nil {
			return err
		}
	}
	if !o.NoFinalNewline {
		out.text("\n")
	}
	return out.Flush()
}

// A recordWriter stands in for csv.Writer, which cannot be told to quote a cell.
type recordWriter struct {
	*bufio.Writer
	columns []column
	err     error // a bufio.Writer repeats its first error, so the latest is enough
}

func (w *recordWriter) text(text string) { _, w.err = w.WriteString(text) }

func (w *recordWriter) cell(text string, quoted bool) {
	if looksLikeFormula(text) {
		text = "'" + text
	}
	if quoted || strings.ContainsAny(text, ",\"\r\n\t") || text != strings.TrimSpace(text) || hidesFormula(text) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	w.text(text)
}

// gocsvWriter is a recordWriter as gocsv wants it. It does not flush, since gocsv would after each row.
type gocsvWriter struct{ out *recordWriter }

func (w gocsvWriter) Write(record []string) error {
	before := "\n"
	for i, text := range record {
		w.out.text(before)
		w.out.cell(text, w.out.columns[i].quoted)
		before = ","
	}
	return w.out.err
}

func (gocsvWriter) Flush()         {}
func (w gocsvWriter) Error() error { return w.out.err }

// looksLikeFormula sees through apostrophes, so that adding one can always be undone.
func looksLikeFormula(text string) bool {
	text = strings.TrimLeft(text, "' \t\r\n")
	return len(text) > 1 && strings.IndexByte("=+-@", text[0]) >= 0 && !isNumber(strings.TrimSuffix(text, "%"))
}

// hidesFormula reports whether a spreadsheet that splits at semicolons would find a formula in the unquoted cell.
func hidesFormula(text string) bool {
	for _, after, found := strings.Cut(text, ";"); found; _, after, found = strings.Cut(after, ";") {
		if looksLikeFormula(after) {
			return true
		}
	}
	return false
}
