// Package patch describes one byte string by the parts of another. It knows
// nothing of what they encode: an element that changed, an append, a queue that
// dropped its oldest and an entry of a sorted map all leave long stretches alike.
//
// A patch is a series of unsigned LEB128 numbers and bytes: the length of a
// literal, its bytes, the length of a copy, and where the copy starts; and so on,
// until a copy's length is 0. docs/delta-format.md has the details.
package patch

import (
	"encoding/binary"
	"fmt"

	"github.com/orrery/orrery/internal/wire"
)

// mostCopies is how many times its base's length a patch may copy in all. It
// keeps a few bytes from making a huge value.
const mostCopies = 2

var errMalformed = fmt.Errorf("%w: a patch does not fit its baseline", wire.ErrMalformed)

// Measure checks the patch at the start of data against the length of its base.
// It returns how many bytes the patch takes, and how many it makes.
func Measure(data []byte, base int) (taken int, made int64, err error) {
	s := scanner{rest: data, base: int64(base)}
	for s.next() {
		made += int64(len(s.literal)) + s.length
	}
	if s.failed {
		return 0, 0, errMalformed
	}
	return len(data) - len(s.rest), made, nil
}

// Apply appends what a patch makes of its base. [Measure] must have accepted it.
func Apply(buf, base, patch []byte) []byte {
	s := scanner{rest: patch, base: int64(len(base))}
	for s.next() {
		buf = append(buf, s.literal...)
		if s.length > 0 {
			buf = append(buf, base[s.start:s.start+s.length]...)
		}
	}
	return buf
}

// scanner reads a patch one literal and one copy at a time.
type scanner struct {
	rest         []byte
	base, copied int64
	done, failed bool

	literal       []byte
	start, length int64
}

func (s *scanner) next() bool {
	if s.done {
		return false
	}
	n := s.number(int64(len(s.rest)))
	if n > int64(len(s.rest)) {
		s.failed = true
		return false
	}
	s.literal, s.rest = s.rest[:n], s.rest[n:]
	expected := s.start + s.length + n
	s.length = s.number(s.base)
	if s.length == 0 {
		s.done = true
		return !s.failed
	}
	offset := s.number(1 << 40)
	s.start = expected + (offset>>1 ^ -(offset & 1))
	s.copied += s.length
	s.failed = s.failed || s.start < 0 || s.start+s.length > s.base || s.copied > mostCopies*s.base
	return !s.failed
}

func (s *scanner) number(limit int64) int64 {
	n, size := binary.Uvarint(s.rest)
	if size <= 0 || n > uint64(limit) {
		s.failed = true
		return 0
	}
	s.rest = s.rest[size:]
	return int64(n)
}
