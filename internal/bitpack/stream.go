// Package bitpack writes numbers and sets in few bits. docs/delta-format.md
// specifies its codes.
//
//	bits and single numbers    Writer, Reader
//	a list of numbers          Writer.List, Reader.List
//	a set, as runs             Runs, Writer.Runs, Reader.Runs
package bitpack

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// atOnce is the most bits that one store or load of 8 bytes is sure to hold.
const atOnce = 56

// Writer appends bits, the lowest of each byte first. The zero value is empty.
type Writer struct {
	buf  []byte // its length is its room
	size int    // of the bytes that are full
	last uint64 // the bits of the byte after those
	used uint   // how many they are

	runs   Runs // scratch memory for a sparse list
	others []uint64
}

// Position is a place in a [Writer] to go back to.
type Position struct {
	size int
	last uint64
	used uint
}

// Reset empties w and keeps its memory.
func (w *Writer) Reset() { w.Rewind(Position{}) }

// Position returns the end of what is written.
func (w *Writer) Position() Position { return Position{w.size, w.last, w.used} }

// Rewind drops what was written after p.
func (w *Writer) Rewind(p Position) { w.size, w.last, w.used = p.size, p.last, p.used }

// Len returns the number of bits written.
func (w *Writer) Len() int64 { return int64(w.size)*8 + int64(w.used) }

// Bytes fills the last byte with zeros and returns all of them, until the next write.
func (w *Writer) Bytes() []byte {
	w.Align()
	return w.buf[:w.size]
}

// reserve makes room for n more bytes, and for a store that overshoots them.
func (w *Writer) reserve(n int) {
	if w.size+n+16 > len(w.buf) {
		w.buf = slices.Grow(w.buf[:w.size], n+16)
		w.buf = w.buf[:cap(w.buf)]
	}
}

// Bits writes the n low bits of v, whose other bits must be zero.
func (w *Writer) Bits(v uint64, n uint) {
	if n > atOnce {
		w.Bits(v&(1<<32-1), 32)
		v, n = v>>32, n-32
	}
	w.reserve(8)
	w.last |= v << w.used
	binary.LittleEndian.PutUint64(w.buf[w.size:], w.last)
	w.used += n
	w.size += int(w.used / 8)
	w.last >>= w.used &^ 7
	w.used %= 8
}

// Flag writes one bit.
func (w *Writer) Flag(on bool) {
	if on {
		w.Bits(1, 1)
	} else {
		w.Bits(0, 1)
	}
}

// Number writes v in the code of order k: a zero for each bit that v has above
// its low k, a one, and the bits of v without the highest of those.
func (w *Writer) Number(v uint64, k uint) {
	if code, length := codeOf(v, k); length <= atOnce {
		w.Bits(code, length)
		return
	}
	zeros := uint(bits.Len64(v >> k))
	width := k + max(zeros, 1) - 1
	v &= 1<<width - 1
	w.Bits(0, zeros)
	w.Bits(1, 1)
	w.Bits(v, width)
}

// Align fills the last byte with zeros.
func (w *Writer) Align() { w.Bits(0, -w.used%8) }

// Append writes whole bytes to an aligned writer.
func (w *Writer) Append(data []byte) {
	w.reserve(len(data))
	w.size += copy(w.buf[w.size:], data)
}

// Reader reads what a [Writer] wrote. Past the end it reads zeros and has failed.
type Reader struct {
	data   []byte
	at     uint64 // in bits
	failed bool
}

// NewReader returns a reader at the start of data.
func NewReader(data []byte) Reader { return Reader{data: data} }

// Fail records that the data is wrong.
func (r *Reader) Fail() { r.failed = true }

// Failed reports whether the data was wrong or ended too soon.
func (r *Reader) Failed() bool { return r.failed || r.at > uint64(len(r.data))*8 }

// Offset returns the number of bits read.
func (r *Reader) Offset() int64 { return int64(r.at) }

// peek returns at least the next atOnce bits.
func (r *Reader) peek() uint64 {
	if first := r.at / 8; first+8 <= uint64(len(r.data)) {
		return binary.LittleEndian.Uint64(r.data[first:]) >> (r.at % 8)
	}
	var tail [8]byte
	copy(tail[:], r.data[min(r.at/8, uint64(len(r.data))):])
	return binary.LittleEndian.Uint64(tail[:]) >> (r.at % 8)
}

// Bits reads n bits, at most 64.
func (r *Reader) Bits(n uint) uint64 {
	if n > atOnce {
		low := r.Bits(32)
		return low | r.Bits(n-32)<<32
	}
	v := r.peek() & (1<<n - 1)
	r.at += uint64(n)
	return v
}

// Flag reads one bit.
func (r *Reader) Flag() bool { return r.Bits(1) != 0 }

// Number reads a number in the code of order k, which is below 64.
func (r *Reader) Number(k uint) uint64 {
	window := r.peek()
	zeros := uint(bits.TrailingZeros64(window))
	length := max(2*zeros, 1) + k
	if length > atOnce {
		return r.longNumber(k)
	}
	r.at += uint64(length)
	return valueOf(window, zeros, length)
}

// valueOf returns the number whose code starts a window.
func valueOf(window uint64, zeros, length uint) uint64 {
	top := uint64(1) << ((length - zeros - 1) & 63)
	leftOut := top &^ -(window & 1) // a code that starts with a one has all its bits
	return window>>((zeros+1)&63)&(top-1) | leftOut
}

func (r *Reader) longNumber(k uint) uint64 {
	zeros := uint(0)
	for r.peek()&(1<<atOnce-1) == 0 && zeros <= 64 {
		zeros += atOnce
		r.at += atOnce
	}
	more := uint(bits.TrailingZeros64(r.peek()))
	zeros += more
	r.at += uint64(more) + 1
	switch {
	case zeros+k > 64:
		r.Fail()
		return 0
	case zeros == 0:
		return r.Bits(k)
	}
	width := k + zeros - 1
	return 1<<width | r.Bits(width)
}

// Rest skips to the next whole byte, and returns the bytes from there on without reading them.
func (r *Reader) Rest() []byte {
	r.at = (r.at + 7) &^ 7
	return r.data[min(r.at/8, uint64(len(r.data))):]
}

// Skip reads n of the bytes that [Reader.Rest] returned.
func (r *Reader) Skip(n int) { r.at += uint64(n) * 8 }
