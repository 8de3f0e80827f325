package deltafile

import (
	"cmp"
	"math/bits"

	"github.com/orrery/orrery/internal/baseline"
)

// Baseline names the captures that the values of some rows are differences from.
type Baseline struct {
	Base  uint64 // 0 if they have none
	Prior uint64 // an earlier one, which shows how they were moving; or 0
}

// Part is some rows of a section that lie in one page and have one baseline.
type Part struct {
	Page  uint32
	Slots uint64
	Baseline
}

// A predictor says what the numbers of a list are differences from.
type predictor uint8

const (
	fromZero     predictor = iota
	fromLastRow            // the number before, in the list
	fromBaseline           // the row's number at Base
	fromMotion             // that, moved on as it moved from Prior to Base
)

// batchRows ends a batch, at the next change of page. Each is coded apart, so
// that it fits the processor's cache and its codes suit its numbers.
const batchRows = 1024

// batch is the rows of one field that are coded together.
type batch struct {
	parts           []Part
	relative, fresh int // how many rows have a baseline, and how many none
	moving          bool

	now, unrelated []uint64 // the numbers of the two kinds of row
	warmer         baseline.Warmer
	base, moved    []uint64 // predictions of now
}

// take makes b the first batch of some parts, none of which is empty, and returns the rest.
func (b *batch) take(parts []Part) []Part {
	b.relative, b.fresh, b.moving = 0, 0, false
	n := 0
	for ; n < len(parts) && (b.relative+b.fresh < batchRows || parts[n].Page == parts[n-1].Page); n++ {
		p := &parts[n]
		if p.Base == 0 {
			b.fresh += bits.OnesCount64(p.Slots)
		} else {
			b.relative += bits.OnesCount64(p.Slots)
		}
		b.moving = b.moving || p.Prior != 0
	}
	b.parts = parts[:n]
	return parts[n:]
}

// clock turns baselines into points of a history, for a delta that ends at a capture.
type clock struct {
	history *baseline.History
	to      uint64

	last        Baseline
	base, prior baseline.Point
	pace        uint64 // the time since Base over that from Prior to Base, times 65,536
}

func (c *clock) set(b Baseline) {
	if b == c.last {
		return
	}
	c.last, c.base = b, c.history.At(b.Base)
	if b.Prior != 0 {
		c.prior = c.history.At(b.Prior)
		c.pace = (c.to - b.Base) << 16 / (b.Base - b.Prior)
	}
}

// gather reads a column's predictions for the relative rows, and for a writer its numbers.
func (b *batch) gather(t *baseline.Table, column int, c *clock, writing, motion bool) {
	b.now, b.unrelated, b.base, b.moved = b.now[:0], b.unrelated[:0], b.base[:0], b.moved[:0]
	if scattered := 8*len(b.parts) > b.relative; scattered && b.relative > 0 {
		b.warm(t, column, c.history)
	}
	for i := range b.parts {
		p := &b.parts[i]
		if p.Base == 0 {
			if writing {
				b.unrelated = t.AppendNow(b.unrelated, p.Page, column, p.Slots)
			}
			continue
		}
		if writing {
			b.now = t.AppendNow(b.now, p.Page, column, p.Slots)
		}
		c.set(p.Baseline)
		past, start := t.Rewind(p.Page, column, p.Slots), len(b.base)
		b.base = past.Append(b.base, c.base)
		switch {
		case !motion:
		case p.Prior == 0:
			b.moved = append(b.moved, b.base[start:]...)
		default:
			b.moved = past.Append(b.moved, c.prior)
			extrapolate(b.moved[start:], b.base[start:], c.pace)
		}
	}
}

func (b *batch) warm(t *baseline.Table, column int, h *baseline.History) {
	earliest := ^uint64(0)
	for i := range b.parts {
		if p := &b.parts[i]; p.Base != 0 {
			b.warmer.Add(t, p.Page, column, p.Slots)
			earliest = min(earliest, cmp.Or(p.Prior, p.Base))
		}
	}
	b.warmer.Warm(h, h.At(earliest))
}

// extrapolate replaces each prior number with base + (base-prior)*pace/65,536,
// rounded half up, modulo 2^64.
func extrapolate(prior, base []uint64, pace uint64) {
	base = base[:len(prior)]
	if pace == 1<<16 {
		for i, p := range prior {
			prior[i] = 2*base[i] - p
		}
		return
	}
	for i, p := range prior {
		moved := base[i] - p
		prior[i] = base[i] + uint64(int64(moved)>>16)*pace + (moved&0xffff*pace+0x8000)>>16
	}
}

// check sums up what a delta gives as differences, so that a reader notices a wrong baseline.
type check struct{ sum, sums uint64 }

func (c *check) add(list ...uint64) {
	sum, sums := c.sum, c.sums
	for _, v := range list {
		sum += v
		sums += sum
	}
	c.sum, c.sums = sum, sums
}

func (c *check) value() uint32 { return uint32(c.sums) + uint32(c.sums>>32) }

// resized returns a list of n numbers, in the memory of s if that will do.
func resized(s []uint64, n int) []uint64 {
	if n > cap(s) {
		return make([]uint64, n, n+n/4)
	}
	return s[:n]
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
