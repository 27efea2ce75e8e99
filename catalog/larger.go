package catalog

// Larger returns the next master up from m among the offered types, or false at the top. It tries
// more memory at the same vCPUs, then more vCPUs, then, for e2, the same shape in n2, which has
// larger sizes. A custom type steps to the family's smallest type with more memory.
func (c *Catalog) Larger(m Machine) (Machine, bool) {
	variant := m.Variant()
	richer := map[string]string{"highcpu": "standard", "standard": "highmem"}[variant]
	steps := []func(Machine) bool{
		func(n Machine) bool { return n.Family == m.Family && n.VCPUs == m.VCPUs && n.Variant() == richer },
		func(n Machine) bool { return n.Family == m.Family && n.VCPUs > m.VCPUs && n.Variant() == variant },
		func(n Machine) bool {
			return m.Family == "e2" && n.Family == "n2" && n.VCPUs == m.VCPUs && n.Variant() == variant
		},
		func(n Machine) bool { return n.Family == m.Family && n.VCPUs >= m.VCPUs && n.Memory > m.Memory },
	}
	for _, matches := range steps {
		var next Machine
		for _, n := range c.offered {
			if matches(n) && (next.Name == "" || n.VCPUs < next.VCPUs || n.VCPUs == next.VCPUs && n.Memory < next.Memory) {
				next = n
			}
		}
		if next.Name != "" {
			return next, true
		}
	}
	return m, false
}
