// Package report renders what package autotune finds.
//
// [Files] returns the files that describe one [autotune.Evolution], for package output to write beside its
// result, and [Index] the list of all such dates. [WriteText] and [WriteMarkdown] show an [autotune.Diff], and
// [DiffFiles] adds the Scala tuner's comparison of two folders. [HTML] makes one page of a result and its history.
//
// Names from the input stay text in every format. The package writes no folder itself.
package report
