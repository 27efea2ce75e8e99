package yarn_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
)

const prefix = "yarn.scheduler.capacity."

// xmlOf writes a configuration from "key=value" settings. A key that does not start with "yarn." is the Capacity Scheduler's.
func xmlOf(settings ...string) string {
	var b strings.Builder
	b.WriteString("<configuration>\n")
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if !strings.HasPrefix(key, "yarn.") {
			key = prefix + key
		}
		fmt.Fprintf(&b, "<property><name>%s</name><value>%s</value></property>\n", key, value)
	}
	return b.String() + "</configuration>\n"
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func tryLoad(tb testing.TB, settings map[string]string, texts ...string) (*yarn.Cluster, error) {
	files := make([]sparktune.Source, len(texts))
	for i, text := range texts {
		files[i] = sparktune.SourceOf(fmt.Sprint("file", i), []byte(text))
	}
	return yarn.Load(tb.Context(), files, yarn.Options{Settings: settings})
}

func load(tb testing.TB, texts ...string) *yarn.Cluster {
	tb.Helper()
	return must(tryLoad(tb, nil, texts...))(tb)
}

// must stops the test on an error: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func size(memory sparktune.MiB, vcores int) yarn.Resources {
	return yarn.Resources{Memory: memory, VCores: vcores}
}

// workers returns a default partition of equal nodes.
func workers(count int, memory sparktune.MiB, vcores int) yarn.Hardware {
	total := size(memory*sparktune.MiB(count), vcores*count)
	return yarn.Hardware{Partitions: map[string]yarn.Partition{"": {Total: total, Nodes: count}}}
}

// wantProblem checks that one of the problems has the code and holds all the phrases.
func wantProblem(tb testing.TB, problems sparktune.Problems, code sparktune.Code, phrases ...string) {
	tb.Helper()
	for _, p := range problems {
		if p.Code == code && containsAll(p.String(), phrases) {
			return
		}
	}
	tb.Errorf("no problem %s with %q among %v", code, phrases, problems)
}

func wantInputError(tb testing.TB, err error, code sparktune.Code, phrases ...string) {
	tb.Helper()
	bad, ok := errors.AsType[*sparktune.InputError](err)
	if !ok {
		tb.Fatalf("got %v, want an input error %s", err, code)
	}
	wantProblem(tb, bad.Problems, code, phrases...)
}

func containsAll(text string, phrases []string) bool {
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			return false
		}
	}
	return true
}
