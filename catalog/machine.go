package catalog

import (
	"slices"
	"strings"

	"github.com/sparktune/sparktune"
)

// A Family is a Compute Engine machine series, such as "n2".
type Family string

// A Machine is a Compute Engine machine type.
type Machine struct {
	Name   string        `json:"machine"`
	Family Family        `json:"family"`
	VCPUs  int           `json:"vcpus"`
	Memory sparktune.MiB `json:"memory_mib"`
}

// MasterReserve is the memory that Dataproc keeps for its own daemons on a master. It is also
// the least memory of any node.
const MasterReserve sparktune.MiB = 3584

// Variant returns the middle of the name, such as "standard", "highmem", "highcpu" or "custom".
func (m Machine) Variant() string {
	variant, _, _ := strings.Cut(strings.TrimPrefix(m.Name, string(m.Family)+"-"), "-")
	return variant
}

// Supported reports whether Dataproc accepts the type on current images.
func (m Machine) Supported() bool {
	listed := []Family{"n1", "n2", "n2d", "e2", "c3", "c4", "n4", "n4d", "c2", "c2d", "m1", "m2", "c4a"}
	_, shared := sharedCore(m.Name)
	return slices.Contains(listed, m.Family) && m.Memory >= MasterReserve && m.Name != "n1-standard-1" && !shared
}

// ConcurrentJobs returns how many jobs Dataproc runs at once on a master of this type. Further jobs queue.
// The rule allows 1 GiB a job, whatever the driver's heap.
func (m Machine) ConcurrentJobs() int {
	return max(int((m.Memory-MasterReserve)/sparktune.GiB), 5)
}

// DefaultDriverHeap returns the spark.driver.memory that Dataproc sets on a master of this type.
func (m Machine) DefaultDriverHeap() sparktune.MiB { return m.Memory / 4 }

// DefaultExecutor returns the executor that Dataproc sets on workers of this type.
func (m Machine) DefaultExecutor() Executor {
	cores := max(min(m.VCPUs/2, 8), 1)
	slot := m.Node().Memory / sparktune.MiB(max(m.VCPUs/cores, 1))
	if slot < 11*minOverhead {
		return Executor{Cores: cores, Heap: slot - minOverhead}
	}
	return Executor{Cores: cores, Heap: (slot*10 + 10) / 11}
}

// A Pool names a regional quota: a vCPU metric of Compute Engine, or another counted resource.
type Pool string

// Pool returns the vCPU quota that the family draws on. Families e2 and n1 share one.
func (f Family) Pool() Pool {
	switch f {
	case "e2", "n1":
		return "CPUS"
	case "n4", "n4d", "c4", "c3d", "c4a":
		return Pool("CPUS_PER_VM_FAMILY:" + strings.ToUpper(string(f)))
	}
	return Pool(strings.ToUpper(string(f)) + "_CPUS")
}

// A sharedCoreType is billed for a part of its vCPUs. None is offered, but clusters do run on them.
type sharedCoreType struct {
	memory        sparktune.MiB
	billedPercent int64 // of one vCPU
}

func sharedCore(name string) (sharedCoreType, bool) {
	switch name {
	case "e2-micro":
		return sharedCoreType{1 * sparktune.GiB, 25}, true
	case "e2-small":
		return sharedCoreType{2 * sparktune.GiB, 50}, true
	case "e2-medium":
		return sharedCoreType{4 * sparktune.GiB, 100}, true
	}
	return sharedCoreType{}, false
}
