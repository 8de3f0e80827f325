package wire

import (
	"cmp"
	"io"
	"io/fs"
	"slices"
)

// Stream reads exact amounts from In, and not a byte more. Data grows with what
// arrives, never with what is asked for. The first error sticks; it is
// [ErrTruncated] if In ends too soon.
type Stream struct {
	In   io.Reader
	Data []byte // all that has been read
	Err  error
}

// Take adds n bytes to Data.
func (s *Stream) Take(n uint64) {
	const firstStep = 32 << 10
	for n > 0 && s.Err == nil {
		step := n
		if spare := cap(s.Data) - len(s.Data); n > uint64(max(spare, firstStep)) {
			step = min(n, uint64(max(spare, firstStep, 3*len(s.Data), s.available())))
		}
		start := len(s.Data)
		s.Data = slices.Grow(s.Data, int(step))
		got, err := io.ReadFull(s.In, s.Data[start:start+int(step)])
		s.Data, s.Err, n = s.Data[:start+got], err, n-step
	}
	if s.Err == io.EOF || s.Err == io.ErrUnexpectedEOF { //nolint:errorlint // ReadFull returns these bare
		s.Err = ErrTruncated
	}
}

// available returns how much In is known to hold.
func (s *Stream) available() int {
	switch r := s.In.(type) {
	case interface{ Len() int }:
		return r.Len()
	case fs.File:
		if info, err := r.Stat(); err == nil {
			return int(info.Size())
		}
	}
	return 0
}

// Head adds the head of an item to Data, and returns what it says.
func (s *Stream) Head() (Major, uint64) {
	start := len(s.Data)
	s.Take(1)
	if s.Err != nil {
		return 0, 0
	}
	if info := s.Data[start] & 31; info >= 24 && info <= 27 {
		s.Take(1 << (info - 24))
	}
	r := NewReader(s.Data[start:])
	major, n := r.Head()
	s.Err = cmp.Or(s.Err, r.Err())
	return major, n
}
