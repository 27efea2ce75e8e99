package eventlog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

// The framings of lz4-java, snappy-java and compress-lzf, which Go's stream readers do not know.
const (
	lz4Magic    = "LZ4Block"
	snappyMagic = "\x82SNAPPY\x00"
	lzfMagic    = "ZV"
)

// maxBlock is the largest block that lz4-java can write. Spark's default is 32 KiB.
const maxBlock = 32 << 20

// A blockReader decodes a stream of independent blocks.
type blockReader struct {
	source io.Reader
	decode func(*blockReader) ([]byte, error) // io.EOF only between blocks

	stored, plain, unread []byte
}

func (r *blockReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		block, err := r.decode(r)
		if err != nil {
			return 0, err
		}
		r.unread = block
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// header reads the first n bytes of a block. The result lasts until the next read.
func (r *blockReader) header(n int) ([]byte, error) {
	r.stored = slices.Grow(r.stored[:0], n)[:n]
	_, err := io.ReadFull(r.source, r.stored)
	return r.stored, err
}

// body reads n more bytes of a block.
func (r *blockReader) body(n int) ([]byte, error) {
	data, err := r.header(n)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return data, err
}

func (r *blockReader) output(n int) []byte {
	r.plain = slices.Grow(r.plain[:0], n)[:n]
	return r.plain
}

func blockTooLarge(codec string, declared, limit uint32) error {
	return &limitError{fmt.Sprintf("its %s block declares %d bytes, over the limit of %d", codec, declared, limit)}
}

func (r *blockReader) lz4Block() ([]byte, error) {
	const raw, compressed, seed = 0x10, 0x20, 0x9747B28C
	header, err := r.header(len(lz4Magic) + 13)
	if err != nil {
		return nil, err
	}
	method, limit := header[8]&0xF0, uint32(1)<<(10+header[8]&0x0F)
	stored, size, checksum := binary.LittleEndian.Uint32(header[9:]), binary.LittleEndian.Uint32(header[13:]), binary.LittleEndian.Uint32(header[17:])
	switch {
	case string(header[:8]) != lz4Magic, method != raw && method != compressed:
		return nil, errors.New("an lz4 block has a damaged header")
	case stored == 0 && size == 0 && checksum == 0: // the end mark; another stream may follow
		return nil, nil
	case size > limit || stored > uint32(lz4.CompressBlockBound(int(limit))):
		return nil, blockTooLarge("lz4", max(size, stored), limit)
	}
	block, err := r.body(int(stored))
	if err != nil {
		return nil, err
	}
	if method == compressed {
		n, err := lz4.UncompressBlock(block, r.output(int(size)))
		if err != nil {
			return nil, errors.New("an lz4 block is damaged")
		}
		block = r.plain[:n]
	}
	if len(block) != int(size) || xxh32(block, seed)&0x0FFFFFFF != checksum {
		return nil, errors.New("an lz4 block fails its checksum")
	}
	return block, nil
}

func (r *blockReader) snappyBlock() ([]byte, error) {
	header, err := r.header(4)
	if err != nil {
		return nil, err
	}
	if string(header) == snappyMagic[:4] { // joined files repeat the header
		rest, err := r.body(12)
		if err == nil && string(rest[:4]) != snappyMagic[4:] {
			err = errors.New("a snappy stream has a damaged header")
		}
		return nil, err
	}
	stored := binary.BigEndian.Uint32(header)
	if stored > maxBlock {
		return nil, blockTooLarge("snappy", stored, maxBlock)
	}
	block, err := r.body(int(stored))
	if err != nil {
		return nil, err
	}
	size, err := snappy.DecodedLen(block)
	if err == nil && size > maxBlock {
		return nil, blockTooLarge("snappy", uint32(size), maxBlock)
	}
	if err == nil {
		block, err = snappy.Decode(r.output(size), block)
	}
	if err != nil {
		return nil, errors.New("a snappy block is damaged")
	}
	return block, nil
}

func (r *blockReader) lzfBlock() ([]byte, error) {
	header, err := r.header(5)
	if err != nil {
		return nil, err
	}
	kind, stored := header[2], int(binary.BigEndian.Uint16(header[3:]))
	if string(header[:2]) != lzfMagic || kind > 1 {
		return nil, errors.New("an lzf block has a damaged header")
	}
	if kind == 0 {
		return r.body(stored)
	}
	data, err := r.body(2 + stored)
	if err != nil {
		return nil, err
	}
	if !lzfDecode(r.output(int(binary.BigEndian.Uint16(data))), data[2:]) {
		return nil, errors.New("an lzf block is damaged")
	}
	return r.plain, nil
}

// lzfDecode reports whether src decodes to exactly the length of dst.
func lzfDecode(dst, src []byte) bool {
	n := 0
	for len(src) > 0 {
		control := int(src[0])
		src = src[1:]
		if literals := control + 1; control < 32 {
			if literals > len(src) || literals > len(dst)-n {
				return false
			}
			n += copy(dst[n:], src[:literals])
			src = src[literals:]
			continue
		}
		length := control>>5 + 2
		if length == 9 && len(src) > 0 {
			length, src = length+int(src[0]), src[1:]
		}
		if len(src) == 0 {
			return false
		}
		from, end := n-(control&31)<<8-int(src[0])-1, n+length
		src = src[1:]
		if from < 0 || end > len(dst) {
			return false
		}
		for n < end { // a match may overlap what it writes
			n += copy(dst[n:end], dst[from:n])
		}
	}
	return n == len(dst)
}

// xxh32 is the XXH32 hash. The lz4 module keeps its own internal, and takes no seed.
func xxh32(data []byte, seed uint32) uint32 {
	const p1, p2, p3, p4, p5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	round := func(lane uint32, word []byte) uint32 {
		return bits.RotateLeft32(lane+binary.LittleEndian.Uint32(word)*p2, 13) * p1
	}
	h, size := seed+p5, uint32(len(data))
	if len(data) >= 16 {
		a, b, c, d := seed+p1+p2, seed+p2, seed, seed-p1
		for ; len(data) >= 16; data = data[16:] {
			a, b, c, d = round(a, data[:4]), round(b, data[4:8]), round(c, data[8:12]), round(d, data[12:16])
		}
		h = bits.RotateLeft32(a, 1) + bits.RotateLeft32(b, 7) + bits.RotateLeft32(c, 12) + bits.RotateLeft32(d, 18)
	}
	for h += size; len(data) >= 4; data = data[4:] {
		h = bits.RotateLeft32(h+binary.LittleEndian.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		h = bits.RotateLeft32(h+uint32(b)*p5, 11) * p1
	}
	h = (h ^ h>>15) * p2
	h = (h ^ h>>13) * p3
	return h ^ h>>16
}
