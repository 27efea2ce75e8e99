package yarn

import (
	"encoding/json"
	"fmt"
	"strings"
)

const beanDomain = "Hadoop:service=ResourceManager,name="

// A Bean is a metric under YARN's own JMX names. In JSON it is one flat object, as in /jmx.
type Bean struct {
	Name       string            // such as Hadoop:service=ResourceManager,name=PartitionQueueMetrics,partition=,q0=root
	Tags       map[string]string // tag.Partition, tag.Queue and tag.User, where they apply
	Attributes map[string]int64  // such as AllocatedMB; those that are not known are left out
}

// MarshalJSON implements json.Marshaler.
func (b Bean) MarshalJSON() ([]byte, error) {
	flat := map[string]any{"name": b.Name, "modelerType": strings.TrimPrefix(b.Name, beanDomain)}
	for tag, value := range b.Tags {
		flat[tag] = value
	}
	for attribute, value := range b.Attributes {
		flat[attribute] = value
	}
	return json.Marshal(flat)
}

// Beans returns the metrics as a ResourceManager with partition metrics publishes them. As there, a QueueMetrics
// bean has the resources of the default partition only, and the applications of all.
func (m *Metrics) Beans() []Bean {
	applications := map[string]*Applications{}
	for _, row := range m.Queues {
		applications[row.Queue] = row.Applications
	}
	beans := []Bean{}
	for _, rows := range [][]Metric{m.Partitions, m.PartitionQueues, m.Users} {
		for _, row := range rows {
			if row.Partition == nil {
				continue
			}
			b := row.bean("PartitionQueueMetrics,partition=" + *row.Partition)
			b.Tags["tag.Partition"] = *row.Partition
			if beans = append(beans, b); *row.Partition != "" || row.Queue == "" {
				continue
			}
			b = row.bean("QueueMetrics")
			if apps := applications[row.Queue]; apps != nil && row.User == "" {
				b.Attributes["AppsRunning"], b.Attributes["AppsPending"] = int64(apps.Running), int64(apps.Pending)
			}
			beans = append(beans, b)
		}
	}
	return beans
}

func (m Metric) bean(source string) Bean {
	b := Bean{Name: beanDomain + source, Tags: map[string]string{}, Attributes: map[string]int64{}}
	if m.Queue != "" {
		b.Tags["tag.Queue"] = m.Queue
		for level, name := range strings.Split(m.Queue, ".") {
			b.Name += fmt.Sprintf(",q%d=%s", level, name)
		}
	}
	if m.User != "" {
		b.Name, b.Tags["tag.User"] = b.Name+",user="+m.User, m.User
	}
	for figure, r := range map[string]*Resources{"Allocated": m.Allocated, "Pending": m.Pending, "Reserved": m.Reserved, "Available": m.Available} {
		if r == nil {
			continue
		}
		b.Attributes[figure+"MB"], b.Attributes[figure+"VCores"] = int64(r.Memory), int64(r.VCores)
		for name, amount := range r.Custom {
			b.Attributes[figure+"Resource."+name] = amount
		}
	}
	if c := m.Containers; c != nil {
		b.Attributes["AllocatedContainers"], b.Attributes["PendingContainers"] = int64(c.Allocated), int64(c.Pending)
		b.Attributes["ReservedContainers"] = int64(c.Reserved)
	}
	return b
}
