package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

var (
	exampleLine = regexp.MustCompile(`(?m)^ +sparktune (.*)$`)
	// A placeholder that the parser made from a Go type, a choice that nobody spaced, or a variable that was not filled in.
	roughHelp = regexp.MustCompile(`=(STRING|U?INT|FLOAT|DURATION)\b.*|: [a-z-]+,[a-z-]+.*|\$\{.*`)
)

func TestEveryHelpHasAnExampleThatParses(t *testing.T) {
	var check func(node *kong.Node)
	check = func(node *kong.Node) {
		help := command(t, append(strings.Fields(node.Path()), "--help")...).wantStatus(t, exitDone).stdout
		shown := false
		for _, example := range exampleLine.FindAllStringSubmatch(strings.ReplaceAll(help, "\\\n", ""), -1) {
			args := strings.Fields(strings.ReplaceAll(example[1], "'", ""))
			if _, err := newParser(&commandLine{}, io.Discard, io.Discard).Parse(withDashes(args)); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
			shown = shown || strings.HasPrefix(example[1], node.Path())
		}
		if !shown {
			t.Errorf("sparktune %s --help has no example of that command", node.Path())
		}
		for _, rough := range roughHelp.FindAllString(help, -1) {
			t.Errorf("sparktune %s --help says %q", node.Path(), rough)
		}
		for _, child := range node.Children {
			check(child)
		}
	}
	check(grammar())
}

func TestVersionIsOneLine(t *testing.T) {
	got := command(t, "--version").wantStatus(t, exitDone)
	if !regexp.MustCompile(`^sparktune (\(devel\)|v\S+)\n$`).MatchString(got.stdout) || got.stderr != "" {
		t.Errorf("got %+v", got)
	}
}
