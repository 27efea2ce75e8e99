package eventlog_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
	"github.com/sparktune/sparktune/tuner/eventlog"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// must is used as must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

// epoch is when the invented applications start.
const epoch = 1_772_400_000_000

// A logBuilder invents a log. Times are milliseconds from the application's start.
type logBuilder struct{ bytes.Buffer }

type settings map[string]string

// newLog starts a Spark 3.5 application on YARN. Settings named yarn.* go among Hadoop's.
func newLog(id string, given settings) *logBuilder {
	spark, hadoop := settings{"spark.master": "yarn"}, settings{}
	for key, value := range given {
		if strings.HasPrefix(key, "yarn.") {
			hadoop[key] = value
		} else {
			spark[key] = value
		}
	}
	sparkJSON, _ := json.Marshal(spark)
	hadoopJSON, _ := json.Marshal(hadoop)
	return new(logBuilder).event("LogStart", `"Spark Version":"3.5.3"`).
		event("EnvironmentUpdate", `"Spark Properties":%s,"Hadoop Properties":%s`, sparkJSON, hadoopJSON).
		event("ApplicationStart", `"App Name":"orders-2026-03-01","App ID":%q,"Timestamp":%d`, id, epoch)
}

func (l *logBuilder) event(name, fields string, args ...any) *logBuilder {
	fmt.Fprintf(l, `{"Event":"SparkListener%s",%s}`+"\n", name, fmt.Sprintf(fields, args...))
	return l
}

func (l *logBuilder) add(executor, cores, at int) *logBuilder {
	return l.event("ExecutorAdded", `"Timestamp":%d,"Executor ID":"%d","Executor Info":{"Host":"10.0.0.1","Total Cores":%d}`, epoch+at, executor, cores)
}

func (l *logBuilder) remove(executor, at int, reason string) *logBuilder {
	return l.event("ExecutorRemoved", `"Timestamp":%d,"Executor ID":"%d","Removed Reason":%q`, epoch+at, executor, reason)
}

func (l *logBuilder) job(id, from, to int) *logBuilder {
	return l.event("JobStart", `"Job ID":%d,"Submission Time":%d`, id, epoch+from).
		event("JobEnd", `"Job ID":%d,"Completion Time":%d,"Job Result":{"Result":"JobSucceeded"}`, id, epoch+to)
}

// stage wraps the tasks that body adds.
func (l *logBuilder) stage(id, from, to int, body func()) *logBuilder {
	l.event("StageSubmitted", `"Stage Info":{"Stage ID":%d,"Submission Time":%d}`, id, epoch+from)
	body()
	return l.event("StageCompleted", `"Stage Info":{"Stage ID":%d,"Submission Time":%d,"Completion Time":%d}`, id, epoch+from, epoch+to)
}

func (l *logBuilder) task(stage, executor, from, to int) *logBuilder {
	return l.taskEnding(stage, executor, from, to, fmt.Sprintf(`"Task End Reason":{"Reason":"Success"},"Task Metrics":{"Executor Run Time":%d}`, to-from))
}

func (l *logBuilder) taskEnding(stage, executor, from, to int, fields string) *logBuilder {
	return l.event("TaskStart", `"Stage ID":%d,"Task Info":{"Launch Time":%d}`, stage, epoch+from).
		event("TaskEnd", `"Stage ID":%d,"Task Info":{"Launch Time":%d,"Finish Time":%d,"Executor ID":"%d"},%s`, stage, epoch+from, epoch+to, executor, fields)
}

func (l *logBuilder) end(at int) *logBuilder {
	return l.event("ApplicationEnd", `"Timestamp":%d`, epoch+at)
}

// smallLog has two tasks on one executor, and lasts ten seconds.
func smallLog(id string) *logBuilder {
	l := newLog(id, nil).add(1, 2, 1000)
	return l.stage(0, 2000, 6000, func() { l.task(0, 1, 2000, 5000).task(0, 1, 2000, 6000) }).end(10_000)
}

func read(tb testing.TB, data []byte) ([]diagnostics.Run, sparktune.Problems) {
	tb.Helper()
	runs, problems, err := eventlog.Read(tb.Context(), bytes.NewReader(data), eventlog.Options{})
	check(tb, err)
	return runs, problems
}

func readOne(tb testing.TB, data []byte) (diagnostics.Run, sparktune.Problems) {
	tb.Helper()
	runs, problems := read(tb, data)
	if len(runs) != 1 {
		tb.Fatalf("got %d runs, want 1; problems: %v", len(runs), problems)
	}
	return runs[0], problems
}

func readFS(tb testing.TB, fsys fs.FS, options eventlog.Options) ([]diagnostics.Run, sparktune.Problems) {
	tb.Helper()
	runs, problems, err := eventlog.ReadFS(tb.Context(), fsys, options)
	check(tb, err)
	return runs, problems
}

func folder(files map[string][]byte) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, data := range files {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	return fsys
}

func wantCodes(tb testing.TB, problems sparktune.Problems, want ...sparktune.Code) {
	tb.Helper()
	var got []sparktune.Code
	for _, p := range problems {
		got = append(got, p.Code)
	}
	if !slices.Equal(got, want) {
		tb.Fatalf("got problems %v with codes %v, want %v", problems, got, want)
	}
}

func same[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zipped(tb testing.TB, files map[string][]byte) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	check(tb, w.AddFS(folder(files)))
	check(tb, w.Close())
	return out.Bytes()
}

func summary(tb testing.TB, runs []diagnostics.Run) []byte {
	tb.Helper()
	var out bytes.Buffer
	check(tb, eventlog.WriteSummary(&out, runs))
	return out.Bytes()
}

// sparkFile returns a single-file log that Spark wrote in some form.
func sparkFile(tb testing.TB, form string) []byte {
	tb.Helper()
	return must(os.ReadFile(must(filepath.Glob(filepath.Join("testdata", "formats", form, "local-*")))(tb)[0]))(tb)
}
