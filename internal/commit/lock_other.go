//go:build !windows

package commit

import (
	"io"
	"os"

	"github.com/gofrs/flock"
)

// tryLock locks the folder itself, which needs no right to write. It returns nil if another holds the lock.
func tryLock(dir string, mode lockMode) (io.Closer, error) {
	folderLock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	try := folderLock.TryRLock
	if mode == exclusive {
		try = folderLock.TryLock
	}
	if held, err := try(); !held {
		return nil, err
	}
	return folderLock, nil
}
