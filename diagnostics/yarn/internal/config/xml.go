// Package config reads YARN's XML files into trees of queues.
package config

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/problem"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/queue"
)

// MaxXMLBytes is the size of the largest XML file that is read.
const MaxXMLBytes = 64 << 20

const maxNesting = queue.MaxDepth + 8

type element struct {
	name     string
	attrs    []xml.Attr
	text     string // only of an element without children
	children []*element
	line     int
}

func (e *element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// A Document is a Hadoop configuration or a Fair Scheduler allocation file.
type Document struct {
	File       string
	Fair       bool
	Properties Properties // an allocation file's are named like root.a.weight
	Problems   sparktune.Problems

	queues []declaredQueue // of an allocation file, parents first
}

// ReadXML reads a file of UTF-8 text. Nothing that the file refers to is fetched.
func ReadXML(file string, text []byte) (*Document, error) {
	place := problem.Place{File: file}
	if len(text) > MaxXMLBytes {
		return nil, place.Errorf("limit-exceeded", "larger than the limit of %d MiB for XML", MaxXMLBytes>>20)
	}
	d := &Document{File: file, Properties: Properties{}}
	root, err := d.parse(text)
	if err != nil {
		return nil, err
	}
	if root.name == "configuration" {
		d.readProperties(root)
		return d, nil
	}
	d.Fair = true
	return d, d.readAllocations(root)
}

// checkRoot names the usual reasons for which a saved file is other XML than was meant.
func checkRoot(place problem.Place, name string) error {
	switch name {
	case "configuration", "allocations":
		return nil
	case "scheduler", "nodes", "node", "apps", "app", "clusterMetrics":
		return place.Errorf("unknown-file", "this is the XML form of a REST reply: save it again with curl -H 'Accept: application/json'")
	case "html", "HTML":
		return place.Errorf("unknown-file", "this is a web page, such as a login page or a standby ResourceManager's redirect: save the reply again with curl -L")
	}
	return place.Errorf("unknown-file", "the root element is <%s>: want <configuration> or <allocations>", name)
}

func (d *Document) parse(text []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = declaredCharset
	top := &element{}
	open := []*element{top}
	var characters []byte
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		place := problem.Place{File: d.File, Line: line}
		if errors.Is(err, io.EOF) && len(top.children) == 1 {
			return top.children[0], nil
		} else if err != nil {
			return nil, place.Errorf("bad-xml", "%s", explainXML(err))
		}
		switch token := token.(type) {
		case xml.StartElement:
			e, parent := &element{name: token.Name.Local, attrs: token.Attr, line: line}, open[len(open)-1]
			switch {
			case len(open) > maxNesting:
				return nil, place.Errorf("limit-exceeded", "elements nest deeper than the limit of %d queue levels allows", queue.MaxDepth)
			case parent == top && len(top.children) > 0:
				return nil, place.Errorf("bad-xml", "<%s> follows the end of the root element", e.name)
			case parent == top:
				if err := checkRoot(place, e.name); err != nil {
					return nil, err
				}
			case e.name == "include":
				d.Problems = append(d.Problems, place.Warnf("include-not-read",
					"the include of %q is not followed: its settings count only if that file is given too", e.attr("href")))
			}
			parent.children, open, characters = append(parent.children, e), append(open, e), characters[:0]
		case xml.CharData:
			characters = append(characters, token...)
		case xml.EndElement:
			if e := open[len(open)-1]; e.children == nil {
				e.text = string(characters)
			}
			open = open[:len(open)-1]
		}
	}
}

func explainXML(err error) string {
	syntax, ok := errors.AsType[*xml.SyntaxError](err)
	switch {
	case errors.Is(err, io.EOF):
		return "the XML has no root element"
	case !ok:
		return err.Error()
	case strings.Contains(syntax.Msg, "entity"):
		return syntax.Msg + ": declared entities are never expanded, and a plain & is written &amp;"
	}
	return "not well-formed XML: " + syntax.Msg
}

// declaredCharset decodes the encoding that the XML declaration names. UTF-16 has been decoded already.
func declaredCharset(label string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return input, nil
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, fmt.Errorf("unknown encoding: %w", err)
	}
	return encoding.NewDecoder().Reader(input), nil
}
