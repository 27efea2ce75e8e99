package commit

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	deleteOnClose                  = 0x04000000
	writeProtected   syscall.Errno = 19
	sharingViolation syscall.Errno = 32
)

// tryLock opens a file that nobody may share and that goes when it is closed, since Windows cannot lock a
// folder. Readers take turns too. It returns nil if another holds the lock.
func tryLock(dir string, _ lockMode) (io.Closer, error) {
	path := filepath.Join(dir, reserved+"lock")
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	// Access is also denied for the moment in which the last holder's file is being deleted.
	for range 10 {
		handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, syscall.OPEN_ALWAYS, syscall.FILE_ATTRIBUTE_HIDDEN|deleteOnClose, 0)
		switch {
		case err == nil:
			return os.NewFile(uintptr(handle), path), nil
		case errors.Is(err, sharingViolation):
			return nil, nil
		case !errors.Is(err, syscall.ERROR_ACCESS_DENIED) && !errors.Is(err, writeProtected):
			return nil, err
		}
		time.Sleep(10 * time.Millisecond)
	}
	// The folder is read-only: it can be read without the lock, and a writer fails at its first step.
	return io.NopCloser(nil), nil
}
