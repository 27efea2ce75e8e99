package optimal

import (
	"fmt"
	"slices"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/strategy"
)

// The smallest master that is advised, and the heap of a driver that nothing is known of.
const (
	leastMasterVCPUs  = 4
	leastMasterMemory = 16 * sparktune.GiB
	assumedDriverHeap = 4 * sparktune.GiB
)

// An Offer is a machine with all that one node of it costs for an hour. The search keeps nine decimal places.
type Offer struct {
	Machine catalog.Machine
	Hourly  sparktune.Money

	_ [0]func()
}

// A Space is the machines to choose from. Their order does not matter.
type Space struct {
	Drivers, Workers []Offer

	_ [0]func()
}

// SpaceOptions narrow a catalog. The zero value keeps all of it but its ARM machines, which need other images.
type SpaceOptions struct {
	Families []catalog.Family
	Disk     catalog.Disk // of each node; an empty type or size means Dataproc's default
	// Measured, if set, drops workers with less memory per vCPU than all of these: no run shows that the job survives there.
	Measured []catalog.Machine

	_ [0]func()
}

// CatalogSpace offers a region's machines, priced with Dataproc's fee and their disks. Drivers have at
// least 4 vCPUs and 16 GB. A family or disk that is not on offer gives a [*sparktune.OptionError].
func CatalogSpace(c *catalog.Catalog, o SpaceOptions) (Space, error) {
	request := strategy.Request{Catalog: c, Limits: strategy.Limits{Families: o.Families, Disk: o.Disk}}
	if err := request.Limits.Validate(c); err != nil {
		return Space{}, err
	}
	var space Space
	for _, priced := range request.Offers() {
		m := priced.Machine
		if m.Family == "c4a" && len(o.Families) == 0 {
			continue
		}
		offer := Offer{Machine: m, Hourly: priced.Hourly.Total}
		if m.VCPUs >= leastMasterVCPUs && m.Memory >= leastMasterMemory {
			space.Drivers = append(space.Drivers, offer)
		}
		roomy := func(seen catalog.Machine) bool {
			return m.Memory*sparktune.MiB(seen.VCPUs) >= seen.Memory*sparktune.MiB(m.VCPUs)
		}
		if len(o.Measured) == 0 || slices.ContainsFunc(o.Measured, roomy) {
			space.Workers = append(space.Workers, offer)
		}
	}
	if len(space.Drivers) == 0 && o.Disk.Type != "" {
		return Space{}, &sparktune.OptionError{Option: "disk type", Value: string(o.Disk.Type), Want: "one that an allowed family takes in " + c.Terms().Region}
	}
	return space, nil
}

func badOption[T any](option string, value T, want string) error {
	return &sparktune.OptionError{Option: option, Value: fmt.Sprint(value), Want: want}
}
