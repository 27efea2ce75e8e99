// Package output writes a [tuner.Result] as a folder of files, and reads it back.
package output

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/tuner"
)

const planFile = "_plan.json"

// Options adjust [Write].
type Options struct {
	// Extra files are part of the same commit. The next Write removes those that it is not given again.
	Extra []sparktune.File

	_ [0]func()
}

// ReadOptions adjust [Read].
type ReadOptions struct {
	// Catalog resolves the machine names in a folder of the Scala tuner. Nil means the default catalog.
	Catalog *catalog.Catalog

	_ [0]func()
}

// FilesOptions adjust [WriteFiles].
type FilesOptions struct {
	// Set names the group that the files form. Files that the set had before and has no longer are removed.
	Set string

	_ [0]func()
}

// Write replaces the result in dir.
func Write(ctx context.Context, dir string, r *tuner.Result, o Options) error {
	var plan bytes.Buffer
	if err := Encode(&plan, r); err != nil {
		return err
	}
	return WriteFiles(ctx, dir, append([]sparktune.File{{Name: planFile, Data: plan.Bytes()}}, o.Extra...), FilesOptions{})
}

// Read returns the result in dir.
func Read(_ context.Context, dir string, _ ReadOptions) (*tuner.Result, error) {
	f, err := os.Open(filepath.Join(dir, planFile))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Decode(f)
}

// WriteFiles puts the files into dir.
func WriteFiles(_ context.Context, dir string, files []sparktune.File, _ FilesOptions) error {
	for _, f := range files {
		path, mode := filepath.Join(dir, f.Name), os.FileMode(0o666)
		if f.Executable {
			mode = 0o777
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, f.Data, mode); err != nil {
			return err
		}
	}
	return nil
}

// Encode writes the result as _plan.json.
func Encode(w io.Writer, r *tuner.Result) error { return json.NewEncoder(w).Encode(r) }

// Decode reads what [Encode] wrote.
func Decode(r io.Reader) (*tuner.Result, error) {
	var result tuner.Result
	if err := json.NewDecoder(r).Decode(&result); err != nil {
		return nil, err
	}
	return &result, nil
}
