package casetest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// A node is a value of any file: a leaf with text, or members under keys.
type node struct {
	kind    string // nodes of two kinds differ, even with the same text
	text    string
	keys    []string
	members map[string]*node
}

func branch(kind string) *node { return &node{kind: kind, members: map[string]*node{}} }

// add marks a repeated key with an apostrophe, so that it shows as a difference.
func (n *node) add(key string, member *node) {
	for n.members[key] != nil {
		key += "'"
	}
	n.keys, n.members[key] = append(n.keys, key), member
}

func (n *node) String() string {
	switch {
	case n == nil:
		return Absent
	case n.members == nil:
		return n.text
	}
	parts := make([]string, len(n.keys))
	for i, key := range n.keys {
		if parts[i] = n.members[key].String(); parts[i] != key {
			parts[i] = key + ":" + parts[i]
		}
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// identity joins the members that say what an element or row is about.
func (n *node) identity() string {
	var parts []string
	for _, key := range []string{"code", "dir", "MACHINE_TYPE", "cluster", "cluster_name", "recipe", "job_id", "metric", "metric_a", "metric_b"} {
		if member := n.members[key]; member != nil {
			parts = append(parts, member.text)
		}
	}
	return strings.Join(parts, "/")
}

func (n *node) addElement(element *node) {
	key := element.identity()
	if element.kind == "string" {
		key = element.text
	}
	if key == "" {
		key = strconv.Itoa(len(n.keys))
	}
	n.add(key, element)
}

func parseFile(dir, name string) (*node, error) {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	switch filepath.Ext(name) {
	case ".json":
		if !json.Valid(data) {
			return nil, errors.New("invalid JSON")
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		return parseJSON(decoder), nil
	case ".csv":
		return parseCSV(data)
	}
	// A line is its own key, so that one more line is one difference.
	lines := branch("text")
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSuffix(line, "\n"); !strings.Contains(line, "Generated at") {
			lines.add(line, &node{kind: "line", text: line})
		}
	}
	return lines, nil
}

// parseJSON reads one value of a valid document.
func parseJSON(decoder *json.Decoder) *node {
	token, _ := decoder.Token()
	bracket, opens := token.(json.Delim)
	if !opens {
		return &node{kind: fmt.Sprintf("%T", token), text: fmt.Sprint(token)}
	}
	n := branch(bracket.String())
	for decoder.More() {
		if bracket == '[' {
			n.addElement(parseJSON(decoder))
			continue
		}
		key, _ := decoder.Token()
		n.add(key.(string), parseJSON(decoder))
	}
	_, _ = decoder.Token()
	return n
}

// parseCSV keeps the header line, and whether the file ends in a newline, under the key (layout).
func parseCSV(data []byte) (*node, error) {
	records, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || len(records) == 0 {
		return nil, errors.Join(errors.New("invalid CSV"), err)
	}
	table := branch("table")
	table.add("(layout)", &node{kind: "layout", text: fmt.Sprintf("%s, final newline: %t", strings.Join(records[0], ","), bytes.HasSuffix(data, []byte("\n")))})
	for _, record := range records[1:] {
		row := branch("row")
		for i, cell := range record {
			row.add(strings.TrimSpace(records[0][i]), &node{kind: "cell", text: cell})
		}
		table.addElement(row)
	}
	return table, nil
}
