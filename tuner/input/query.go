package input

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"
	"time"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/internal/rows"
)

//go:embed queries/*.sql
var queries embed.FS

// tableName allows nothing that could end the backquotes around it.
var tableName = regexp.MustCompile(`^([a-z0-9.-]+:)?[\w-]+(\.[\w-]+){1,3}$`)

// maxWindow is the longest that Cloud Logging keeps entries.
const maxWindow = 3650 * 24 * time.Hour

// A Window is the stretch of the logs that a query reads. The zero value is the 24 hours before the query runs.
type Window struct {
	From time.Time     // included; zero means Last before To
	To   time.Time     // excluded; zero means when the query runs
	Last time.Duration // instead of From, in whole seconds; 0 means 24 hours

	_ [0]func()
}

// An Export is a query, and the file that its result belongs in.
type Export struct {
	Name string `json:"name"`
	File string `json:"file"`
	SQL  string `json:"sql"`

	_ [0]func()
}

// Query returns the BigQuery SQL that exports b13, b14, b16, b20 or b21 from a Log Analytics view,
// such as my-project.global._Default._AllLogs. The name may also be that of the file.
// A name, table or window that is not valid gives a [*sparktune.OptionError].
//
// The queries are checked on DuckDB over invented log entries. They have not run on BigQuery.
func Query(name, table string, w Window) (Export, error) {
	var export Export
	for _, file := range []string{rows.MetricsFile, rows.ExitsFile, rows.OOMsFile, rows.SpansFile, rows.AutoscalerFile} {
		number, _, _ := strings.Cut(file, "_")
		if asked := strings.ToLower(name); asked == number || asked == file || asked+".csv" == file {
			export = Export{Name: number, File: file}
		}
	}
	if export.Name == "" {
		return Export{}, &sparktune.OptionError{Option: "query", Value: name, Want: "b13, b14, b16, b20 or b21"}
	}
	if unquoted, ok := strings.CutPrefix(table, "`"); ok {
		table = strings.TrimSuffix(unquoted, "`")
	}
	if !tableName.MatchString(table) {
		return Export{}, &sparktune.OptionError{Option: "table", Value: table,
			Want: "PROJECT.LOCATION.BUCKET.VIEW or PROJECT.DATASET.VIEW, of letters, digits, - and _"}
	}
	from, to, err := w.bounds()
	if err != nil {
		return Export{}, err
	}
	var sql strings.Builder
	fmt.Fprintf(&sql, "-- Save the result as %s.\n", export.File)
	err = template.Must(template.ParseFS(queries, "queries/"+export.Name+".sql")).Execute(&sql, map[string]string{
		"Table": "`" + table + "`", "From": from, "Window": "timestamp >= " + from + " AND timestamp < " + to,
	})
	export.SQL = sql.String()
	return export, err
}

// bounds returns the window's ends as SQL expressions.
func (w Window) bounds() (from, to string, _ error) {
	literal := func(t time.Time) string { return t.UTC().Format("TIMESTAMP '2006-01-02 15:04:05.999999+00'") }
	to = "CURRENT_TIMESTAMP()"
	if !w.To.IsZero() {
		to = literal(w.To)
	}
	switch last := cmp.Or(w.Last, 24*time.Hour); {
	case w.From.IsZero() && (last < time.Second || last > maxWindow):
		return "", "", &sparktune.OptionError{Option: "window", Value: last.String(), Want: "from 1 second to 3,650 days"}
	case w.From.IsZero():
		return fmt.Sprintf("TIMESTAMP_SUB(%s, INTERVAL %d SECOND)", to, last/time.Second), to, nil
	case w.Last != 0:
		return "", "", &sparktune.OptionError{Option: "window", Value: last.String(), Want: "a start or a length, not both"}
	case !w.To.IsZero() && !w.From.Before(w.To):
		return "", "", &sparktune.OptionError{Option: "end of the window", Value: w.To.Format(time.RFC3339), Want: "a time after its start"}
	}
	return literal(w.From), to, nil
}
