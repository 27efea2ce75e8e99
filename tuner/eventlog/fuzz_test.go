package eventlog_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/strategy/scaling"
	"github.com/sparktune/sparktune/tuner/eventlog"
)

// FuzzRead covers codecs, zips, events and summaries. Whatever is read must survive a summary, the rules and replay.
func FuzzRead(f *testing.F) {
	l := newLog("application_1_1", settings{"spark.executor.memory": "4g", "spark.dynamicAllocation.enabled": "true", "yarn.resourcemanager.hostname": "etl-m"}).add(1, 2, 5).add(2, 2, 900)
	l.job(0, 10, 90_000).stage(0, 10, 90_000, func() {
		l.taskEnding(0, 1, 10, 90_000, `"Task End Reason":{"Reason":"Success"},"Task Executor Metrics":{"JVMHeapMemory":9999999},"Task Metrics":{"Disk Bytes Spilled":999999999}`)
		l.taskEnding(0, 2, 900, 2000, `"Task End Reason":{"Reason":"ExceptionFailure","Class Name":"java.lang.OutOfMemoryError"}`)
	}).remove(2, 3000, "exceeding physical memory limits. 4.6 GB of 4.4 GB physical memory used").end(99_000)
	runs, _ := read(f, l.Bytes())
	for _, seed := range [][]byte{l.Bytes(), gzipped(l.Bytes()), summary(f, runs), zipped(f, map[string][]byte{"d/events_1_a": smallLog("a").Bytes()})} {
		f.Add(seed)
	}
	for _, codec := range []string{"zstd", "lz4", "snappy", "lzf"} {
		f.Add(sparkFile(f, codec)[:4000])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		runs, _, err := eventlog.Read(t.Context(), bytes.NewReader(data), eventlog.Options{MaxLogSize: 1, Workers: 1})
		check(t, err)
		saved := summary(t, runs)
		again, problems := read(t, saved)
		if !bytes.Equal(summary(t, again), saved) {
			t.Fatalf("the summary does not read back: %v\n%s", problems, saved)
		}
		must(json.Marshal(diagnostics.Examine(diagnostics.Evidence{Runs: runs}, diagnostics.Rules(diagnostics.Thresholds{}))))(t)
		for _, run := range runs {
			if run.Trace != nil {
				if replay := must(scaling.NewReplayer(run.Trace))(t).At(3); replay.Duration < 0 || !(replay.Ratio > 0) {
					t.Fatalf("replay gives %+v", replay)
				}
			}
		}
	})
}
