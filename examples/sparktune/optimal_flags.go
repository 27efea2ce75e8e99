package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy"
	"github.com/sparktune/sparktune/strategy/optimal"
	"github.com/sparktune/sparktune/tuner"
)

// optimalFlags are the settings that only the strategy optimal reads.
type optimalFlags struct {
	MinWorkerVCPUs int                `group:"Strategy optimal" name:"min-worker-vcpus" placeholder:"N" help:"The fewest vCPUs of one worker."`
	MaxWorkerVCPUs int                `group:"Strategy optimal" name:"max-worker-vcpus" placeholder:"N" help:"The most vCPUs of one worker."`
	Speed          map[string]float64 `group:"Strategy optimal" placeholder:"c4=1.3" mapsep:"," help:"How fast a family runs your jobs; others have 1. Workers are ranked by price over speed."`
	CustomMachines bool               `group:"Strategy optimal" help:"Also consider custom machine types."`
	SpotShare      float64            `group:"Strategy optimal" placeholder:"0.4" help:"The share of workers that are spot secondary ones."`
	Buffer         *float64           `group:"Strategy optimal" placeholder:"0.25" help:"Spare capacity, as a share of the demand."`
	DriverHeap     sizeFlag           `group:"Strategy optimal" placeholder:"4g" help:"The spark.driver.memory of every recipe that needs no more."`
	Slowdown       float64            `group:"Strategy optimal" placeholder:"0.1" help:"With event logs: how much slower a run may get, as a share. Default: none."`
	Deadline       time.Duration      `group:"Strategy optimal" placeholder:"30m" help:"With event logs: give each recipe the fewest executors that finish in this time."`
}

// A sizeFlag is spelled as Spark spells sizes.
type sizeFlag sparktune.MiB

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *sizeFlag) UnmarshalText(text []byte) error {
	size, err := sparktune.ParseMiB(string(text))
	*s = sizeFlag(size)
	return err
}

func (f optimalFlags) optimal() optimal.Strategy {
	speed := map[catalog.Family]float64{}
	for family, factor := range f.Speed {
		speed[familyNamed(family)] = factor
	}
	return optimal.New(optimal.Options{
		MinWorkerVCPUs: f.MinWorkerVCPUs, MaxWorkerVCPUs: f.MaxWorkerVCPUs, Speed: speed, Custom: f.CustomMachines, SpotShare: f.SpotShare,
		Buffer: f.Buffer, DriverHeap: sparktune.MiB(f.DriverHeap), Slowdown: f.Slowdown, Deadline: f.Deadline,
	})
}

func familyNamed(text string) catalog.Family {
	return catalog.Family(strings.ToLower(strings.TrimSpace(text)))
}

// ignoredBy warns if any flag is set that the strategy does not read.
func (f optimalFlags) ignoredBy(s strategy.Strategy) sparktune.Problems {
	if len(f.Speed) == 0 {
		f.Speed = nil
	}
	if _, reads := s.(optimal.Strategy); reads || reflect.ValueOf(f).IsZero() {
		return nil
	}
	return sparktune.Problems{{Severity: sparktune.Warning, Code: "flag-ignored", Message: fmt.Sprintf(
		"the strategy %s ignores the settings of optimal (worker vCPUs, speed, custom machines, spot share, buffer, driver heap, slowdown, deadline); add --strategy optimal", s.Name())}}
}

// A secondOpinion prices the fleet that a weighted strategy plans as optimal would plan it. A nil one does nothing.
type secondOpinion struct {
	rival     optimal.Strategy
	options   *tuner.Options
	workloads []strategy.Workload
}

// secondOpinion makes the options note the workloads as they are planned, since a result does not keep their traces.
func (f optimalFlags) secondOpinion(c *console, o *tuner.Options) *secondOpinion {
	if _, weighted := o.Strategy.(strategy.Weighted); !weighted || c.json {
		return nil
	}
	s := &secondOpinion{rival: f.optimal(), options: o}
	o.Amend = func(w strategy.Workload, _ []diagnostics.Signal) strategy.Workload {
		s.workloads = append(s.workloads, w)
		return w
	}
	return s
}

// start works while the result is being written. What it returns waits, and prints the closing line.
func (s *secondOpinion) start(ctx context.Context, r *tuner.Result) func(io.Writer) {
	if s == nil {
		return nil
	}
	line := make(chan string, 1)
	go func() { line <- s.compare(ctx, r) }()
	return func(w io.Writer) { fmt.Fprintln(w, <-line) }
}

func (s *secondOpinion) compare(ctx context.Context, r *tuner.Result) string {
	rival, command := s.rival, "--strategy optimal"
	// With other executors it would be another job, not a saving.
	if topology := s.options.Strategy.(strategy.Weighted).Topology; topology != strategy.Default().Topology || strings.Contains(r.Strategy.Name, "+") {
		rival, command = rival.WithTopology(topology).(optimal.Strategy), command+" --topology "+topology.String()
	}
	slices.SortStableFunc(s.workloads, func(a, b strategy.Workload) int { return cmp.Compare(b.Demand(), a.Demand()) })
	prices, err := rival.Quote(ctx, strategy.NewFleet(s.options.Catalog, s.options.Limits, s.workloads))
	if err != nil {
		return fmt.Sprintf("%s could not be compared: %s.", command, printable(err.Error()))
	}
	var planned, least sparktune.Money
	compared := 0
	for i := range r.Clusters {
		if price, ok := prices[r.Clusters[i].Name]; ok {
			planned, least, compared = planned.Add(r.Clusters[i].Hourly.Total), least.Add(price.Total), compared+1
		}
	}
	if compared < len(s.workloads) {
		command = fmt.Sprintf("%s plans %d of the %d clusters", command, len(prices), len(s.workloads))
		if compared == 0 {
			return command + "."
		}
		command += fmt.Sprintf("; on the %d that both plan, it", compared)
	}
	saving := planned.Sub(least)
	if saving.Sign() <= 0 {
		return fmt.Sprintf("%s would cost %s %s an hour, which saves nothing.", command, least.Fixed(2), r.Currency)
	}
	return fmt.Sprintf("%s would cost %s %s an hour: a saving of %s (%.0f%%).", command, least.Fixed(2), r.Currency, saving.Fixed(2), 100*saving.Float64()/planned.Float64())
}
