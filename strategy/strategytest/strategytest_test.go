package strategytest_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/strategytest"
)

func Example() {
	mine := strategy.Default()
	mine.Label, mine.Buffer = "roomy", 0.6
	fmt.Println(strategytest.TestStrategy(context.Background(), mine))
	// Output: <nil>
}

// flawed is the default strategy with a fault added.
type flawed func(*strategy.Plan, error) error

func (flawed) Name() string { return "flawed" }

func (f flawed) Plan(ctx context.Context, r strategy.Request) (strategy.Plan, error) {
	plan, err := strategy.Default().Plan(ctx, r)
	err = f(&plan, err)
	return plan, err
}

func TestFaultsAreFound(t *testing.T) {
	var calls atomic.Int64
	for want, s := range map[string]flawed{
		"the plan has 2":     func(p *strategy.Plan, err error) error { p.Workers.Count = 2; return err },
		"no reasons":         func(p *strategy.Plan, err error) error { p.Why = nil; return err },
		"different plans":    func(p *strategy.Plan, err error) error { p.Policy.Max.Primary += int(calls.Add(1)); return err },
		"*strategy.FitError": func(*strategy.Plan, error) error { return nil },
		"cancelled context":  func(*strategy.Plan, error) error { return nil },
	} {
		if err := strategytest.TestStrategy(t.Context(), s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a fault about %q, got %.300v", want, err)
		}
	}
}
