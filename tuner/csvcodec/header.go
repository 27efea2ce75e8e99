package csvcodec

import (
	"slices"
	"strings"
)

// A header is the line that names the columns.
type header struct {
	line      int // counted from 1; 0 when there is none
	end       int // the offset of the line after it
	separator rune
	cells     []string
	matches   int
}

// findHeader picks, among the first lines and the separators, the pair that names the most columns.
func findHeader(start string, columns []column) header {
	var best header
	line, end := 0, 0
	for text := range strings.Lines(start) {
		if line, end = line+1, end+len(text); line > maxHeaderLines {
			break
		}
		for _, separator := range ",;\t" {
			candidate := header{line: line, end: end, separator: separator, cells: splitLine(text, separator)}
			for _, found := range candidate.positions(columns) {
				candidate.matches += min(len(found), 1)
			}
			if candidate.matches > best.matches {
				best = candidate
			}
		}
	}
	return best
}

// positions gives, for each column, the cells that name it.
func (h header) positions(columns []column) [][]int {
	byName := map[string][]int{}
	for i, cell := range h.cells {
		name := fold(cell)
		byName[name] = append(byName[name], i)
	}
	positions := make([][]int, len(columns))
	for i, c := range columns {
		positions[i] = byName[fold(c.name)]
	}
	return positions
}

// dataAbove returns a line above the header that looks like a row and not like a title, or 0.
// Sorting a whole file puts rows there, and skipping them would lose them silently.
func (h header) dataAbove(start string) int {
	for i, text := range strings.SplitN(start, "\n", h.line)[:h.line-1] {
		cells := splitLine(text, h.separator)
		sameWidth := len(cells) == len(h.cells)
		filled := slices.DeleteFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == "" })
		if sameWidth && len(filled) > 2 && slices.ContainsFunc(filled, isNumber) {
			return i + 1
		}
	}
	return 0
}

// repeats reports whether the record is the header again, as where shards were joined into one file.
func (h header) repeats(record []string) bool {
	return slices.EqualFunc(record, h.cells, func(a, b string) bool {
		return strings.TrimSpace(strings.TrimPrefix(a, "\ufeff")) == strings.TrimSpace(b)
	})
}

// splitLine returns nil for a line that is not CSV, such as a title with a stray quote.
func splitLine(text string, separator rune) []string {
	cells, err := newCSVReader(strings.NewReader(text), separator).Read()
	if err != nil {
		return nil
	}
	return cells
}

// isCodeFence reports whether the record is what ends a table that was pasted from Markdown.
func isCodeFence(record []string) bool { return len(record) == 1 && record[0] == "```" }

// isTotals reports whether the record is a label such as "Total" beside nothing but numbers.
func isTotals(record []string) bool {
	labelled := false
	for _, cell := range record {
		switch cell = strings.TrimSpace(cell); {
		case isTotalsLabel(cell):
			labelled = true
		case cell != "" && cell != "-" && !strings.EqualFold(cell, "all") && !isNumber(strings.ReplaceAll(cell, ",", "")):
			return false
		}
	}
	return labelled
}

func isTotalsLabel(cell string) bool {
	cell = strings.TrimSuffix(cell, ":")
	for _, label := range [...]string{"total", "totals", "subtotal", "grand total", "sum"} {
		if len(cell) == len(label) && strings.EqualFold(cell, label) {
			return true
		}
	}
	return false
}
