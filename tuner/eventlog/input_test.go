package eventlog_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/tuner/eventlog"
)

func TestOtherSpellingsOfALogReadAlike(t *testing.T) {
	log := sparkFile(t, "plain")
	want, _ := readOne(t, log)
	for name, data := range map[string][]byte{
		"gzip":             gzipped(log),
		"gzip twice":       gzipped(gzipped(log)),
		"CRLF":             bytes.ReplaceAll(log, []byte("\n"), []byte("\r\n")),
		"blank lines":      append([]byte("\n"), bytes.ReplaceAll(log, []byte("\n"), []byte("\n\n"))...),
		"no final newline": bytes.TrimSpace(log),
		"BOM":              append([]byte("\uFEFF"), log...),
		"UTF-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(log))(t),
		"spaces":           bytes.ReplaceAll(log, []byte(`{"Event":`), []byte(`{ "Event": `)),
		"Event not first":  bytes.ReplaceAll(log, []byte(`{"Event":`), []byte(`{"x":1,"Event":`)),
		"nothing to slim":  []byte(strings.NewReplacer(`"Accumulables":`, `"Accumulables": `, `Metrics":`, `Metrics": `).Replace(string(log))),
		"twice over":       slices.Concat(log, log),
	} {
		got, problems := readOne(t, data)
		wantCodes(t, problems)
		same(t, name, got, want)
	}
	lz4, _ := readOne(t, sparkFile(t, "lz4"))
	inGzip, _ := readOne(t, gzipped(sparkFile(t, "lz4")))
	same(t, "gzip on top of lz4", inGzip, lz4)
}

func TestJoinedLogsAreSeparateRuns(t *testing.T) {
	runs, problems := read(t, slices.Concat(smallLog("a").Bytes(), smallLog("b").Bytes()))
	wantCodes(t, problems)
	if len(runs) != 2 || runs[0].Tasks != 2 || runs[1].Tasks != 2 {
		t.Errorf("got %+v", runs)
	}
}

// A log may be copied at any moment while it is written.
func TestACutLogKeepsItsRun(t *testing.T) {
	forms := map[string][]byte{"gzip": gzipped(sparkFile(t, "plain"))}
	for _, form := range []string{"plain", "zstd", "lz4", "snappy", "lzf"} {
		forms[form] = sparkFile(t, form)
	}
	for form, log := range forms {
		tasks := -1
		for cut := 20; cut < len(log)-40; cut += len(log) / 150 {
			runs, problems := read(t, log[:cut])
			if len(runs) == 0 && tasks < 0 && len(problems) == 1 {
				continue
			}
			wantCodes(t, problems, "log-incomplete")
			if runs[0].Completed || runs[0].Trace != nil || runs[0].Tasks < tasks {
				t.Fatalf("%s cut at %d: got %+v after %d tasks", form, cut, runs[0], tasks)
			}
			tasks = runs[0].Tasks
		}
		// Spark's codecs hold all of so small a log in a block or two.
		if tasks < 6 && (form == "plain" || form == "gzip") {
			t.Errorf("%s: nearly all of the log gives %d tasks", form, tasks)
		}
	}
}

func TestACorruptLogSpoilsOnlyItself(t *testing.T) {
	flipped := sparkFile(t, "lz4")
	flipped[17] ^= 1
	runs, problems := readFS(t, folder(map[string][]byte{
		"bad-checksum":           flipped,
		"bad-line":               bytes.Replace(smallLog("a").Bytes(), []byte(`"Timestamp":`), []byte(`hunter2:`), 1),
		"good":                   smallLog("b").Bytes(),
		"local-1.inprogress":     nil,
		"notes.txt":              []byte("hunter2"),
		"plan.json":              []byte(`{"format":1,"problems":[],"clusters":[]}`),
		"_SUCCESS":               nil,
		".good.crc":              []byte("crc"),
		"cut.zip":                zipped(t, map[string][]byte{"c": smallLog("c").Bytes()})[:100],
		"without-start":          new(logBuilder).end(5).Bytes(),
		"wrapped-in-four-codecs": gzipped(gzipped(gzipped(gzipped(smallLog("d").Bytes())))),
	}), eventlog.Options{})
	if len(runs) != 1 || runs[0].AppID != "b" {
		t.Errorf("got %+v, want the good log's run", runs)
	}
	var got []string
	for _, p := range problems {
		got = append(got, p.String())
	}
	same(t, "problems", got, []string{
		"bad-checksum: left out: an lz4 block fails its checksum",
		"bad-line:3: left out: this line is not a whole JSON event",
		"cut.zip: left out: zip: not a valid zip file",
		"local-1.inprogress: left out: it has no events yet",
		"without-start: left out: it does not have the application's start",
		"wrapped-in-four-codecs: left out: it is compressed more than 3 times over",
		"skipped 3 files, neither event logs nor summaries: _SUCCESS, notes.txt, plan.json",
	})
}

