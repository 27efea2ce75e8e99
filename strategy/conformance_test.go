package strategy_test

import (
	"testing"

	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/strategytest"
)

func TestBuiltinStrategiesConform(t *testing.T) {
	for _, name := range []string{"default", "cost", "perf", "default+4cx2GBpc", "PERF+5cx3GBpc"} {
		s, err := strategy.Builtin().Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		if err := strategytest.TestStrategy(t.Context(), s); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
