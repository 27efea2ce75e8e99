// Package tuner plans a fleet for one date: a [Snapshot] goes in and a [Result] comes out. It does no I/O.
//
// [Tune] turns the evidence into signals, asks a strategy for each cluster's plan, checks that the plan
// fits, and prices it. Package input fills a snapshot from files, and package output stores a result.
package tuner