func TestALineThatBrokeOffIsNotGluedToTheNext(t *testing.T) {
	lines := slices.Collect(bytes.Lines(sparkFile(t, "plain")))
	for _, event := range []string{"TaskStart", "TaskEnd"} {
		at := slices.IndexFunc(lines, func(line []byte) bool { return bytes.Contains(line, []byte(event)) })
		for cut := 1; cut < len(lines[at])-1; cut += 29 {
			runs, problems := read(t, slices.Concat(slices.Concat(lines[:at]...), lines[at][:cut], slices.Concat(lines[at:]...)))
			if len(runs) != 0 || len(problems) != 1 || problems[0].Line != at+1 {
				t.Fatalf("%s cut at %d: got %d runs and %v", event, cut, len(runs), problems)
			}
		}
	}
}

func TestAFailedReadIsNotACutLog(t *testing.T) {
	stream := io.MultiReader(bytes.NewReader(sparkFile(t, "plain")[:30_000]), iotest.ErrReader(errors.New("connection reset")))
	runs, problems, err := eventlog.Read(t.Context(), stream, eventlog.Options{})
	check(t, err)
	wantCodes(t, problems, "log-unreadable")
	same(t, "runs", len(runs), 0)
}

// rollingFolder has a line in each part, so that any wrong order shows.
func rollingFolder(id string) map[string][]byte {
	files := map[string][]byte{"eventlog_v2_" + id + "/appstatus_" + id: nil}
	for i, line := range slices.Collect(bytes.Lines(smallLog(id).Bytes())) {
		files["eventlog_v2_"+id+"/events_"+strconv.Itoa(i+1)+"_"+id+".gz"] = gzipped(line)
	}
	return files
}

func TestRollingLogs(t *testing.T) {
	want, _ := readOne(t, smallLog("a").Bytes())
	files := rollingFolder("a")
	files["eventlog_v2_a/events_7_a"] = files["eventlog_v2_a/events_7_a.gz"] // a copy counts once
	for name, fsys := range map[string]fs.FS{
		"folder":     folder(files),
		"its inside": must(fs.Sub(folder(files), "eventlog_v2_a"))(t),
		"zip":        folder(map[string][]byte{"eventLogs-a.zip": zipped(t, files)}),
		"zipped zip": folder(map[string][]byte{"all.gz": gzipped(zipped(t, map[string][]byte{"eventLogs-a.zip": zipped(t, files)}))}),
	} {
		runs, problems := readFS(t, fsys, eventlog.Options{})
		wantCodes(t, problems)
		want.Log = runs[0].Log
		same(t, name, runs[0], want)
	}

	delete(files, "eventlog_v2_a/events_4_a.gz")
	runs, problems := readFS(t, folder(files), eventlog.Options{})
	if len(runs) != 0 || len(problems) != 1 || !strings.Contains(problems[0].Message, "part 4") {
		t.Errorf("a gap gives %d runs and %v", len(runs), problems)
	}
}

func TestDatabricksParts(t *testing.T) {
	lines := slices.Collect(bytes.Lines(smallLog("a").Bytes()))
	lines[0] = []byte(`{"Event":"DBCEventLoggingListenerMetadata","Spark Version":"3.5.0"}` + "\n")
	runs, problems := readFS(t, folder(map[string][]byte{
		"c/eventlog-2026-03-01--09-00.gz": gzipped(slices.Concat(lines[:5]...)),
		"c/eventlog-2026-03-01--10-00.gz": gzipped(slices.Concat(lines[0], slices.Concat(lines[5:8]...))),
		"c/eventlog":                      slices.Concat(lines[0], slices.Concat(lines[8:]...)),
	}), eventlog.Options{})
	wantCodes(t, problems)
	if len(runs) != 1 || runs[0].Tasks != 2 || !runs[0].Completed {
		t.Errorf("got %+v", runs)
	}
}

