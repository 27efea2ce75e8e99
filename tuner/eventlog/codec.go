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
	packed   bool
	decoders []*zstd.Decoder
}

// unpack tells codecs by their first bytes, since people rename files. The result must be closed, even with an error.
func unpack(stored io.Reader) (*unpacked, error) {
	u := &unpacked{Reader: bufio.NewReaderSize(sticky(stored), codecBuffer)}
	for layers := 0; ; layers++ {
		inner, err := u.decoder()
		if inner == nil || err != nil {
			return u, err
		}
		if layers == maxCodecLayers {
			return u, &limitError{fmt.Sprintf("it is compressed more than %d times over", maxCodecLayers)}
		}
		u.Reader, u.packed = bufio.NewReaderSize(sticky(inner), codecBuffer), true
	}
}

// decoder returns nil if the stream is not compressed.
func (u *unpacked) decoder() (io.Reader, error) {
	switch {
	case u.startsWith("\x28\xb5\x2f\xfd"), u.startsWith("\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(u.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		u.decoders = append(u.decoders, decoder)
		return decoder, nil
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

func (u *unpacked) close() {
	for _, decoder := range u.decoders {
		decoder.Close()
	}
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
