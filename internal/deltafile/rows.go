package deltafile

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

// Word is some of the 64 entity indices from Page*64 on.
type Word struct {
	Page uint32
	Bits uint64
}

// Rows is a set of entity indices, in rising order. No word is empty, and parsed
// rows have one word to a page.
type Rows []Word

// With appends a word unless it is empty.
func (r Rows) With(page uint32, bits uint64) Rows {
	if bits == 0 {
		return r
	}
	if last := len(r) - 1; last >= 0 && r[last].Page == page {
		r[last].Bits |= bits
		return r
	}
	return append(r, Word{page, bits})
}

// Len returns the number of indices.
func (r Rows) Len() (n int) {
	for _, w := range r {
		n += bits.OnesCount64(w.Bits)
	}
	return n
}

// End returns one more than the highest index.
func (r Rows) End() int {
	if len(r) == 0 {
		return 0
	}
	return int(r[len(r)-1].Page)*64 + bits.Len64(r[len(r)-1].Bits)
}

// At returns the bits of a page.
func (r Rows) At(page uint32) uint64 {
	for len(r) > 0 {
		switch middle := len(r) / 2; {
		case r[middle].Page == page:
			return r[middle].Bits
		case r[middle].Page < page:
			r = r[middle+1:]
		default:
			r = r[:middle]
		}
	}
	return 0
}

// Has reports whether index is in the set.
func (r Rows) Has(index uint32) bool { return r.At(index/64)>>(index%64)&1 != 0 }

// All yields each index with its position in the set.
func (r Rows) All() iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		i := 0
		for _, w := range r {
			for rest := w.Bits; rest != 0; rest &= rest - 1 {
				if !yield(i, w.Page*64+uint32(bits.TrailingZeros64(rest))) {
					return
				}
				i++
			}
		}
	}
}

// Bits yields the positions of the bits that are set, in rising order.
func Bits(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0; mask &= mask - 1 {
			if !yield(bits.TrailingZeros64(mask) & 63) {
				return
			}
		}
	}
}

// Lowest returns the n lowest bits that are set, or all if there are no more.
func Lowest(mask uint64, n int) uint64 {
	if n >= bits.OnesCount64(mask) {
		return mask
	}
	rest := mask
	for range n {
		rest &= rest - 1
	}
	return mask &^ rest
}

// Append appends r as a byte string of varints: the step up to each index, or 0
// and then how many indices follow without a gap. No such run leaves its page, so
// that a few bytes cannot name millions of entities.
func (r Rows) Append(buf []byte) []byte {
	start, next := len(buf), uint32(0)
	for _, w := range r {
		for rest := w.Bits; rest != 0; rest &= rest + rest&-rest {
			skip := bits.TrailingZeros64(rest)
			first, run := w.Page*64+uint32(skip), bits.TrailingZeros64(^(rest >> skip))
			buf = binary.AppendUvarint(buf, uint64(first+1-next))
			if run == 2 {
				buf = append(buf, 1)
			} else if run > 2 {
				buf = append(buf, 0, byte(run-1))
			}
			next = first + uint32(run)
		}
	}
	var room [9]byte
	return slices.Insert(buf, start, wire.AppendHead(room[:0], wire.Bytes, uint64(len(buf)-start))...)
}

// readRows reuses the memory of rows.
func readRows(r *wire.Reader, rows Rows) Rows {
	rows = rows[:0]
	next := uint64(0)
	for data := r.Bytes(); len(data) > 0; {
		step, size := uint64(data[0]), 1
		if step >= 0x80 {
			step, size = binary.Uvarint(data)
		}
		switch {
		case size > 0 && step > 0 && step <= handle.FirstLocal-1-next:
			next += step
			rows, data = rows.With(uint32((next-1)/64), 1<<((next-1)%64)), data[size:]
		case size == 1 && step == 0 && len(data) > 1 && next%64 != 0 && data[1] > 0 &&
			next%64+uint64(data[1]) <= 64 && next+uint64(data[1]) < handle.FirstLocal:
			rows[len(rows)-1].Bits |= (1<<data[1] - 1) << (next % 64)
			next, data = next+uint64(data[1]), data[2:]
		default:
			r.Failf("a set of entities is not well formed")
			return rows[:0]
		}
	}
	return rows
}

// appendToggled appends the indices that are in just one of two sets.
func appendToggled(rows, a, b Rows) Rows {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].Page < b[0].Page:
			rows, a = append(rows, a[0]), a[1:]
		case a[0].Page > b[0].Page:
			rows, b = append(rows, b[0]), b[1:]
		default:
			rows = rows.With(a[0].Page, a[0].Bits^b[0].Bits)
			a, b = a[1:], b[1:]
		}
	}
	return append(append(rows, a...), b...)
}
