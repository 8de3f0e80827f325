package delta

import (
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// batchRows is the room in a batch, which is flushed when a block might not fit.
const batchRows = 2 * store.BlockRows

// batch collects written rows of one component, so that each field is compared
// with its copy in a loop of its own. Stamps over-report, hence the comparing.
type batch struct {
	n        int
	entities [batchRows]entity.ID
	slots    [batchRows]int
	buf      []byte // a field's values begin at batchRows times its start
	value    []byte // one value of a field that is apart
	memo     codec.Memo
}

// scan brings a component's track up to a position of the clock.
func (b *batch) scan(g *store.Group, t *track, position store.Stamp) error {
	c := t.component
	c.MarkRead(position)
	for index := range t.suspects.All() {
		if e := g.Entities.Occupant(index); e.IsZero() || c.Pointer(e) == nil {
			t.setPresent(index, false)
		}
	}
	b.n = 0
	for column := range c.WrittenSince(t.read) {
		if column.Table.Local {
			continue
		}
		for lo, hi := range column.Written.Since(t.read, column.Table.Len()) {
			if err := b.add(t, column, lo, hi); err != nil {
				return err
			}
		}
	}
	if err := b.flush(t); err != nil {
		return err
	}
	t.read = position
	return nil
}

func (b *batch) add(t *track, column *store.Column, lo, hi int) error {
	entities := column.Table.Entities[lo:hi]
	slots := b.slots[b.n:][:len(entities)]
	t.locate(slots, entities)
	if t.variable {
		return b.encode(t, column, lo, slots)
	}
	b.buf = slices.Grow(b.buf[:0], batchRows*t.stride)
	copy(b.entities[b.n:], entities)
	for i := range t.fields {
		f := &t.fields[i]
		if !f.apart {
			f.Gather(b.values(f, b.n, b.n+len(slots)), column.At(lo), column.Size)
		} else if err := b.gatherApart(f, column, lo, slots); err != nil {
			return err
		}
	}
	b.n += len(slots)
	if b.n > batchRows-store.BlockRows {
		return b.flush(t)
	}
	return nil
}

// locate finds the slots of entities that have the component.
func (t *track) locate(slots []int, entities []entity.ID) {
	page, first, present := uint32(math.MaxUint32), 0, uint64(0)
	for i, e := range entities {
		index := e.Index()
		if index/64 != page {
			page = index / 64
			block := t.touch(page)
			first, present = block*64, t.present[block]
		}
		slots[i] = first + int(index%64)
		if present>>(index%64)&1 == 0 {
			t.flip(slots[i])
		}
	}
}

func (b *batch) values(f *field, lo, hi int) []byte {
	start := batchRows * f.start
	return b.buf[start+lo*int(f.Size) : start+hi*int(f.Size)]
}

func (b *batch) flush(t *track) error {
	for i := 0; i < len(t.fields) && b.n > 0; i++ {
		f := &t.fields[i]
		if f.apart {
			continue
		}
		values := b.values(f, 0, b.n)
		if err := f.prepare(values); err != nil {
			return savefile.Locate("component", t.component.Name, b.entities[:b.n], err)
		}
		f.update(b.slots[:b.n], values)
	}
	b.n = 0
	return nil
}

// prepare checks gathered values, and rounds them as the wire has them.
func (f *field) prepare(values []byte) error {
	if f.Kind == codec.Handle {
		return f.Check(values)
	}
	if !f.grid.Exact() {
		f.grid.Round(values, f.Kind.Size())
	}
	return nil
}

// gatherApart captures a large field one value at a time, from the row lo on.
func (b *batch) gatherApart(f *field, column *store.Column, lo int, slots []int) error {
	b.value = slices.Grow(b.value[:0], int(f.Size))[:f.Size]
	for i, slot := range slots {
		f.Gather(b.value, column.At(lo+i), column.Size)
		if err := f.prepare(b.value); err != nil {
			return savefile.Locate("component", column.Component.Name, column.Table.Entities[lo+i:], err)
		}
		f.replace(slot, b.value)
	}
	return nil
}

// encode captures values that are not of fixed size, from the row lo on.
func (b *batch) encode(t *track, column *store.Column, lo int, slots []int) (err error) {
	for i, slot := range slots {
		b.value, err = t.component.Codec.AppendRemembering(b.value[:0], column.At(lo+i), &b.memo)
		if err != nil {
			return savefile.Locate("component", t.component.Name, column.Table.Entities, &codec.RowError{Row: lo + i, Err: err})
		}
		t.fields[0].replace(slot, b.value)
	}
	return nil
}
