package optimal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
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
	if err := checkFamilies(c, o.Families); err != nil {
		return Space{}, err
	}
	if err := checkDisk(o.Disk); err != nil {
		return Space{}, err
	}
	var space Space
	for _, m := range c.Machines() {
		wanted := slices.Contains(o.Families, m.Family) || len(o.Families) == 0 && m.Family != "c4a"
		if !wanted || !takesDisk(m.Family, o.Disk) {
			continue
		}
		price, err := cost.Hourly(c, cost.Shape{Master: cost.Group{Machine: m, Count: 1, Disk: o.Disk}})
		if err != nil {
			continue // the region does not sell its disk
		}
		offer := Offer{Machine: m, Hourly: price.Total}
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

func takesDisk(f catalog.Family, d catalog.Disk) bool {
	return d.Type == "" || slices.Contains(f.DiskTypes(), d.Type)
}

func checkDisk(d catalog.Disk) error {
	const leastGB, mostGB = 30, 65536 // Dataproc's image, and Compute Engine's largest disk
	types := []catalog.DiskType{"", catalog.PDStandard, catalog.PDBalanced, catalog.PDSSD, catalog.HyperdiskBalanced}
	switch {
	case !slices.Contains(types, d.Type):
		return &sparktune.OptionError{Option: "disk type", Value: string(d.Type), Want: "pd-standard, pd-balanced, pd-ssd or hyperdisk-balanced"}
	case d.GB != 0 && (d.GB < leastGB || d.GB > mostGB):
		return badOption("disk size", d.GB, fmt.Sprintf("%d to %d GB", leastGB, mostGB))
	case d.LocalSSDs < 0:
		return badOption("local SSDs", d.LocalSSDs, "0 or more")
	}
	return nil
}

func checkFamilies(c *catalog.Catalog, families []catalog.Family) error {
	if len(families) == 0 {
		return nil
	}
	var offered []string
	for _, m := range c.Machines() {
		offered = append(offered, string(m.Family))
	}
	slices.Sort(offered)
	for _, f := range families {
		if !slices.Contains(offered, string(f)) {
			return &sparktune.OptionError{Option: "family", Value: string(f), Want: "one of " + strings.Join(slices.Compact(offered), ", ")}
		}
	}
	return nil
}

func badOption[T any](option string, value T, want string) error {
	return &sparktune.OptionError{Option: option, Value: fmt.Sprint(value), Want: want}
}
