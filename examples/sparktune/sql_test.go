package main

import (
	"strings"
	"testing"
)

const logView = "my-project.global._Default._AllLogs"

func TestSQLPrintsTheWindow(t *testing.T) {
	for flags, want := range map[string]string{
		"":          "timestamp >= TIMESTAMP_SUB(CURRENT_TIMESTAMP(), INTERVAL 86400 SECOND) AND timestamp < CURRENT_TIMESTAMP()",
		"--last=7d": "INTERVAL 604800 SECOND",
		"--from=2026_03_02 --to=2026-03-09T01:30:00+01:00": "timestamp >= TIMESTAMP '2026-03-02 00:00:00+00' AND timestamp < TIMESTAMP '2026-03-09 00:30:00+00'",
	} {
		got := command(t, append([]string{"sql", "b20", "--table", logView}, strings.Fields(flags)...)...).wantStatus(t, exitDone)
		if !strings.Contains(got.stdout, want) || !strings.Contains(got.stdout, "FROM `"+logView+"`") {
			t.Errorf("%s: the query lacks %s or the table:\n%s", flags, want, got.stdout)
		}
	}
}

func TestSQLDocumentNamesTheFile(t *testing.T) {
	got := decode[sqlDocument](t, command(t, "sql", "B21", "--table", logView, "--json").wantStatus(t, exitDone))
	if got.File != "b21_cluster_autoscaler_values.csv" || !strings.Contains(got.SQL, "target_primary_workers") {
		t.Errorf("got %+v", got)
	}
}

func TestSQLRefusesBadValues(t *testing.T) {
	for _, args := range [][]string{
		{"b99", "--table", logView}, {"b20"}, {"b20", "--table", "a.b`; DROP TABLE c; --"}, {"b20", "--table", "a.b\n"}, {"b20", "--table", "logs"},
		{"b20", "--table", logView, "--from", "02/03/2026"}, {"b20", "--table", logView, "--last", "0h"}, {"b20", "--table", logView, "--last", "9999d"},
		{"b20", "--table", logView, "--from", "2026-03-09", "--to", "2026-03-02"}, {"b20", "--table", logView, "--from", "2026-03-09", "--last", "1h"},
	} {
		if got := command(t, append([]string{"sql"}, args...)...).wantStatus(t, exitBadUsage); got.stdout != "" {
			t.Errorf("%q printed %s", args, got.stdout)
		}
	}
}
