package patch

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	shortestCopy = 5    // a shorter one saves nothing
	window       = 16   // the bytes that one entry of the index stands for
	convincing   = 1024 // a copy this long shows that the two strings are in step
	longestStep  = 256  // over what has nothing in common with the base
	patience     = 12   // the bytes of patch after such a copy before the index is asked
)

// match is a stretch that the target has in common with the base.
type match struct{ at, from, length int }

func (m match) end() int { return m.at + m.length }

// Differ makes patches. All its fields are scratch memory.
//
// It compares the two strings in step, which finds changes in place at the speed
// of memory. When they fall out of step, it looks the target up in an index of
// the base. Time is linear in their lengths.
type Differ struct {
	base, target []byte
	matches      []match
	index        []uint32 // by the hash of a window of the base: its number plus one
	backward     int      // how many more bytes it may compare backward
}

// Append appends a patch that makes target of base.
func (d *Differ) Append(buf, base, target []byte) []byte {
	d.base, d.target, d.backward = base, target, 2*len(target)
	d.matches, d.index = d.matches[:0], d.index[:0]
	d.findMatches()
	d.base, d.target = nil, nil
	written, expected, left := 0, 0, mostCopies*int64(len(base))
	for _, m := range d.matches {
		if m.length < shortestCopy || int64(m.length) > left {
			continue
		}
		buf = appendLiteral(buf, target[written:m.at])
		buf = binary.AppendUvarint(buf, uint64(m.length))
		buf = binary.AppendVarint(buf, int64(m.from-expected-(m.at-written)))
		written, expected = m.end(), m.from+m.length
		left -= int64(m.length)
	}
	return append(appendLiteral(buf, target[written:]), 0)
}

func appendLiteral(buf, literal []byte) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(literal))), literal...)
}

func (d *Differ) findMatches() {
	base, target := d.base, d.target
	prefix := commonPrefix(base, target)
	suffix := commonSuffix(base[prefix:], target[prefix:], len(target))
	d.target = target[:len(target)-suffix]
	d.matches = append(d.matches, match{length: prefix})
	shift, spent, unasked := 0, 0, 0
	for at := prefix; at < len(d.target); {
		m := d.matchAt(at, at+shift)
		if m.length < convincing && spent > patience {
			m = d.improve(m, max(unasked, at-window+1))
			unasked = at + 1
		}
		if m.length < shortestCopy {
			step := min(1+spent/32, longestStep)
			at += step
			spent += step
			continue
		}
		m = d.extendBack(m)
		d.add(m)
		at, shift, spent = m.end(), m.from-m.at, min(spent, patience)+3
		if m.length >= convincing {
			spent = 0
		}
	}
	d.target = target
	if suffix > 0 {
		d.add(d.extendBack(match{len(target) - suffix, len(base) - suffix, suffix}))
	}
}

func (d *Differ) matchAt(at, from int) match {
	if from >= len(d.base) {
		return match{at: at}
	}
	return match{at, from, commonPrefix(d.base[from:], d.target[at:])}
}

// improve returns the match that reaches furthest: m, or one that starts from
// first up to m's start. Those windows hold the byte at which the strings fell out
// of step, which tells apart stretches that are otherwise alike.
func (d *Differ) improve(m match, first int) match {
	for at, last := first, m.at; at <= last; at++ {
		if found := d.lookUp(at); found.end() > m.end() {
			m = found
		}
	}
	return m
}

// lookUp returns a match that starts at a place in the target, or an empty one.
func (d *Differ) lookUp(at int) match {
	if len(d.target)-at < window || len(d.base) < window {
		return match{}
	}
	if len(d.index) == 0 {
		size := 2 << bits.Len(uint(len(d.base)/window))
		d.index = slices.Grow(d.index, size)[:size]
		clear(d.index)
		for i := range len(d.base) / window {
			*d.slot(d.base[i*window:]) = uint32(i + 1)
		}
	}
	number := *d.slot(d.target[at:])
	if number == 0 {
		return match{}
	}
	m := d.matchAt(at, int(number-1)*window)
	if m.length < window {
		return match{}
	}
	return m
}

func (d *Differ) slot(data []byte) *uint32 {
	const odd, other = 0x9e3779b97f4a7c15, 0xc2b2ae3d27d4eb4f
	high, low := bits.Mul64(binary.LittleEndian.Uint64(data)^odd, binary.LittleEndian.Uint64(data[8:])^other)
	return &d.index[(high^low)*odd>>32&uint64(len(d.index)-1)]
}

// extendBack may take a match back over earlier ones, which mends a false start.
func (d *Differ) extendBack(m match) match {
	n := commonSuffix(d.base[:m.from], d.target[:m.at], d.backward)
	d.backward -= n
	return match{m.at - n, m.from - n, m.length + n}
}

// add appends a match, and cuts from the others what it covers.
func (d *Differ) add(m match) {
	n := len(d.matches)
	for n > 0 && d.matches[n-1].at >= m.at {
		n--
	}
	if n > 0 {
		last := &d.matches[n-1]
		last.length = min(last.length, m.at-last.at)
	}
	d.matches = append(d.matches[:n], m)
}

// stride is how many bytes are compared at once along a match that has proved long.
const stride = 256

func commonPrefix(a, b []byte) (n int) {
	limit := min(len(a), len(b))
	for n < limit && a[n] == b[n] {
		n++
		for n%window == 0 && n+stride <= limit && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
			n += stride
		}
	}
	return n
}

func commonSuffix(a, b []byte, limit int) (n int) {
	limit = min(len(a), len(b), limit)
	a, b = a[len(a)-limit:], b[len(b)-limit:]
	for n < limit && a[limit-n-1] == b[limit-n-1] {
		n++
		for n%window == 0 && n+stride <= limit && bytes.Equal(a[limit-n-stride:limit-n], b[limit-n-stride:limit-n]) {
			n += stride
		}
	}
	return n
}
