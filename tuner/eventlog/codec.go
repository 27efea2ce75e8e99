package eventlog

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	maxCodecLayers = 3         // such as gzip on top of Spark's own
	maxZstdWindow  = 128 << 20 // what the zstd command accepts by default
	codecBuffer    = 64 << 10
)

// unpacked is a stream with every layer of compression taken off.
// Where the stored stream is cut short, it yields what it can and then io.ErrUnexpectedEOF.
type unpacked struct {
	*bufio.Reader
	packed bool
}

// scratch is the memory for reading one file, which costs more to make than a small log does to read.
// Its zstd decoders start no goroutines, so they need no closing.
type scratch struct {
	layers [maxCodecLayers + 1]*bufio.Reader
	zstd   [maxCodecLayers + 1]*zstd.Decoder
	text   *bufio.Reader
}

func buffer(reused **bufio.Reader, r io.Reader, size int) *bufio.Reader {
	if *reused == nil {
		*reused = bufio.NewReaderSize(nil, size)
	}
	(*reused).Reset(sticky(r))
	return *reused
}

// unpack tells codecs by their first bytes, since people rename files.
func (s *scratch) unpack(stored io.Reader) (*unpacked, error) {
	u := &unpacked{Reader: buffer(&s.layers[0], stored, codecBuffer)}
	for layers := 0; ; layers++ {
		inner, err := u.decoder(&s.zstd[layers])
		if inner == nil || err != nil {
			return u, err
		}
		if layers == maxCodecLayers {
			return u, &limitError{fmt.Sprintf("it is compressed more than %d times over", maxCodecLayers)}
		}
		u.Reader, u.packed = buffer(&s.layers[layers+1], inner, codecBuffer), true
	}
}

// decoder returns nil if the stream is not compressed.
func (u *unpacked) decoder(reused **zstd.Decoder) (io.Reader, error) {
	switch {
	case u.startsWith("\x28\xb5\x2f\xfd"), u.startsWith("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		if *reused != nil {
			return *reused, (*reused).Reset(u.Reader)
		}
		decoder, err := zstd.NewReader(u.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		*reused = decoder
		return decoder, err
	case u.startsWith("\x1f\x8b"):
		return gzip.NewReader(u.Reader)
	case u.startsWith(lz4Magic):
		return &blockReader{source: u.Reader, decode: (*blockReader).lz4Block}, nil
	case u.startsWith(snappyMagic):
		return &blockReader{source: u.Reader, decode: (*blockReader).snappyBlock}, nil
	case u.startsWith(lzfMagic + "\x00"), u.startsWith(lzfMagic + "\x01"):
		return &blockReader{source: u.Reader, decode: (*blockReader).lzfBlock}, nil
	}
	return nil, nil
}

func (u *unpacked) startsWith(magic string) bool {
	head, _ := u.Peek(len(magic)) // the next read gives the error again
	return string(head) == magic
}

// sticky repeats a reader's first error, which a bufio.Reader would hand to one Peek and forget.
func sticky(r io.Reader) io.Reader {
	var failed error
	return readerFunc(func(p []byte) (n int, _ error) {
		if failed == nil {
			n, failed = r.Read(p)
		}
		return n, failed
	})
}

// isCut reports whether err is the end of a stream that was still being written.
func isCut(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }
