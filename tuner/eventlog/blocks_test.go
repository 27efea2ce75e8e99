package eventlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

func decodeAll(stored []byte) ([]byte, error) {
	content, err := new(scratch).unpack(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(content, 1<<20))
}

func lz4Frame(token byte, stored, size, checksum uint32, data []byte) []byte {
	frame, _ := binary.Append(append([]byte(lz4Magic), token), binary.LittleEndian, []uint32{stored, size, checksum})
	return append(frame, data...)
}

const snappyHeader = snappyMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"

func snappyFrame(block []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte(snappyHeader), uint32(len(block))), block...)
}

func TestDeclaredLengthsAreRefusedBeforeAllocating(t *testing.T) {
	for name, stored := range map[string][]byte{
		"lz4 stored":      lz4Frame(0x25, 1<<31, 10, 1, nil),
		"lz4 unpacked":    lz4Frame(0x25, 10, 32<<10+1, 1, nil),
		"snappy stored":   []byte(snappyHeader + "\x7f\xff\xff\xff"),
		"snappy unpacked": snappyFrame(binary.AppendUvarint(nil, 1<<30)),
	} {
		_, err := decodeAll(stored)
		if _, ok := errors.AsType[*limitError](err); !ok {
			t.Errorf("%s: got %v, want a limit", name, err)
		}
	}
}

func TestLZF(t *testing.T) {
	// Two literals, 5 bytes from 2 back, and 9 + 1 bytes from 1 back; then a raw chunk.
	got, err := decodeAll([]byte("ZV\x01\x00\x08\x00\x11\x01ab\x60\x01\xe0\x01\x00ZV\x00\x00\x01!"))
	if want := "abababaaaaaaaaaaa!"; string(got) != want || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
	for name, src := range map[string]string{"before the start": "\x00a\x20\x05", "too long": "\x00a\xe0\xff\x00", "too short": "\x00a", "cut": "\x00a\xe0"} {
		if lzfDecode(make([]byte, 4), []byte(src)) {
			t.Errorf("a block that is %s was accepted", name)
		}
	}
}

// FuzzBlocks frames its input in each codec and expects it back, and also has it decoded as it is.
func FuzzBlocks(f *testing.F) {
	f.Add(bytes.Repeat([]byte("spark "), 40))
	f.Add([]byte("ZV\x01\x00\x08\x00\x11\x01ab\x60\x01\xe0\x01\x00"))
	f.Add(snappyFrame(snappy.Encode(nil, []byte("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"))))
	f.Add(lz4Frame(0x25, 5, 4, 7, []byte("\x40abcd")))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeAll(data)
		_ = lzfDecode(make([]byte, len(data)*2), data)

		plain := append([]byte("{"), data[:min(len(data), 30_000)]...)
		block := make([]byte, lz4.CompressBlockBound(len(plain)))
		n, err := lz4.CompressBlock(plain, block, nil)
		if err != nil {
			t.Fatal(err)
		}
		for codec, stream := range map[string][]byte{
			"lz4":    append(lz4Frame(0x25, uint32(n), uint32(len(plain)), xxh32(plain, 0x9747B28C)&0x0FFFFFFF, block[:n]), lz4Frame(0x15, 0, 0, 0, nil)...),
			"snappy": snappyFrame(snappy.Encode(nil, plain)),
			"lzf":    append(binary.BigEndian.AppendUint16([]byte("ZV\x00"), uint16(len(plain))), plain...),
		} {
			if got, err := decodeAll(slices.Concat(stream, stream)); err != nil || !bytes.Equal(got, slices.Concat(plain, plain)) {
				t.Errorf("%s: two joined streams give %q, %v", codec, got, err)
			}
		}
	})
}
