package eventlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	separators = " \t-_.:/=#@,|+"
	// mark stands where a stamp was, until the separators around it are dealt with.
	mark = "\x00"
)

var (
	uuid = regexp.MustCompile(`(?i)[0-9a-f]{8}([-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}`)
	// A date has its year first or last. The groups are what stands on either side.
	date       = regexp.MustCompile(`(^|\D)(?:(?:19|20)\d\d(?:[01]\d[0-3]\d|[-_/.][01]?\d(?:[-_/.][0-3]?\d)?)|[0-3]?\d[-_/.][0-3]?\d[-_/.](?:19|20)\d\d)([^\dA-Za-z]|T\d|$)`)
	timeOfDate = regexp.MustCompile(`\x00[T _-][0-2]\d(?:[-_:.]?[0-5]\d){0,2}(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?([^\dA-Za-z]|$)`)
	airflowRun = regexp.MustCompile(`(?:scheduled|manual|backfill)__\x00`)
	clockTime  = regexp.MustCompile(`\d\d?:\d\d(:\d\d)?`)
	word       = regexp.MustCompile(`[\p{L}\p{N}]+`)
	hexID      = regexp.MustCompile(`(?i)^[0-9a-f]{7,}$`)
	longCount  = regexp.MustCompile(`\d{6,}`)
	gap        = regexp.MustCompile(`([\s\-_.:/=#@,|+]*)(?:[(\[{][\s\-_.:/=#@,|+\x00]*\x00[\s\-_.:/=#@,|+]*[)\]}]|\x00)[\s\-_.:/=#@,|+\x00]*`)
)

// recipeName applies [Options.RecipePattern].
func recipeName(appName string, pattern *regexp.Regexp) string {
	if pattern != nil {
		match := pattern.FindStringSubmatch(appName)
		if len(match) > 1 {
			match = match[1:]
		}
		if name := strings.Join(slices.DeleteFunc(match, func(group string) bool { return group == "" }), "-"); name != "" {
			return name
		}
	}
	return cmp.Or(withoutStamps(appName), strings.TrimSpace(appName), "unnamed")
}

// withoutStamps drops what changes from run to run. Short numbers stay: q72 and q73 are different jobs.
func withoutStamps(name string) string {
	if !strings.ContainsAny(name, "0123456789") {
		return strings.TrimSpace(name)
	}
	marked := uuid.ReplaceAllString(name, mark)
	for range 2 { // two dates in a row share the character between them
		marked = date.ReplaceAllString(marked, "${1}"+mark+"${2}")
	}
	marked = timeOfDate.ReplaceAllString(marked, mark+"${1}")
	marked = word.ReplaceAllStringFunc(airflowRun.ReplaceAllString(marked, mark), func(w string) string {
		if isID(w) {
			return mark
		}
		return w
	})
	marked = longCount.ReplaceAllString(clockTime.ReplaceAllString(marked, mark), mark)
	if !strings.Contains(marked, mark) {
		return strings.TrimSpace(name)
	}
	return strings.Trim(gap.ReplaceAllString(marked, "${1}"), separators)
}

func isID(w string) bool {
	return len(w) >= 4 && strings.Trim(w, "0123456789") == "" || hexID.MatchString(w) && strings.ContainsAny(w, "0123456789")
}
