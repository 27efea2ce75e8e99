package csvcodec

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune"
)

// afterStem is what may follow a table's name: a shard's 12 digits, before or after the extension, and .gz.
var afterStem = regexp.MustCompile(`^(?:[-_.]?(\d{12}))?(?:\.csv|\.tsv)?(?:[-_.]?(\d{12}))?(?:\.gz)?$`)

// Find returns the files that hold the table with the given path, such as "inputs/jobs.csv", or none.
// The file's name may be in any case and may end in .tsv or .gz. A sharded export, such as
// jobs-000000000000.csv and jobs-000000000001.csv, is returned in order.
//
// Two files that could each be the table, or a gap among the shards, give a [*sparktune.InputError].
func Find(fsys fs.FS, name string) ([]string, error) {
	dir := path.Dir(name)
	entries, err := fs.ReadDir(fsys, dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, sparktune.Problems{{Severity: sparktune.Error, Code: codeUnreadable, File: dir, Message: cause(err)}}.Err()
	}
	type shard struct {
		path   string
		number int // -1 for a whole table
	}
	var shards []shard
	stem := strings.TrimSuffix(strings.ToLower(path.Base(name)), ".csv")
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(strings.ToLower(entry.Name()), stem)
		if !ok {
			continue
		}
		if parts := afterStem.FindStringSubmatch(rest); parts != nil {
			number, err := strconv.Atoi(parts[1] + parts[2])
			if err != nil {
				number = -1
			}
			shards = append(shards, shard{path.Join(dir, entry.Name()), number})
		}
	}
	slices.SortStableFunc(shards, func(a, b shard) int { return a.number - b.number })
	var paths []string
	for i, s := range shards {
		problem := sparktune.Problem{Severity: sparktune.Error, Code: codeShards, File: s.path}
		switch {
		case i > 0 && (shards[0].number < 0 || shards[i-1].number == s.number):
			problem.Message = fmt.Sprintf("%s holds the same table: remove one of them", shards[i-1].path)
		case s.number > i:
			problem.Message = fmt.Sprintf("shard %012d is missing: copy the whole export", i)
		default:
			paths = append(paths, s.path)
			continue
		}
		return nil, sparktune.Problems{problem}.Err()
	}
	return paths, nil
}
