package strategy

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
)

// A Topology is an executor's shape, written as 8cx2GBpc for 8 cores with 2 GB of heap per core.
type Topology struct {
	Cores     int
	GBPerCore int
}

var topologyLabel = regexp.MustCompile(`(?i)^([1-9]\d?)cx([1-9]\d?)GBpc$`)

// ParseTopology reads a label of the form NcxMGBpc, with N and M from 1 to 99.
func ParseTopology(label string) (Topology, error) {
	match := topologyLabel.FindStringSubmatch(label)
	if match == nil {
		return Topology{}, &sparktune.OptionError{Option: "topology", Value: label,
			Want: "NcxMGBpc for N cores and M GB per core, such as 8cx1GBpc, 8cx2GBpc, 8cx4GBpc, 4cx1GBpc or 4cx2GBpc"}
	}
	cores, _ := strconv.Atoi(match[1])
	perCore, _ := strconv.Atoi(match[2])
	return Topology{cores, perCore}, nil
}

func (t Topology) String() string { return fmt.Sprintf("%dcx%dGBpc", t.Cores, t.GBPerCore) }

// Executor returns an executor of that shape.
func (t Topology) Executor() catalog.Executor {
	return catalog.Executor{Cores: t.Cores, Heap: sparktune.MiB(t.Cores*t.GBPerCore) * sparktune.GiB}
}
