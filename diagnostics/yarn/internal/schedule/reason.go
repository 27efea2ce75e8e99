package schedule

import (
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
)

// The reasons for which a request waits or is rejected. Package yarn documents them.
const (
	QueueStopped      sparktune.Code = "queue-stopped"
	MaxApplications   sparktune.Code = "max-applications"
	ContainerTooLarge sparktune.Code = "container-too-large"
	NoUsableNode      sparktune.Code = "no-usable-node"
	WrongPartition    sparktune.Code = "wrong-partition"
	RunningAppCap     sparktune.Code = "running-app-cap"
	AMLimit           sparktune.Code = "am-limit"
	UserAMLimit       sparktune.Code = "user-am-limit"
	QueueAtMax        sparktune.Code = "queue-at-max"
	UserLimit         sparktune.Code = "user-limit"
	FitsNoNode        sparktune.Code = "fits-no-node"
	OthersBorrowed    sparktune.Code = "others-borrowed"
	ClusterFull       sparktune.Code = "cluster-full"
	BehindInOrder     sparktune.Code = "behind-in-order"
	NotLimited        sparktune.Code = "not-limited"
)

// The files that hold settings.
const (
	capacityFile = "capacity-scheduler.xml"
	fairFile     = "fair-scheduler.xml"
	siteFile     = "yarn-site.xml"
)

// A Setting is a value to give a key.
type Setting struct{ File, Key, Value string }

// A Reason is one limit that holds a request back.
type Reason struct {
	Code                                sparktune.Code
	Queue, Partition, User, Application string
	Message, Remedy                     string
	Settings                            []Setting // together they lift this limit; none if no setting does
}

func because(code sparktune.Code, format string, args ...any) Reason {
	return Reason{Code: code, Message: fmt.Sprintf(format, args...)}
}

// remedied gives a reason its settings, and an alternative that may be empty.
func (r Reason) remedied(settings []Setting, otherwise string) Reason {
	var changes []string
	for _, s := range settings {
		changes = append(changes, s.Key+" to "+s.Value)
	}
	r.Settings, r.Remedy = settings, otherwise
	if len(settings) > 0 {
		r.Remedy = strings.TrimSuffix("set "+strings.Join(changes, " and ")+", or "+otherwise, ", or ")
	}
	return r
}

// least returns the smallest multiple of 1/perUnit that is above from, at most to, and enough.
func least(from, to float32, perUnit float64, enough func(value float32) bool) (float32, bool) {
	steps := int(float64(to) * perUnit)
	at := func(step int) float32 { return float32(float64(step) / perUnit) }
	found := sort.Search(steps+1, func(step int) bool { return at(step) > from && enough(at(step)) })
	return at(found), found <= steps
}

func decimal(value float32) string { return strconv.FormatFloat(float64(value), 'f', -1, 32) }
