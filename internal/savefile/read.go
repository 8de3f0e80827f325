package savefile

import (
	"bytes"
	"cmp"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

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
	total := max(h.size, uint64(front)+h.size+wire.ChecksumSize) // the sum may wrap
	if err := cmp.Or(limits.checkBytes(total), limits.checkDecompressed(h.decompressed)); err != nil {
		return nil, err
	}
	in := source{r: r, data: (*buffer)[:0]}
	in.read(h.size + wire.ChecksumSize)
	if *buffer = in.data; in.err != nil {
		return nil, in.err
	}
	body, ok := wire.Unseal(in.data)
	if !ok {
		return nil, errChecksum
	}
	f := &File{Header: h.header, Compressed: h.decompressed > 0}
	if f.Compressed {
		if body, err = inflate(body, h.decompressed); err != nil {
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
	in := source{r: flate.NewReader(compressed)}
	in.read(size)
	if err := cmp.Or(r.End(), in.err, ExpectEnd(in.r), ExpectEnd(compressed)); err != nil {
		return nil, fmt.Errorf("%w: the body does not decompress to its stated size", ErrCorrupt)
	}
	return in.data, nil
}

// source reads exact amounts into a buffer that grows with what arrives, never
// with what is asked for. Its first error sticks.
type source struct {
	r    io.Reader
	data []byte
	err  error
}

func (s *source) read(n uint64) {
	const firstStep = 32 << 10
	for n > 0 && s.err == nil {
		step := n
		if spare := cap(s.data) - len(s.data); n > uint64(max(spare, firstStep)) {
			step = min(n, uint64(max(spare, firstStep, 3*len(s.data), s.available())))
		}
		start := len(s.data)
		s.data = slices.Grow(s.data, int(step))
		got, err := io.ReadFull(s.r, s.data[start:start+int(step)])
		s.data, s.err, n = s.data[:start+got], err, n-step
	}
	if s.err == io.EOF || s.err == io.ErrUnexpectedEOF { //nolint:errorlint // ReadFull returns these bare
		s.err = wire.ErrTruncated
	}
}

// available returns how much the reader is known to hold.
func (s *source) available() int {
	switch r := s.r.(type) {
	case interface{ Len() int }:
		return r.Len()
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return int(info.Size())
		}
	}
	return 0
}

// head reads the head of an item.
func (s *source) head(want wire.Major) uint64 {
	start := len(s.data)
	if s.read(1); s.err != nil {
		return 0
	}
	if info := s.data[start] & 31; info >= 24 && info <= 27 {
		s.read(1 << (info - 24))
	}
	r := wire.NewReader(s.data[start:])
	n := r.Expect(want)
	s.err = cmp.Or(s.err, r.Err())
	return n
}
