package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxConfigBytes = 1 << 20

// configFlag loads a YAML file whose keys are flag names. One file may serve all commands.
type configFlag string

// A configError reports a settings file that cannot be used.
type configError struct{ cause error }

func (e *configError) Error() string { return e.cause.Error() }

// BeforeResolve is called by the parser when the flag is given.
func (configFlag) BeforeResolve(ctx *kong.Context, trace *kong.Path) error {
	path, _ := ctx.FlagValue(trace.Flag).(configFlag)
	settings, err := readConfig(string(path))
	if err != nil {
		return &configError{fmt.Errorf("%s: %w", path, err)}
	}
	known := settingNames(ctx.Model.Node)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s: unknown setting %q: want one of %s", path, name, strings.Join(known, ", "))
		}
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		return settings[flag.Name].flagValue(flag), nil
	}))
	return nil
}

func readConfig(path string) (map[string]setting, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxConfigBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxConfigBytes {
		return nil, fmt.Errorf("larger than the limit of %d bytes", maxConfigBytes)
	}
	var settings map[string]setting
	if err := yaml.Unmarshal(text, &settings); err != nil {
		return nil, errors.New(yaml.FormatError(err, false, false))
	}
	return settings, nil
}

// settingNames lists the flags of all commands.
func settingNames(node *kong.Node) []string {
	var names []string
	for _, flag := range node.Flags {
		if !slices.Contains([]string{"help", "version", "config"}, flag.Name) {
			names = append(names, flag.Name)
		}
	}
	for _, child := range node.Children {
		names = append(names, settingNames(child)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A setting holds values as they were typed, so that 2026_03_02 and 0.10 do not pass through numbers.
// A map becomes KEY=VALUE items.
type setting struct{ items []string }

// UnmarshalYAML implements yaml.NodeUnmarshaler.
func (s *setting) UnmarshalYAML(node ast.Node) error {
	switch node := node.(type) {
	case *ast.NullNode:
	case *ast.SequenceNode:
		for _, item := range node.Values {
			if err := s.addScalar("", item); err != nil {
				return err
			}
		}
	case *ast.MappingNode:
		for _, pair := range node.Values {
			if err := s.addScalar(pair.Key.GetToken().Value+"=", pair.Value); err != nil {
				return err
			}
		}
	default:
		return s.addScalar("", node)
	}
	return nil
}

func (s *setting) addScalar(prefix string, node ast.Node) error {
	switch node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		s.items = append(s.items, prefix+node.GetToken().Value)
		return nil
	}
	return fmt.Errorf("line %d: want a plain value, a list of them or a map of them", node.GetToken().Position.Line)
}

// flagValue returns the setting in a form that the parser takes for the flag, or nil if it is absent.
func (s setting) flagValue(flag *kong.Flag) any {
	switch {
	case len(s.items) == 0:
		return nil
	case flag.IsMap():
		return strings.Join(s.items, string(flag.Tag.MapSep))
	case flag.IsSlice() && flag.Tag.Sep == -1:
		items := make([]any, len(s.items))
		for i, item := range s.items {
			items[i] = item
		}
		return items
	}
	return strings.Join(s.items, ",")
}
