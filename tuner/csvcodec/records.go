package csvcodec

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
)

// A recordReader splits text into records. It cuts lines without quotes itself, which is most of an
// export and several times faster, and leaves every other line to a csv.Reader on the same buffer.
type recordReader struct {
	text      *bufio.Reader
	quoted    *csv.Reader
	separator byte

	plainLines int // the lines that quoted has not seen, the header's included
	seenLines  int // the lines that it has
	isPlain    bool
	record     []string
}

func newRecordReader(text *bufio.Reader, h header) *recordReader {
	return &recordReader{text: text, quoted: newCSVReader(text, h.separator), separator: byte(h.separator), plainLines: h.line}
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
	return records
}

// read returns the next record, which the next call overwrites. The lines in a [csv.ParseError] are the file's.
func (r *recordReader) read() ([]string, error) {
	buffered, _ := r.text.Peek(r.text.Buffered())
	end := bytes.IndexByte(buffered, '\n')
	if r.isPlain = end >= 0 && bytes.IndexByte(buffered[:end], '"') < 0; !r.isPlain {
		return r.readQuoted()
	}
	line, start := string(buffered[:end]), 0
	_, _ = r.text.Discard(end + 1) // these bytes are in the buffer
	r.plainLines++
	record, separator := r.record[:0], r.separator
	for i := range len(line) {
		if line[i] == separator {
			record, start = append(record, line[start:i]), i+1
		}
	}
	record = append(record, line[start:])
	r.record = record
	return record, nil
}

func (r *recordReader) readQuoted() ([]string, error) {
	record, err := r.quoted.Read()
	if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
		r.seenLines = malformed.Line
		malformed.StartLine += r.plainLines
		malformed.Line += r.plainLines
	} else if err == nil {
		last := len(record) - 1
		line, _ := r.quoted.FieldPos(last)
		r.seenLines = line + strings.Count(record[last], "\n")
	}
	return record, err
}

// lineOf returns the line on which a cell of the latest record starts.
func (r *recordReader) lineOf(cell int) int {
	if r.isPlain {
		return r.plainLines + r.seenLines
	}
	line, _ := r.quoted.FieldPos(cell)
	return r.plainLines + line
}
