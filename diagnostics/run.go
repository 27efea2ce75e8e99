package diagnostics

import (
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
)

// A Run summarises one attempt of one Spark application.
type Run struct {
	AppID     string           `json:"app_id"`
	AppName   string           `json:"app_name"`
	Cluster   string           `json:"cluster"` // empty when the log does not say
	Recipe    string           `json:"recipe"`
	Start     time.Time        `json:"start"`
	Duration  sparktune.Millis `json:"duration_ms"`
	Completed bool             `json:"completed"`

	Executor      catalog.Executor `json:"executor,omitzero"`         // as it ran; zero when the log does not say
	DriverHeap    sparktune.MiB    `json:"driver_heap_mib,omitempty"` // 0 when the log does not say
	PeakExecutors int              `json:"peak_executors"`            // the most that were alive together

	_ [0]func()
}
