package deltafile

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/bitpack"
)

// batchRows ends a batch, at the next change of page. Each is coded apart, so
// that it fits the processor's cache and its codes suit its numbers.
const batchRows = 1024

// everyRow is the numbers of the rows of the longest batch.
var everyRow = func() (rows [batchRows + 64]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// batch is some rows of a section that are coded together, one field after another.
type batch struct {
	parts    []Part
	rows     int
	related  int    // how many rows have a baseline
	moving   bool   // some have a prior capture too
	earliest uint64 // of their baselines
	subjects []subject
	touched  uint64 // gives the loads of Table.Touch a use

	// The rows that get the field at hand: all, those with a baseline, and the others.
	chosen, relative, fresh []uint16
	lists                   [3][]uint16 // the memory of those

	// The slab that is gathered. Each list has a row for each of the batch.
	slab, stride      int
	now               []uint32
	base, moved, zero []uint32 // what a predictor expects of now
	hasMoved          bool
	earlier           []uint32 // the memory of base, unless that is now
}

// subject is the entity of a row, and the capture that its values are differences from.
type subject struct {
	index uint32
	base  uint64
}

// take makes b the first batch of some parts, none of which is empty, and returns the rest.
func (b *batch) take(parts []Part) []Part {
	b.rows, b.related, b.moving, b.subjects, b.slab = 0, 0, false, b.subjects[:0], -1
	b.earliest = math.MaxUint64
	n := 0
	for ; n < len(parts) && (b.rows < batchRows || parts[n].Page == parts[n-1].Page); n++ {
		p := &parts[n]
		rows := bits.OnesCount64(p.Slots)
		b.rows += rows
		if p.Base != 0 {
			b.related += rows
			b.earliest = min(b.earliest, p.Base)
		}
		b.moving = b.moving || p.Prior != 0
	}
	b.parts = parts[:n]
	return parts[n:]
}

// subjectOf returns that of a row.
func (b *batch) subjectOf(row uint16) subject {
	if len(b.subjects) == 0 {
		b.listSubjects()
	}
	return b.subjects[row]
}

func (b *batch) listSubjects() {
	for _, p := range b.parts {
		for bit := range Bits(p.Slots) {
			b.subjects = append(b.subjects, subject{p.Page*64 + uint32(bit), p.Base})
		}
	}
}

// choose says which rows get the next field.
func (b *batch) choose(runs bitpack.Runs) {
	if len(runs) == 1 {
		b.chosen = everyRow[runs[0].Start:runs[0].End]
	} else {
		b.chosen = b.lists[0][:0]
		for _, run := range runs {
			b.chosen = append(b.chosen, everyRow[run.Start:run.End]...)
		}
		b.lists[0] = b.chosen
	}
	switch b.related {
	case b.rows:
		b.relative, b.fresh = b.chosen, nil
	case 0:
		b.relative, b.fresh = nil, b.chosen
	default:
		b.splitChosen()
	}
}

func (b *batch) splitChosen() {
	relative, fresh, rest, end := b.lists[1][:0], b.lists[2][:0], b.chosen, 0
	for i := range b.parts {
		end += bits.OnesCount64(b.parts[i].Slots)
		n := 0
		for n < len(rest) && int(rest[n]) < end {
			n++
		}
		if b.parts[i].Base == 0 {
			fresh = append(fresh, rest[:n]...)
		} else {
			relative = append(relative, rest[:n]...)
		}
		rest = rest[n:]
	}
	b.relative, b.fresh = relative, fresh
	b.lists[1], b.lists[2] = relative, fresh
}

// gather fills now with the present rows of a slab, and makes it the batch's.
func (b *batch) gather(t *baseline.Table, slab int, now []uint32) {
	b.slab, b.stride, b.now = slab, t.Width(slab), now
	b.base, b.hasMoved = nil, false
	if scattered := 4*len(b.parts) > b.rows; scattered && b.related == b.rows {
		for i := range b.parts {
			b.touched += t.Touch(b.parts[i].Page, slab, b.parts[i].Slots)
		}
	}
	for i := range b.parts {
		p := &b.parts[i]
		n := b.stride * bits.OnesCount64(p.Slots)
		if t.Has(p.Page) {
			t.Read(now, p.Page, slab, p.Slots, baseline.Now)
		} else {
			clear(now[:n])
		}
		now = now[n:]
	}
}

// predictions returns what a predictor expects of the rows of the gathered slab that
// have a baseline. For fromLastRow that is zero, as for fromZero.
func (b *batch) predictions(t *baseline.Table, c *clock, by predictor, wide bool) []uint32 {
	if by < fromBaseline {
		b.zero = resized(b.zero, len(b.now))
		return b.zero
	}
	if b.base == nil {
		b.gatherBase(t, c)
	}
	if by == fromBaseline {
		return b.base
	}
	if !b.hasMoved {
		b.gatherMoved(t, c, wide)
	}
	return b.moved
}

func (b *batch) gatherBase(t *baseline.Table, c *clock) {
	if b.earliest >= c.history.Latest() { // a reader sets each number of now only after it has used it
		b.base = b.now
		return
	}
	b.earlier = resized(b.earlier, len(b.now))
	b.base = b.earlier
	at := 0
	for i := range b.parts {
		p := &b.parts[i]
		if p.Base != 0 {
			c.set(p.Baseline)
			t.Read(b.base[at:], p.Page, b.slab, p.Slots, c.base)
		}
		at += b.stride * bits.OnesCount64(p.Slots)
	}
}

func (b *batch) gatherMoved(t *baseline.Table, c *clock, wide bool) {
	b.moved, b.hasMoved = resized(b.moved, len(b.now)), true
	end := 0
	for parts := b.parts; len(parts) > 0; {
		start, alike := end, parts[0].Baseline
		c.set(alike)
		for ; len(parts) > 0 && parts[0].Baseline == alike; parts = parts[1:] {
			if alike.Prior != 0 {
				t.Read(b.moved[end:], parts[0].Page, b.slab, parts[0].Slots, c.prior)
			}
			end += b.stride * bits.OnesCount64(parts[0].Slots)
		}
		switch moved, base := b.moved[start:end], b.base[start:end]; {
		case alike.Prior == 0:
			copy(moved, base)
		case wide:
			extrapolateWide(moved, base, c.pace)
		default:
			extrapolate(moved, base, c.pace)
		}
	}
}

// column returns number i of a field in the gathered slab.
func (b *batch) column(f *Field, i int) column {
	return column{now: b.now, first: f.Column + i*f.words(), stride: b.stride, wide: f.wide()}
}

// resized returns a list of n items, in the memory of s if that will do.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