func TestAttemptsStayApart(t *testing.T) {
	attempt := func(n string) []byte {
		return bytes.Replace(smallLog("a").Bytes(), []byte(`"App ID"`), []byte(`"App Attempt ID":"`+n+`","App ID"`), 1)
	}
	runs, _ := read(t, zipped(t, map[string][]byte{"a_2": attempt("2"), "a_1": attempt("1")}))
	if len(runs) != 2 || runs[0].Attempt != "1" || runs[1].Attempt != "2" || runs[1].Tasks != 2 {
		t.Errorf("got %+v", runs)
	}
}

func TestLongLines(t *testing.T) {
	l := newLog("a", settings{"spark.jars": strings.Repeat("x", 1<<20), "spark.executor.memory": "3g"})
	l.event("BlockUpdated", `"plan":"%s"`, strings.Repeat("x", 1<<20)).event("JobStart", `"plan":"%s"`, strings.Repeat("x", 33<<20)).end(5)
	run, problems := readOne(t, l.Bytes())
	wantCodes(t, problems, "unread-events")
	if run.Executor.Heap != 3072 || !run.Completed || run.Log.UnreadEvents != 1 {
		t.Errorf("got %+v", run)
	}
}

func TestALargeZstdWindowNamesTheLimit(t *testing.T) {
	const frameWithWindowOf1GiB = "\x28\xb5\x2f\xfd\x00\xa0\x11\x00\x00{}"
	_, problems, err := eventlog.Read(t.Context(), strings.NewReader(frameWithWindowOf1GiB), eventlog.Options{})
	check(t, err)
	wantCodes(t, problems, "log-over-limit")
}

// repeated never ends.
type repeated []byte

func (r repeated) Read(p []byte) (int, error) { return copy(p, r), nil }

func TestEndlessInputStopsAtALimit(t *testing.T) {
	for want, options := range map[string]eventlog.Options{"unpacks to more than the limit of 2m": {MaxLogSize: 2}, "line longer than the limit of 512 MiB": {}} {
		stream := io.MultiReader(newLog("a", nil), strings.NewReader(`{"Event":"X","x":"`), repeated(bytes.Repeat([]byte("x"), 1<<16)))
		runs, problems, err := eventlog.Read(t.Context(), stream, options)
		check(t, err)
		wantCodes(t, problems, "log-over-limit")
		if len(runs) != 0 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("got %d runs and %v, want %q", len(runs), problems, want)
		}
	}
}

func TestParallelReadingIsDeterministicAndReportsProgress(t *testing.T) {
	var done, total int64
	parallel, _ := readFS(t, os.DirFS("testdata"), eventlog.Options{Workers: 8, Progress: func(d, all int64) {
		if d <= done {
			t.Errorf("progress went from %d to %d", done, d)
		}
		done, total = d, all
	}})
	serial, _ := readFS(t, os.DirFS("testdata"), eventlog.Options{Workers: 1})
	same(t, "runs", parallel, serial)
	if done == 0 || done != total {
		t.Errorf("progress ended at %d of %d", done, total)
	}
}

func TestLinksAreFollowedWithoutLooping(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Symlink(must(filepath.Abs("testdata/formats/lz4"))(t), filepath.Join(dir, "logs")), os.Symlink(dir, filepath.Join(dir, "loop"))); err != nil {
		t.Skip(err)
	}
	runs, _ := readFS(t, os.DirFS(dir), eventlog.Options{})
	same(t, "runs", len(runs), 1)
}

func TestErrors(t *testing.T) {
	_, _, err := eventlog.ReadSources(t.Context(), []sparktune.Source{{FS: folder(nil), Path: "absent"}}, eventlog.Options{})
	if _, ok := errors.AsType[*sparktune.InputError](err); !ok {
		t.Errorf("a missing source gives %v", err)
	}
	_, _, err = eventlog.ReadFS(t.Context(), folder(nil), eventlog.Options{Workers: -1})
	if _, ok := errors.AsType[*sparktune.OptionError](err); !ok {
		t.Errorf("-1 workers give %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err = eventlog.Read(ctx, smallLog("a"), eventlog.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gives %v", err)
	}
}
