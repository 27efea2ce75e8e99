// Package problem builds the problems that the readers of YARN's files report.
package problem

import (
	"fmt"
	"strings"

	"github.com/sparktune/sparktune"
)

// A Place is a line of a file. Either part may be unknown.
type Place struct {
	File string
	Line int
}

// Infof returns a problem that leaves the result standing.
func (p Place) Infof(code sparktune.Code, format string, args ...any) sparktune.Problem {
	return p.problem(sparktune.Info, code, fmt.Sprintf(format, args...))
}

// Warnf returns a problem that puts the result in doubt.
func (p Place) Warnf(code sparktune.Code, format string, args ...any) sparktune.Problem {
	return p.problem(sparktune.Warning, code, fmt.Sprintf(format, args...))
}

// Errorf returns a [*sparktune.InputError] with one problem.
func (p Place) Errorf(code sparktune.Code, format string, args ...any) error {
	return sparktune.Problems{p.problem(sparktune.Error, code, fmt.Sprintf(format, args...))}.Err()
}

// Refusal returns a fault for which the ResourceManager would refuse the file. Kind is in capitals, such as BAD_VALUE.
func (p Place) Refusal(kind, queue, format string, args ...any) sparktune.Problem {
	code := sparktune.Code(strings.ReplaceAll(strings.ToLower(kind), "_", "-"))
	return p.problem(sparktune.Error, code, kind+" in "+queue+": "+fmt.Sprintf(format, args...))
}

func (p Place) problem(severity sparktune.Severity, code sparktune.Code, message string) sparktune.Problem {
	return sparktune.Problem{Severity: severity, Code: code, Message: message, File: p.File, Line: p.Line}
}

// Partition names a partition in a sentence.
func Partition(label string) string {
	if label == "" {
		return "the default partition"
	}
	return "partition " + label
}
