package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/words"
	"github.com/sparktune/sparktune/tuner"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDumpBytes         = 64 << 20
	maxYAMLDocumentBytes = 2 << 20 // parsing takes about a hundred times as much memory
)

const wantDump = "want the output of gcloud dataproc clusters list or describe, with --format=json or --format=yaml"

var (
	yamlClusterKey = regexp.MustCompile(`(?m)^[ -]*(clusterName|config):`)
	yamlMarker     = regexp.MustCompile(`(?m)^---\s`)
	gcloudTable    = regexp.MustCompile(`^NAME:? `)
)

// A dumpEntry is a cluster and the line that it starts on.
type dumpEntry struct {
	line    int
	cluster apiCluster
}

// A dumpError is a fault at a line of a dump.
type dumpError struct {
	line    int
	message string
}

// clusterFile tells JSON, YAML and CSV apart by their content, since a pipe has no extension.
func (l *loader) clusterFile(f sparktune.Source) (setups []tuner.Setup) {
	raw, err := readAtMost(f, maxDumpBytes+1)
	if err != nil {
		l.failf(codeUnreadable, f.String(), "cannot read the file: %s", words.Cause(err))
		return nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // it replaces what it cannot decode
	start, extension := bytes.TrimSpace(text), strings.ToLower(path.Ext(f.String()))
	isJSON := bytes.HasPrefix(start, []byte("[")) || bytes.HasPrefix(start, []byte("{"))
	isYAML := !isJSON && (extension == ".yaml" || extension == ".yml" || yamlClusterKey.Match(text))
	var entries []dumpEntry
	var fault *dumpError
	switch {
	case len(raw) > maxDumpBytes:
		l.failf(codeLimit, f.String(), "the file passes the limit of 64 MiB")
		return nil
	case gcloudTable.Match(start):
		fault = &dumpError{1, "this is gcloud's table, which names no machines: " + wantDump}
	case isJSON || extension == ".json":
		entries, fault = parseJSONDump(text)
	case isYAML:
		entries, fault = parseYAMLDump(text)
	default:
		return l.clusterTable(tableOf(sparktune.SourceOf(f.String(), raw))) // a pipe cannot be opened twice
	}
	if fault != nil {
		l.add(sparktune.Problem{Severity: sparktune.Error, Code: codeBadDump, File: f.String(), Line: fault.line, Message: fault.message})
		return nil
	}
	if len(entries) == 0 {
		l.warn(codeNoRows, sparktune.Problem{File: f.String()}, "the file lists no cluster: were the project and the region right?")
	}
	for _, entry := range entries {
		if setup, ok := l.setupOf(entry.cluster, sparktune.Problem{File: f.String(), Line: entry.line}); ok {
			setups = append(setups, setup)
		}
	}
	l.Logger.InfoContext(l.ctx, "read input", "file", f.String(), "rows", len(setups))
	return setups
}

func readAtMost(f sparktune.Source, limit int64) ([]byte, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// parseJSONDump takes any run of lists and single clusters, as appending gcloud's outputs gives.
func parseJSONDump(text []byte) (entries []dumpEntry, _ *dumpError) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	// next returns the first byte of the next value, or 0 at the end, and brings line up to it.
	next := func() byte {
		rest := bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n")
		at := len(text) - len(rest)
		line, counted = line+bytes.Count(text[counted:at], []byte("\n")), at
		if len(rest) == 0 {
			return 0
		}
		return rest[0]
	}
	decode := func() error {
		next()
		var cluster apiCluster
		err := decoder.Decode(&cluster)
		entries = append(entries, cluster.entries(line)...)
		return err
	}
	var err error
	for first := next(); first != 0 && err == nil; first = next() {
		if first != '[' {
			err = decode()
			continue
		}
		for _, err = decoder.Token(); err == nil && decoder.More(); {
			err = decode()
		}
		if err == nil {
			_, err = decoder.Token()
		}
	}
	if err != nil {
		return nil, jsonFault(err, line, text[counted:])
	}
	return entries, nil
}

// jsonFault words an error in the value that rest starts with, on the given line.
func jsonFault(err error, line int, rest []byte) *dumpError {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return &dumpError{line, fmt.Sprintf("unexpected %s: %s", strings.TrimSuffix(wrong.Value+" at "+wrong.Field, " at "), wantDump)}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return &dumpError{line, "the JSON ends early: was the file cut off?"}
	}
	// A decoder's offsets do not count from the start of the text, so the value is checked again by itself.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest, new(json.RawMessage))); ok {
		line += bytes.Count(rest[:max(syntax.Offset-1, 0)], []byte("\n"))
	}
	return &dumpError{line, "not valid JSON: " + err.Error()}
}

// parseYAMLDump parses one document at a time. gcloud lists each cluster as its own.
func parseYAMLDump(text []byte) (entries []dumpEntry, _ *dumpError) {
	start, linesBefore := 0, 0
	for _, marker := range append(yamlMarker.FindAllIndex(text, -1), []int{len(text)}) {
		document := text[start:marker[0]]
		found, fault := parseYAMLDocument(document)
		if fault != nil {
			return nil, &dumpError{linesBefore + fault.line, fault.message}
		}
		for _, entry := range found {
			entries = append(entries, dumpEntry{linesBefore + entry.line, entry.cluster})
		}
		start, linesBefore = marker[0], linesBefore+bytes.Count(document, []byte("\n"))
	}
	return entries, nil
}

func parseYAMLDocument(text []byte) (entries []dumpEntry, fault *dumpError) {
	if len(text) > maxYAMLDocumentBytes {
		return nil, &dumpError{1, "the YAML document passes the limit of 2 MiB: use --format=json"}
	}
	defer func() {
		if recover() != nil { // the YAML library panics on some malformed input
			entries, fault = nil, &dumpError{1, "not valid YAML: " + wantDump}
		}
	}()
	tokens := lexer.Tokenize(string(text))
	if fault := checkYAMLShape(tokens); fault != nil {
		return nil, fault
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		return nil, yamlFault(err)
	}
	for _, document := range file.Docs {
		nodes := []ast.Node{document.Body}
		if list, ok := document.Body.(*ast.SequenceNode); ok {
			nodes = list.Values
		}
		for _, node := range nodes {
			if node == nil {
				continue
			}
			var cluster apiCluster
			if err := yaml.NodeToValue(node, &cluster); err != nil {
				return nil, yamlFault(err)
			}
			entries = append(entries, cluster.entries(node.GetToken().Position.Line)...)
		}
	}
	return entries, nil
}

func yamlFault(err error) *dumpError {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return &dumpError{located.GetToken().Position.Line, located.GetMessage() + ": " + wantDump}
	}
	return &dumpError{1, err.Error()}
}
