package savefile

import (
	"bytes"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

var (
	errChecksum = fmt.Errorf("%w: the checksum is wrong, so the file is damaged", ErrCorrupt)

	// ErrTrailing is returned by [ReadOnly] if more follows the snapshot.
	ErrTrailing = fmt.Errorf("%w: more data follows the snapshot", ErrCorrupt)
)

// Read reads one snapshot from the front of r, and not a byte more.
func Read(r io.Reader, limits Limits) (*File, error) { return ReadInto(new([]byte), r, limits) }

// ReadOnly is Read for a stream that must hold nothing else.
func ReadOnly(r io.Reader, limits Limits) (*File, error) {
	f, err := Read(r, limits)
	if err != nil {
		return nil, err
	}
	return f, ExpectEnd(r)
}

// ExpectEnd returns [ErrTrailing] unless r is at its end.
func ExpectEnd(r io.Reader) error {
	switch n, err := io.ReadFull(r, make([]byte, 1)); {
	case n > 0:
		return ErrTrailing
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

// ReadInto is Read with a buffer to reuse, which the file's data then lies in.
func ReadInto(buffer *[]byte, r io.Reader, limits Limits) (*File, error) {
	limits = limits.WithDefaults()
	h, front, err := readHead(r)
	if err != nil {
		return nil, err
	}
	total := max(h.Size, uint64(front)+h.Size+wire.ChecksumSize) // the sum may wrap
	f := &File{Format: h.format, Header: h.Header.value(), Compressed: h.Decompressed > 0}
	memory := limits.MemoryFor(f.Compressed)
	if err := cmp.Or(limits.checkBytes(total), limits.checkDecompressed(h.Decompressed), checkMemory(h.Size+h.Decompressed, memory)); err != nil {
		return nil, err
	}
	f.Room = codec.Allowance(uint64(memory) - h.Size - h.Decompressed)
	in := wire.Stream{In: r, Data: (*buffer)[:0]}
	in.Take(h.Size + wire.ChecksumSize)
	*buffer = in.Data
	if in.Err != nil {
		return nil, in.Err
	}
	body, ok := wire.Unseal(in.Data)
	if !ok {
		return nil, errChecksum
	}
	if f.Compressed {
		if body, err = inflate(body, h.Decompressed); err != nil {
			return nil, err
		}
	}
	if err := f.parseBody(body, limits); err != nil {
		return nil, err
	}
	return f, nil
}

func inflate(item []byte, size uint64) ([]byte, error) {
	r := wire.NewReader(item)
	compressed := bytes.NewReader(r.Bytes())
	in := wire.Stream{In: flate.NewReader(compressed)}
	in.Take(size)
	if err := cmp.Or(r.End(), in.Err, ExpectEnd(in.In), ExpectEnd(compressed)); err != nil {
		return nil, fmt.Errorf("%w: the body does not decompress to its stated size", ErrCorrupt)
	}
	return in.Data, nil
}
