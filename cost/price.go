// Package cost prices Dataproc clusters: by the hour, and as exact bills over their lifetimes.
//
// A cluster's name is not a key. Each create-to-delete life of a name is an [Incarnation], whose size
// is a step function of time. A bill adds up whole milliseconds, multiplies by decimal rates and
// rounds once per line, to nine places. A total is the sum of its lines.
package cost

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
)

const (
	linePlaces    = 9
	hoursPerMonth = 730
	millisPerHour = 3_600_000
)

// A Group is a number of equal nodes.
type Group struct {
	catalog.Machine
	Count    int              `json:"count"`
	Disk     catalog.Disk     `json:"disk"` // an empty type or size means Dataproc's default
	Purchase catalog.Purchase `json:"purchase,omitempty"`
}

// A Shape is the nodes of a cluster.
type Shape struct {
	Master    Group `json:"master"`
	Workers   Group `json:"workers"`            // the primary ones
	Secondary Group `json:"secondary,omitzero"` // of the primary workers' type unless it names another
}

// Size returns the numbers of workers.
func (s Shape) Size() Size { return Size{Primary: s.Workers.Count, Secondary: s.Secondary.Count} }

// Groups returns the master, primary and secondary groups, with their defaults filled in.
func (s Shape) Groups() [3]Group {
	if s.Secondary.Name == "" {
		s.Secondary.Machine = s.Workers.Machine
	}
	if s.Secondary.Disk == (catalog.Disk{}) {
		s.Secondary.Disk = catalog.Disk{Type: s.Workers.Disk.Type, GB: min(s.Workers.Disk.GB, 1000)}
	}
	groups := [3]Group{s.Master, s.Workers, s.Secondary}
	for i, g := range groups {
		groups[i].Disk = g.Disk.OrDefault(g.Family)
	}
	return groups
}

// A Price is what a cluster costs for an hour.
type Price struct {
	Machines sparktune.Money `json:"machines"`
	Fee      sparktune.Money `json:"fee"` // Dataproc's, per vCPU
	Disks    sparktune.Money `json:"disks"`
	Total    sparktune.Money `json:"total"`
}

// Add returns the sum of two prices, line by line.
func (p Price) Add(q Price) Price {
	return Price{p.Machines.Add(q.Machines), p.Fee.Add(q.Fee), p.Disks.Add(q.Disks), p.Total.Add(q.Total)}
}

// An UnpricedError reports a machine or disk that the catalog has no rate for.
type UnpricedError struct {
	Item string // such as "spot n2-standard-8"

	_ [0]func()
}

func (e *UnpricedError) Error() string { return "no price for " + e.Item }

// Hourly prices a shape. Its error is an [*UnpricedError].
func Hourly(c *catalog.Catalog, s Shape) (Price, error) {
	var sum nodeRates
	for _, g := range s.Groups() {
		if g.Count == 0 {
			continue
		}
		rates, err := ratesOf(c, g)
		if err != nil {
			return Price{}, err
		}
		sum = sum.plus(rates, int64(g.Count))
	}
	p := Price{
		Machines: sum.machine.DivRound(1, linePlaces),
		Fee:      sum.fee.DivRound(1, linePlaces),
		Disks:    sum.diskMonth.DivRound(hoursPerMonth, linePlaces),
	}
	p.Total = p.Machines.Add(p.Fee).Add(p.Disks)
	return p, nil
}

// nodeRates are unrounded: the machine and the fee by the hour, disks by the month.
type nodeRates struct{ machine, fee, diskMonth sparktune.Money }

func (r nodeRates) plus(each nodeRates, n int64) nodeRates {
	return nodeRates{r.machine.Add(each.machine.Times(n)), r.fee.Add(each.fee.Times(n)), r.diskMonth.Add(each.diskMonth.Times(n))}
}

func ratesOf(c *catalog.Catalog, g Group) (nodeRates, error) {
	machine, ok := c.Price(g.Machine, g.Purchase)
	if !ok {
		return nodeRates{}, &UnpricedError{Item: strings.TrimSpace(string(g.Purchase) + " " + cmp.Or(g.Name, "a machine of unknown type"))}
	}
	disk, ok := c.DiskPrice(g.Disk)
	if !ok {
		return nodeRates{}, &UnpricedError{Item: fmt.Sprintf("%s disks in %s", g.Disk.Type, c.Terms().Region)}
	}
	return nodeRates{machine, c.Fee(g.Machine), disk}, nil
}
