package catalog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/exact"
)

// CustomStep is the unit of memory of custom machine types.
const CustomStep sparktune.MiB = 256

// A CustomRange is the memory that a custom type may have at one vCPU count, without extended memory.
type CustomRange struct {
	VCPUs    int
	Min, Max sparktune.MiB // multiples of [CustomStep]
}

// CustomRanges returns the family's custom sizes that Dataproc accepts, smallest first, or nil if it has none.
func (f Family) CustomRanges() []CustomRange {
	var ranges []CustomRange
	for vcpus := 2; vcpus <= 96; vcpus += 2 {
		least, most := customMemory(f, vcpus)
		if least = max(least, MasterReserve); most >= least {
			ranges = append(ranges, CustomRange{vcpus, exact.CeilDiv(least, CustomStep) * CustomStep, most})
		}
	}
	return ranges
}

// customMemory returns Compute Engine's bounds for an even vCPU count, or zeros if it is not sold.
func customMemory(f Family, vcpus int) (least, most sparktune.MiB) {
	perVCPU := sparktune.MiB(vcpus) * sparktune.GiB
	amdSize := vcpus <= 4 || vcpus == 8 || vcpus%16 == 0
	switch {
	case f == "n1":
		return perVCPU * 9 / 10, perVCPU * 13 / 2
	case f == "e2" && vcpus <= 32:
		return perVCPU / 2, min(perVCPU*8, 128*sparktune.GiB)
	case f == "n2" && (vcpus <= 32 || vcpus <= 80 && vcpus%4 == 0), f == "n2d" && amdSize:
		return perVCPU / 2, perVCPU * 8
	case f == "n4" && vcpus <= 80, f == "n4d" && amdSize:
		return perVCPU * 2, perVCPU * 8
	}
	return 0, 0
}

// Custom returns the custom type of that size, or false if [Family.CustomRanges] does not have it.
func (f Family) Custom(vcpus int, memory sparktune.MiB) (Machine, bool) {
	least, most := customMemory(f, vcpus)
	if vcpus < 2 || vcpus > 96 || vcpus%2 != 0 || memory%CustomStep != 0 || memory < max(least, MasterReserve) || memory > most {
		return Machine{}, false
	}
	name := strings.TrimPrefix(fmt.Sprintf("%s-custom-%d-%d", f, vcpus, memory), "n1-")
	return Machine{Name: name, Family: f, VCPUs: vcpus, Memory: memory}, true
}

// parseCustom reads FAMILY-custom-VCPUS-MIB[-ext]. It takes any size, since the name is of a machine that ran.
func parseCustom(name string) (Machine, bool) {
	parts := strings.Split(strings.TrimSuffix(name, "-ext"), "-")
	if parts[0] == "custom" {
		parts = slices.Insert(parts, 0, "n1")
	}
	if len(parts) != 4 || parts[1] != "custom" {
		return Machine{}, false
	}
	vcpus, vcpuErr := strconv.ParseUint(parts[2], 10, 12)
	memory, memoryErr := strconv.ParseUint(parts[3], 10, 26)
	if vcpuErr != nil || memoryErr != nil || vcpus == 0 || memory == 0 {
		return Machine{}, false
	}
	return Machine{Name: name, Family: Family(parts[0]), VCPUs: int(vcpus), Memory: sparktune.MiB(memory)}, true
}
