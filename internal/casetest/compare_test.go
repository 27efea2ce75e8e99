package casetest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/sparktune/sparktune/internal/casetest"
)

func TestCompare(t *testing.T) {
	for name, test := range map[string]struct {
		file, got, want string
		differences     []string
	}{
		"the clock":          {"a.json", `{"generated_at":"1"}`, `{"generated_at":"2"}`, nil},
		"the last place":     {"a.json", `{"x":1.0001}`, `{"x":1.0000}`, nil},
		"order of recipes":   {"a.json", `{"recipeSparkConf":{"a":1,"b":2}}`, `{"recipeSparkConf":{"b":2,"a":1}}`, nil},
		"order of a joblist": {"a.json", `{"aJobList":["a","b"]}`, `{"aJobList":["b","a"]}`, nil},
		"two last places":    {"a.json", `{"x":1.0002}`, `{"x":1.0000}`, []string{"a.json: x: got 1.0002, want 1.0000"}},
		"whole numbers":      {"a.json", `{"x":2}`, `{"x":1}`, []string{"a.json: x: got 2, want 1"}},
		"other decimals":     {"a.json", `{"x":1.5}`, `{"x":1.50}`, []string{"a.json: x: got 1.5, want 1.50"}},
		"a type":             {"a.json", `{"x":"1"}`, `{"x":1}`, []string{"a.json: x: got 1, want 1"}},
		"an extra key":       {"a.json", `{"x":{"y":1}}`, `{}`, []string{"a.json: x: got {y:1}, want (absent)"}},
		"order of keys":      {"a.json", `{"a":1,"b":2}`, `{"b":2,"a":1}`, []string{"a.json: (order): got a,b, want b,a"}},
		"a cell":             {"a.csv", "cluster,n\na,1\nb,2\n", "cluster,n\na,1\nb,4\n", []string{"a.csv: b > n: got 2, want 4"}},
		"a repeated row":     {"a.csv", "cluster\na\na\n", "cluster\na\n", []string{"a.csv: a': got {cluster:a}, want (absent)"}},
		"a line":             {"a.txt", "Generated at 1\nx\n", "Generated at 2\nx\ny\n", []string{"a.txt: y: got (absent), want y"}},
	} {
		t.Run(name, func(t *testing.T) {
			folder := func(text string) string {
				dir := t.TempDir()
				if err := os.WriteFile(filepath.Join(dir, test.file), []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
				return dir
			}
			differences, err := casetest.Compare(folder(test.got), folder(test.want))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, d := range differences {
				got = append(got, d.String())
			}
			if diff := cmp.Diff(test.differences, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
