package commit

import (
	"context"
	"io"
	"time"
)

type lockMode bool

const (
	shared    lockMode = false
	exclusive lockMode = true
)

// lock waits for the folder's lock. The system lets go of it when the process dies, and it leaves no file.
func lock(ctx context.Context, dir string, mode lockMode) (io.Closer, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if held, err := tryLock(dir, mode); held != nil || err != nil {
			return held, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}
