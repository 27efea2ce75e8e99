// Package csvcodec reads and writes CSV files as typed rows, one row at a time.
//
// A row type is a struct of strings, and may embed exported ones. Each field's tag names its column,
// and may add "required" (reading fails without it) or "quoted" (it is always written in quotes):
//
//	type Job struct {
//		Cluster string `csv:"cluster_name,required"`
//		Runs    string `csv:"runs"`
//	}
//
// [Read] takes a file as people save it: gzip or plain, UTF-8 or UTF-16 with a byte-order mark, any
// line end, commas, semicolons or tabs, a title above the header, and columns in any order, case
// and spacing. The methods of [Row] parse its cells, and report what is wrong with file, line,
// column and cause. [Write] keeps formulas as text.
//
// Rows pass through gocarina/gocsv, but none of its process-wide settings changes the result.
//
// # Limits
//
// A cell holds at most 256 KiB, a name 255 bytes, and a row 1 MiB in 1,000 columns. The header lies
// within the first 20 lines. A table, all its shards together, has by default at most 20 million rows and 4 GiB
// after decompression. Reading stops at the first limit passed, or after 1,000 errors.
package csvcodec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/sparktune/sparktune"
)

const (
	maxCellBytes   = 256 << 10
	maxNameBytes   = 255
	maxRowBytes    = 1 << 20
	maxColumns     = 1000
	maxHeaderLines = 20
	defaultMaxRows = 20_000_000
	defaultMaxSize = 4 * sparktune.GiB
	maxProblems    = 1000
)

// The codes of this package's problems.
const (
	codeUnreadable    sparktune.Code = "unreadable-file"
	codeEmptyFile     sparktune.Code = "empty-file"
	codeNoHeader      sparktune.Code = "no-header"
	codeMissingColumn sparktune.Code = "missing-column"
	codeDoubleColumn  sparktune.Code = "duplicate-column"
	codeBadRow        sparktune.Code = "bad-row"
	codeShortRow      sparktune.Code = "short-row"
	codeIncomplete    sparktune.Code = "incomplete-row"
	codeTotalsRow     sparktune.Code = "totals-row"
	codeBadCell       sparktune.Code = "bad-cell"
	codeAmbiguous     sparktune.Code = "ambiguous-number"
	codeDefaulted     sparktune.Code = "cells-defaulted"
	codeLimit         sparktune.Code = "limit-exceeded"
	codeTooMany       sparktune.Code = "too-many-problems"
	codeShards        sparktune.Code = "ambiguous-files"
)

// A column is one field of a row type.
type column struct {
	name             string
	field            []int
	required, quoted bool
}

// columnsOf lists the exported fields of a row type, which is the order that gocsv fills them in.
func columnsOf[T any]() ([]column, error) {
	rowType := reflect.TypeFor[T]()
	if rowType.Kind() != reflect.Struct {
		return nil, fmt.Errorf("csvcodec: row type %s is not a struct", rowType)
	}
	var columns []column
	for _, field := range reflect.VisibleFields(rowType) {
		embedsStruct := field.Anonymous && field.Type.Kind() == reflect.Struct
		if field.IsExported() && embedsStruct || !field.IsExported() && !field.Anonymous {
			continue
		}
		tag := strings.Split(field.Tag.Get("csv"), ",")
		if field.Anonymous || field.Type != reflect.TypeFor[string]() || fold(tag[0]) == "" {
			return nil, fmt.Errorf("csvcodec: field %s of %s is not a string with a column name in its csv tag", field.Name, rowType)
		}
		columns = append(columns, column{
			name: tag[0], field: field.Index, required: slices.Contains(tag[1:], "required"), quoted: slices.Contains(tag[1:], "quoted"),
		})
	}
	if len(columns) == 0 {
		return nil, fmt.Errorf("csvcodec: row type %s has no columns", rowType)
	}
	return columns, nil
}

// fold keeps what tells headers apart, so that "Cluster Name" is cluster_name.
func fold(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, header)
}

// excerpt quotes a cell for a message.
func excerpt(cell string) string {
	const longest = 60
	if len(cell) > longest {
		return fmt.Sprintf("%.*q...", longest, cell)
	}
	return fmt.Sprintf("%q", cell)
}
