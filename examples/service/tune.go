package main

import (
	"cmp"
	"io"
	"net/http"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/tuner"
	"github.com/sparktune/sparktune/tuner/input"
	"github.com/sparktune/sparktune/tuner/output"
)

// logExpansion is how many times the upload limit one event log may unpack to. Logs are streamed, not held.
const logExpansion = 32

// tune plans the uploaded fleet. A cluster that nothing fits is part of the answer, not an error.
func (s *service) tune(w io.Writer, r *http.Request) error {
	ctx, now := r.Context(), s.now()
	query, err := parseQuery(r, "strategy", "date", "region", "currency")
	if err != nil {
		return err
	}
	chosen, err := tuner.Strategies().Lookup(cmp.Or(query.Get("strategy"), "default"))
	if err != nil {
		return err
	}
	date, err := tuner.ParseDate(cmp.Or(query.Get("date"), string(tuner.DateOf(now))))
	if err != nil {
		return err
	}
	if r.ContentLength > s.maxMiB<<20 {
		return &http.MaxBytesError{Limit: s.maxMiB << 20}
	}
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
	case <-ctx.Done():
		return ctx.Err()
	}
	tables, logs, err := readUpload(r)
	if err != nil {
		return err
	}
	// The library's account of each file would drown the service's log, so it gets no logger.
	loading := input.Options{Date: date, ExpectAllRead: true, MaxTableSize: sparktune.MiB(s.maxMiB)}
	if len(logs) > 0 {
		loading.EventLogs = []sparktune.Source{{FS: logs}}
		loading.EventLogOptions.MaxLogSize = sparktune.MiB(s.maxMiB * logExpansion)
	}
	terms := catalog.Options{Region: query.Get("region"), Currency: sparktune.Currency(query.Get("currency"))}
	machines, err := input.Base{FS: tables}.LoadCatalog(ctx, terms, loading)
	if err != nil {
		return err
	}
	snapshot, err := input.Load(ctx, tables, loading)
	if err != nil {
		return err
	}
	result, err := tuner.Tune(ctx, snapshot, tuner.Options{Strategy: chosen, Catalog: machines, Now: now})
	if err != nil {
		return err
	}
	return output.Encode(w, result)
}
