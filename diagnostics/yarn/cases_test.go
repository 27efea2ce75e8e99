package yarn_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn"
	"github.com/sparktune/sparktune/internal/sharedtest"
)

type queueAndKind struct{ Queue, Kind string }

// hadoopCase is a case taken from Hadoop's own tests.
type hadoopCase struct {
	Resources map[string]yarn.Resources
	Expected  []struct {
		Queue, Partition string
		Min, Max         map[string]int64
	}
	Warnings *[]queueAndKind
	Error    *queueAndKind
}

func TestHadoopCases(t *testing.T) {
	folders := must(filepath.Glob(sharedtest.Path(t, "cases", "yarn", "*")))(t)
	if len(folders) == 0 {
		t.Fatal("no cases")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			var c hadoopCase
			if err := json.Unmarshal([]byte(read(t, folder+"/case.json")), &c); err != nil {
				t.Fatal(err)
			}
			hardware := yarn.Hardware{Partitions: map[string]yarn.Partition{}}
			for label, total := range c.Resources {
				hardware.Partitions[label] = yarn.Partition{Total: total}
			}
			var got *yarn.Capacities
			cluster, err := tryLoad(t, nil, read(t, folder+"/capacity-scheduler.xml"))
			if err == nil {
				got, err = cluster.Capacity(t.Context(), yarn.CapacityOptions{Hardware: hardware})
			}
			if c.Error != nil {
				wantInputError(t, err, codeOf(c.Error.Kind), c.Error.Kind+" in "+c.Error.Queue+":")
				return
			}
			c.check(t, must(got, err)(t))
		})
	}
}

func (c hadoopCase) check(t *testing.T, got *yarn.Capacities) {
	for _, want := range c.Expected {
		row := capacityOf(t, got, want.Queue, want.Partition)
		for _, side := range []struct {
			got  yarn.Resources
			want map[string]int64
		}{{row.Min, want.Min}, {row.Max, want.Max}} {
			var amounts map[string]int64
			if err := json.Unmarshal(must(json.Marshal(side.got))(t), &amounts); err != nil {
				t.Fatal(err)
			}
			for name, amount := range side.want {
				if amounts[name] != amount {
					t.Errorf("%s on %q: got %v, want %v", want.Queue, want.Partition, side.got, side.want)
				}
			}
		}
	}
	if c.Warnings == nil {
		return
	}
	if len(*c.Warnings) == 0 && len(got.Warnings) > 0 {
		t.Errorf("unwanted warnings: %v", got.Warnings)
	}
	for _, want := range *c.Warnings {
		if !slices.ContainsFunc(got.Warnings, func(w yarn.Warning) bool { return w.Queue == want.Queue && w.Kind == want.Kind }) {
			t.Errorf("no warning %v among %v", want, got.Warnings)
		}
	}
}

func capacityOf(t *testing.T, all *yarn.Capacities, queue, partition string) yarn.QueueCapacity {
	t.Helper()
	at := slices.IndexFunc(all.Queues, func(q yarn.QueueCapacity) bool { return q.Queue == queue && q.Partition == partition })
	if at < 0 {
		t.Fatalf("no row for %s on %q", queue, partition)
	}
	return all.Queues[at]
}

func codeOf(kind string) sparktune.Code {
	return sparktune.Code(strings.ReplaceAll(strings.ToLower(kind), "_", "-"))
}
