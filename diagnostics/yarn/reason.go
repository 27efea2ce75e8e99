package yarn

import (
	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics/yarn/internal/schedule"
)

// The codes of a [Reason]. More may be added.
const (
	QueueStopped      = schedule.QueueStopped      // "queue-stopped": new applications are rejected
	MaxApplications   = schedule.MaxApplications   // "max-applications": the queue or the user has as many as it accepts
	ContainerTooLarge = schedule.ContainerTooLarge // "container-too-large": above the maximum allocation or the largest node
	NoUsableNode      = schedule.NoUsableNode      // "no-usable-node": the partition has no running node
	WrongPartition    = schedule.WrongPartition    // "wrong-partition": the queue has no access there, or a maximum of 0
	RunningAppCap     = schedule.RunningAppCap     // "running-app-cap": the queue, an ancestor or the user runs all it may
	AMLimit           = schedule.AMLimit           // "am-limit": application masters hold all that the queue allows them
	UserAMLimit       = schedule.UserAMLimit       // "user-am-limit": likewise, for one user's masters
	QueueAtMax        = schedule.QueueAtMax        // "queue-at-max": the queue or an ancestor is at its maximum
	UserLimit         = schedule.UserLimit         // "user-limit": the user is past their part of the queue
	FitsNoNode        = schedule.FitsNoNode        // "fits-no-node": enough is free in total, but not node by node
	OthersBorrowed    = schedule.OthersBorrowed    // "others-borrowed": the partition is full, though the queue is below its due
	ClusterFull       = schedule.ClusterFull       // "cluster-full": the partition is full
	BehindInOrder     = schedule.BehindInOrder     // "behind-in-order": no limit binds, but another is served first
	NotLimited        = schedule.NotLimited        // "not-limited": nothing in the files holds it back
)

// A Reason is one limit that holds a request back.
type Reason struct {
	Code        sparktune.Code `json:"code"`
	Queue       string         `json:"queue"` // the leaf that waits
	Partition   string         `json:"partition"`
	User        string         `json:"user,omitempty"`
	Application string         `json:"application,omitempty"`
	Message     string         `json:"message"` // with the numbers
	Remedy      string         `json:"remedy"`

	// Settings are the smallest change that lifts this limit, in steps of one percent, or of 0.1 for
	// user-limit-factor. There are none when no setting helps, or when the files lack a number.
	Settings []Setting `json:"settings"`

	_ [0]func()
}

// A Setting is a value for a key of one of YARN's files. An element of the Fair Scheduler's
// allocation file is named by its place, as in root.etl.maxAMShare or user.alice.maxRunningApps.
type Setting struct {
	File  string `json:"file"` // capacity-scheduler.xml, fair-scheduler.xml or yarn-site.xml
	Key   string `json:"key"`
	Value string `json:"value"`
}

func reasonsOf(found []schedule.Reason) []Reason {
	reasons := make([]Reason, len(found))
	for i, r := range found {
		reasons[i] = Reason{
			Code: r.Code, Queue: r.Queue, Partition: r.Partition, User: r.User, Application: r.Application,
			Message: r.Message, Remedy: r.Remedy, Settings: make([]Setting, len(r.Settings)),
		}
		for j, setting := range r.Settings {
			reasons[i].Settings[j] = Setting(setting)
		}
	}
	return reasons
}
