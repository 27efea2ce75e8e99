// Package bom turns a saved file into text in the one way that all readers share.
package bom

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reader drops a byte-order mark, and gives UTF-8 where the mark says UTF-16.
func Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
