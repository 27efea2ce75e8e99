package sparktune

import (
	"strconv"
	"strings"
	"time"
)

// MiB is an amount of memory in mebibytes, the unit that Spark and YARN write as "m" and "MB".
// It is written to JSON as a number.
type MiB int64

// GiB is one gibibyte, which Spark writes as "g" and Google as "GB".
const GiB MiB = 1024

// maxParsedBytes keeps sums and products of parsed sizes far from overflow.
const maxParsedBytes = 1 << 55

// ParseMiB reads a size as Spark spells it: a whole number with an optional suffix b, k, m, g, t or p
// (or kb, mb and so on), in any case. A bare number is in MiB. Parts of a MiB are dropped, as in Spark.
func ParseMiB(text string) (MiB, error) {
	spelled := strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRight(spelled, "bkmgtp")
	shift, known := map[string]int{
		"b": 0, "k": 10, "kb": 10, "": 20, "m": 20, "mb": 20, "g": 30, "gb": 30, "t": 40, "tb": 40, "p": 50, "pb": 50,
	}[spelled[len(digits):]]
	n, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || !known || n > maxParsedBytes>>shift {
		return 0, &OptionError{Option: "size", Value: text, Want: "a whole number with a unit, such as 512m or 8g"}
	}
	return MiB(n << shift >> 20), nil
}

// String spells the size as Spark reads it: "8g" when it is whole gibibytes, else "13516m".
func (m MiB) String() string {
	if m != 0 && m%GiB == 0 {
		return strconv.FormatInt(int64(m/GiB), 10) + "g"
	}
	return strconv.FormatInt(int64(m), 10) + "m"
}

// GiB returns the size in gibibytes.
func (m MiB) GiB() float64 { return float64(m) / float64(GiB) }

// Millis is a length of time in whole milliseconds, as stored documents hold it.
type Millis int64

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }
