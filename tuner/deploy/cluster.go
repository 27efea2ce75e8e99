package deploy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/tuner"
)

// A cluster is a planned cluster in Dataproc's terms.
type cluster struct {
	Name, Summary   string
	Master, Workers cost.Group
	Secondary       *cost.Group // nil if the policy never allows any
	PolicyID        string
	Policy          cost.Policy
	Properties      map[string]string // with their file prefixes
	Recipes         []recipe          // by name
}

type recipe struct {
	Name  string
	Path  string // CLUSTER/RECIPE, safe on any file system
	Spark map[string]string
}

func newCluster(c *tuner.Cluster, folder string, currency sparktune.Currency) cluster {
	groups := c.Groups()
	d := cluster{
		Name: c.Name, Summary: summary(c, currency), Master: groups[0], Workers: groups[1],
		PolicyID: c.PolicyID(), Policy: c.Policy, Properties: yarnProperties(c.Workers.Machine, c.Node),
	}
	// Even a group that starts empty is written out: what the autoscaler adds to it would else be preemptible.
	if c.Policy.Max.Secondary > 0 {
		d.Secondary = &groups[2]
	}
	names := make([]string, len(c.Recipes))
	for i, r := range c.Recipes {
		names[i] = r.Name
	}
	for i, file := range fileNames(names) {
		d.Recipes = append(d.Recipes, recipe{Name: names[i], Path: folder + "/" + file, Spark: c.Recipes[i].Spark})
	}
	slices.SortFunc(d.Recipes, func(a, b recipe) int { return cmp.Compare(a.Name, b.Name) })
	return d
}

// Spot reports whether the secondary workers are spot machines.
func (c cluster) Spot() bool { return c.Secondary != nil && c.Secondary.Purchase == catalog.Spot }

// Preemptibility returns the API's word for the kind of secondary worker.
func (c cluster) Preemptibility() string {
	if c.Spot() {
		return "SPOT"
	}
	return "NON_PREEMPTIBLE"
}

func summary(c *tuner.Cluster, currency sparktune.Currency) string {
	return fmt.Sprintf("%s: %d workers of %s, scaling from %d to %d; %s %s an hour as created",
		c.Name, c.Size().Total(), c.Workers.Name, c.Policy.Min.Total(), c.Policy.Max.Total(), c.Hourly.Total.Fixed(2), currency)
}

// yarnProperties pins whatever of the fit's node Dataproc is not known to set by itself.
func yarnProperties(worker catalog.Machine, node catalog.Node) map[string]string {
	properties := map[string]string{}
	// The largest container defaults to Dataproc's own figure for the node, so the two are set together.
	if node.Memory != worker.Node().Memory || !shareObserved(worker) {
		memory := strconv.FormatInt(int64(node.Memory), 10)
		properties["yarn:yarn.nodemanager.resource.memory-mb"] = memory
		properties["yarn:yarn.scheduler.maximum-allocation-mb"] = memory
	}
	if node.VCores != worker.VCPUs {
		properties["yarn:yarn.nodemanager.resource.cpu-vcores"] = strconv.Itoa(node.VCores)
	}
	if node.Step > 1 {
		properties["yarn:yarn.scheduler.minimum-allocation-mb"] = strconv.FormatInt(int64(node.Step), 10)
	}
	if node.MemoryOnly {
		properties["capacity-scheduler:yarn.scheduler.capacity.resource-calculator"] = "org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator"
	}
	return properties
}

// shareObserved reports whether real clusters of this shape have confirmed [catalog.Machine.Node].
func shareObserved(m catalog.Machine) bool {
	type shape struct {
		vcpus  int
		memory sparktune.MiB
	}
	observed := []shape{{2, 4096}, {4, 15360}, {4, 16384}, {8, 30720}, {8, 32768}, {32, 122880}, {32, 212992}}
	return slices.Contains(observed, shape{m.VCPUs, m.Memory})
}
