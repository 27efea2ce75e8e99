package csvcodec

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/sparktune/sparktune/internal/bom"
)

// bufferBytes is also how far the header may lie from the start of the file.
const bufferBytes = 64 << 10

var errRowTooLong = errors.New("the row is longer than the limit of 1 MiB; is a closing quote missing?")

// A source gives a file's text as UTF-8 with LF line ends. It fails once a row outgrows its
// allowance, which keeps encoding/csv from buffering a whole file after an unclosed quote.
type source struct {
	text      io.Reader
	allowance int
	afterCR   bool
	last      byte // the last byte given
	given     int64
}

func newSource(file io.Reader) (*source, error) {
	buffered := bufio.NewReaderSize(file, bufferBytes)
	var raw io.Reader = buffered
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(magic) == "\x1f\x8b" {
		if raw, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	s := &source{text: bom.Reader(raw)}
	s.startRow()
	return s, nil
}

func (s *source) startRow() { s.allowance = maxRowBytes + bufferBytes }

func (s *source) Read(p []byte) (int, error) {
	if s.allowance <= 0 {
		return 0, errRowTooLong
	}
	n, err := s.text.Read(p)
	s.allowance -= n
	if s.afterCR || bytes.IndexByte(p[:n], '\r') >= 0 {
		n = s.unifyLineEnds(p[:n])
	}
	if n > 0 {
		s.last, s.given = p[n-1], s.given+int64(n)
	}
	return n, err
}

// unifyLineEnds turns CR and CRLF into LF in place, and returns the new length.
func (s *source) unifyLineEnds(p []byte) int {
	n := 0
	for _, b := range p {
		secondHalf := s.afterCR && b == '\n'
		if s.afterCR = b == '\r'; s.afterCR {
			b = '\n'
		}
		if !secondHalf {
			p[n] = b
			n++
		}
	}
	return n
}
