package eventlog

import (
	"bytes"
	"strings"
)

// Task events are nearly all of a log, and most of their bytes are of no use here. The functions below cut
// those out before decoding, which saves a third of the time. They search for keys with their quotes, which cannot
// occur inside a JSON string, and leave alone whatever is not spelled as Spark spells it.

// slimTaskEnd appends the line without its accumulables, its unsampled peaks and its push-based shuffle metrics.
func slimTaskEnd(dst, line []byte) []byte {
	if from := after(line, `"Accumulables":[`, 'A'); from >= 0 {
		// What is cut out must not hide that the line broke off and another event was glued on.
		rest := line[from:]
		if next := after(rest, `]},"Task `, 'T'); next >= 0 && !bytes.Contains(rest[:next], []byte(`Event":`)) {
			dst, line = append(dst, line[:from]...), rest[next-len(`]},"Task `):]
		}
	}
	dst, line = emptyObject(dst, line, `"Task Executor Metrics":{`, 'T', `"JVMHeapMemory":0,`)
	dst, line = emptyObject(dst, line, `"Push Based Shuffle":{`, 'P', "")
	return append(dst, line...)
}

// emptyObject moves the line up to a flat object into dst and drops that object's members, if they start as given.
func emptyObject(dst, line []byte, key string, rare byte, start string) (_, rest []byte) {
	from := after(line, key, rare)
	if from < 0 || !bytes.HasPrefix(line[from:], []byte(start)) {
		return dst, line
	}
	length := bytes.IndexByte(line[from:], '}')
	if length < 0 || bytes.IndexByte(line[from:from+length], '{') >= 0 {
		return dst, line
	}
	return append(dst, line[:from]...), line[from+length:]
}

// slimTaskStart appends just the launch time.
func slimTaskStart(dst, line []byte) []byte {
	from := after(line, `"Launch Time":`, 'L')
	rest, usual := bytes.CutPrefix(line, []byte(eventPrefix))
	if from < 0 || !usual || !bytes.HasSuffix(rest, []byte(`"Accumulables":[]}}`)) || bytes.Contains(rest, []byte(`Event":`)) {
		return append(dst, line...)
	}
	launch, _, _ := bytes.Cut(line[from:], []byte(","))
	return append(append(append(dst, `{"Task Info":{"Launch Time":`...), launch...), "}}"...)
}

// after returns the index just past the first text in the line, or -1. The search goes by a byte of
// the text that is rare in events, since bytes.Index would stop at every quote.
func after(line []byte, text string, rare byte) int {
	split := strings.IndexByte(text, rare)
	for from := 0; ; {
		at := bytes.Index(line[from:], []byte(text[split:]))
		if at < 0 {
			return -1
		}
		if from += at + len(text) - split; bytes.HasSuffix(line[:from], []byte(text)) {
			return from
		}
	}
}
