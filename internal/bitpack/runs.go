package bitpack

import (
	"iter"
	"math/bits"
)

// Run is the positions from Start up to End.
type Run struct{ Start, End uint32 }

// Runs is a set of positions, in rising order. No two of its runs touch.
type Runs []Run

// With appends n positions, none of which is before the end of the set.
func (s Runs) With(start, n uint32) Runs {
	if last := len(s) - 1; last >= 0 && s[last].End == start {
		s[last].End += n
		return s
	}
	return append(s, Run{start, start + n})
}

// WithBits appends the positions from first on whose bits are set.
func (s Runs) WithBits(first uint32, mask uint64) Runs {
	for mask != 0 {
		skip := bits.TrailingZeros64(mask)
		n := bits.TrailingZeros64(^(mask >> skip))
		s = s.With(first+uint32(skip), uint32(n))
		mask &^= 1<<(skip+n) - 1
	}
	return s
}

// Runs writes a set: how many runs it has, and the gap before and the length of each.
func (w *Writer) Runs(s Runs) {
	w.Number(uint64(len(s)), 0)
	if len(s) == 0 {
		return
	}
	var gaps, lengths histogram
	for i, stride := 0, Stride(len(s)); i < len(s); i += stride {
		gaps.add(s.gap(i))
		lengths.add(uint64(s[i].End - s[i].Start - 1))
	}
	gapOrder, _ := gaps.bestOrder()
	lengthOrder, _ := lengths.bestOrder()
	w.Number(uint64(gapOrder), 2)
	w.Number(uint64(lengthOrder), 0)
	for i, run := range s {
		gap, gapBits := codeOf(s.gap(i), gapOrder)
		length, lengthBits := codeOf(uint64(run.End-run.Start-1), lengthOrder)
		if gapBits+lengthBits <= atOnce {
			w.Bits(gap|length<<gapBits, gapBits+lengthBits)
		} else {
			w.Number(s.gap(i), gapOrder)
			w.Number(uint64(run.End-run.Start-1), lengthOrder)
		}
	}
}

// gap returns how much later than it could a run starts.
func (s Runs) gap(i int) uint64 {
	if i == 0 {
		return uint64(s[0].Start)
	}
	return uint64(s[i].Start - s[i-1].End - 1)
}

// Runs reads a set of positions below end, into the memory of s.
func (r *Reader) Runs(s Runs, end uint32) Runs {
	s = s[:0]
	for run := range r.runs(end) {
		s = append(s, run)
	}
	return s
}

// runs reads a set of positions below end, one run at a time.
func (r *Reader) runs(end uint32) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		n := r.Number(0)
		if n == 0 {
			return
		}
		gapOrder, lengthOrder := r.small(2, 32), r.small(0, 32)
		for next := uint64(0); n > 0 && !r.Failed(); n-- {
			start := next + uint64(r.small(gapOrder, uint64(end)))
			stop := start + uint64(r.small(lengthOrder, uint64(end))) + 1
			if stop > uint64(end) {
				r.Fail()
				return
			}
			if !yield(Run{uint32(start), uint32(stop)}) {
				return
			}
			next = stop + 1
		}
	}
}
