// Package sparktune holds the few words that all of its packages share: [Problem], [MiB], [Millis], [Money],
// a [Source] to read and a [File] to write.
//
// The library reads the telemetry of Spark jobs on Google Dataproc and returns cluster and executor
// settings that fit, cost the least and come with their reasons. Data goes one way:
//
//	files → tuner/input → tuner.Snapshot → tuner.Tune → tuner.Result → autotune → tuner/output, tuner/deploy, autotune/report
//
// Start with package tuner. Package catalog has machines and prices, cost has bills, diagnostics
// turns failures into remedies, and strategy chooses a cluster.
//
// # Conventions
//
// Library code never prints, exits, or reads the clock or the environment, and has no mutable globals.
// Equal input gives equal bytes, in any row order and on any number of cores. Functions neither keep
// nor alter a caller's slices and maps unless they say so, and may be called concurrently.
//
// Structs gain fields over time, and the zero value of a new field keeps the old behaviour, so write
// literals with field names. Those that can be compared with ==, such as a machine, an executor or a
// shape, stay so. Codes and kinds are open sets of strings. Match errors with errors.As: the text of
// a message is for people and may change.
package sparktune
