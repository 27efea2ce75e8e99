package eventlog

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/diagnostics"
)

// A fate is what befell an executor. Several events may speak of one, and the greatest fate holds:
// each says more than those before it.
type fate int

const (
	fateFine fate = iota
	fateUnexplained
	fateKilled
	fateReleased
	fatePreempted
	fateHeap
	fateNative // ends with the same exit status as fateHeap
	fateContainer
)

func (f fate) count(losses *diagnostics.Losses) {
	switch f {
	case fateKilled:
		losses.Killed++
		losses.Unexplained++
	case fateUnexplained:
		losses.Unexplained++
	case fatePreempted:
		losses.Preempted++
	case fateHeap:
		losses.Heap++
	case fateNative:
		losses.Native++
	case fateContainer:
		losses.Container++
	case fateFine, fateReleased:
	}
}

// exitStatus is followed by the status, in the words of YARN, standalone and Kubernetes.
const exitStatus = `(?i:exit(?:ed with)? ?(?:status|code)(?: is)?:? )`

var (
	containerOverrun = regexp.MustCompile(`exceeding (physical |virtual )?memory limits|beyond (the )?'?(?i:physical|virtual)'? memory limit|OOMKilled|` + exitStatus + `-10[34]\b`)
	// YARN's diagnostics repeat the command line, which holds -XX:OnOutOfMemoryError, so the word must stand alone.
	outOfMemory  = regexp.MustCompile(`\b(Spark)?OutOfMemoryError\b|OutOfDirectMemoryError`)
	nativeMemory = regexp.MustCompile(`(?i)direct ?(buffer )?memory|native thread|Metaspace|Compressed class space|Map failed`)
	heapExit     = regexp.MustCompile(exitStatus + `52\b`)
	killExit     = regexp.MustCompile(exitStatus + `137\b`)
	nodeTaken    = regexp.MustCompile(`(?i)preempted|because of a YARN event|ecommission|worker lost|\*lost\* node|` + exitStatus + `-10[02]\b`)
	released     = regexp.MustCompile(`(?i)killed by driver|explicit termination request|after Application shutdown|idle timeout|"cause":"(cluster termination|autoscal)`)
	memoryUsed   = regexp.MustCompile(`([\d.]{1,12}) ?([MGT])i?B of ([\d.]{1,12}) ?([MGT])i?B physical memory`)
)

// maxReason bounds the text that is searched for a cause. Spark states it first.
const maxReason = 16 << 10

func lossFate(reason string) fate {
	switch {
	case containerOverrun.MatchString(reason):
		return fateContainer
	case outOfMemory.MatchString(reason):
		return errorFate(reason)
	case heapExit.MatchString(reason):
		return fateHeap
	case nodeTaken.MatchString(reason) && !strings.Contains(reason, "spark scale down"):
		return fatePreempted
	case released.MatchString(reason), strings.Contains(reason, "spark scale down"):
		return fateReleased
	case killExit.MatchString(reason):
		return fateKilled
	}
	return fateUnexplained
}

// errorFate reads the message of the first OutOfMemoryError in the text, if there is one.
func errorFate(text string) fate {
	if !strings.Contains(text, "MemoryError") { // far quicker than the pattern
		return fateFine
	}
	at := outOfMemory.FindStringIndex(text)
	if at == nil {
		return fateFine
	}
	if message, _, _ := strings.Cut(text[at[0]:], "\n"); nativeMemory.MatchString(message) {
		return fateNative
	}
	return fateHeap
}

// isDriverOOM reads why a job or a query failed. A task's error is quoted there too, and is not the driver's.
func isDriverOOM(message string) bool {
	if strings.Contains(message, "Lost task") {
		return false
	}
	return strings.Contains(message, "Not enough memory to build and broadcast") || errorFate(message) == fateHeap
}

func (a *application) taskFailed(e *taskEnd) {
	switch e.End.Reason {
	case "ExecutorLostFailure":
		a.executorLost(a.executor(e.Info.Executor), e.End.LossReason)
	case "ExceptionFailure":
		// A writer wraps the error, which is then only in the trace. A failed fetch may quote another executor's, and is not read.
		f := errorFate(e.End.Class + ": " + e.End.Description + "\n" + e.End.Trace)
		if e.Info.Executor == driverID {
			a.run.Losses.DriverHeap = a.run.Losses.DriverHeap || f == fateHeap
		} else if f != fateFine {
			a.executor(e.Info.Executor).suffer(f)
		}
	}
}

func (a *application) executorLost(ex *executor, reason string) {
	if a.run.Completed { // shutting down
		return
	}
	reason = reason[:min(len(reason), maxReason)]
	f := lossFate(reason)
	ex.suffer(f)
	if match := memoryUsed.FindStringSubmatch(reason); match != nil && ex.fate == fateContainer {
		if losses, used := &a.run.Losses, yarnSize(match[1], match[2]); used > losses.ContainerUsed {
			losses.ContainerUsed, losses.ContainerLimit = used, yarnSize(match[3], match[4])
		}
	}
}

// suffer notes a fate. Running out of memory under another profile says nothing of the default one's size.
func (ex *executor) suffer(f fate) {
	if ex.otherProfile && f >= fateHeap {
		f = fateUnexplained
	}
	ex.fate = max(ex.fate, f)
}

// yarnSize reads a size such as "10.6 GB", in which YARN means binary units.
func yarnSize(number, unit string) sparktune.MiB {
	n, _ := strconv.ParseFloat(number, 64)
	return sparktune.MiB(min(n*float64(int(1)<<(10*strings.Index("MGT", unit))), float64(maxMemory)))
}
