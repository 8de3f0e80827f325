package delta

import (
	"bytes"
	"encoding/binary"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/grid"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// track is a source's copy of one component or tag, or of who is alive, as of the
// last capture. Values are kept as the wire has them, by entity index. Each page
// of 64 indices gets a block of 64 slots when it is first used, so a rare
// component takes little room.
type track struct {
	deltafile.Type
	component *store.Component // nil for a tag
	tag       *store.Tag       // nil also once the tag has another name

	blockOf  []int32  // by page: the block plus one, or 0
	present  []uint64 // by block
	presence marks
	fields   []field
	encoded  [][]byte // by slot, if the component is not of fixed size
	variable bool     // it is not, and its one field has only marks
	latest   uint64   // the last capture that changed anything

	doubtful handle.Bitmap // indices that may have come or gone since
	touched  handle.Bitmap // pages that may have pending marks
	read     store.Stamp   // writes up to here are captured
}

// field is one leaf of a component.
type field struct {
	codec.Leaf
	marks
	grid   grid.Grid
	values []byte // Size for each slot
}

func newComponentTrack(c *store.Component, exact bool) *track {
	t := &track{Type: describe(c.Definition, exact).Named(c.Name), component: c, variable: !c.Codec.Fixed()}
	if t.variable {
		t.fields = make([]field, 1)
	}
	for i, leaf := range c.Codec.Leaves() {
		t.fields = append(t.fields, field{Leaf: leaf})
		if c.Grids != nil && !exact {
			t.fields[i].grid = c.Grids[i]
		}
	}
	return t
}

// block returns the block of a page, or -1.
func (t *track) block(page uint32) int {
	if int(page) < len(t.blockOf) {
		return int(t.blockOf[page]) - 1
	}
	return -1
}

// touch returns the block of a page that is about to change.
func (t *track) touch(page uint32) int {
	t.touched.Add(page)
	if block := t.block(page); block >= 0 {
		return block
	}
	t.blockOf, t.present = handle.Extend(t.blockOf, int(page)+1), append(t.present, 0)
	t.blockOf[page] = int32(len(t.present))
	t.presence.grow()
	for i := range t.fields {
		f := &t.fields[i]
		f.grow()
		f.values = extended(f.values, 64*int(f.Size))
	}
	if t.variable {
		t.encoded = extended(t.encoded, 64)
	}
	return len(t.present) - 1
}

// members returns the indices of a page that are present.
func (t *track) members(page uint32) uint64 {
	if block := t.block(page); block >= 0 {
		return t.present[block]
	}
	return 0
}

// setPresent records whether an index has the track's component or tag.
func (t *track) setPresent(index uint32, on bool) {
	if on != (t.members(index/64)>>(index%64)&1 != 0) {
		t.flip(t.touch(index/64)*64 + int(index%64))
	}
}

func (t *track) flip(slot int) {
	t.present[slot/64] ^= 1 << (slot % 64)
	if t.presence.note(slot); t.variable {
		t.encoded[slot] = nil
	}
}

// commit ends a capture, and notes the indices that differed in the shadow's summary.
func (t *track) commit(seq uint64, s *shadow) {
	if t.touched.Count == 0 {
		return
	}
	for page := range t.touched.All() {
		block := t.block(page)
		changed := t.presence.commit(block, seq)
		for i := range t.fields {
			changed |= t.fields[i].commit(block, seq)
		}
		if changed != 0 {
			t.latest, s.latest = seq, seq
			s.summary.blocks[page].pending |= changed
			s.touched.Add(page)
		}
	}
	t.touched.Clear()
}

// update stores one value from fresh in each slot, and notes those that differ.
func (f *field) update(slots []int, fresh []byte) {
	values, le := f.values, binary.LittleEndian
	switch size := int(f.Size); size {
	case 4:
		for i, slot := range slots {
			if v, old := le.Uint32(fresh[i*4:i*4+4]), values[slot*4:slot*4+4]; v != le.Uint32(old) {
				le.PutUint32(old, v)
				f.note(slot)
			}
		}
	case 8:
		for i, slot := range slots {
			if v, old := le.Uint64(fresh[i*8:i*8+8]), values[slot*8:slot*8+8]; v != le.Uint64(old) {
				le.PutUint64(old, v)
				f.note(slot)
			}
		}
	default:
		for i, slot := range slots {
			if v, old := fresh[i*size:][:size], values[slot*size:][:size]; !bytes.Equal(v, old) {
				copy(old, v)
				f.note(slot)
			}
		}
	}
}

// changes returns which of a pick's entities lost the track's component or tag,
// and which are to get all of it. Others of held may need some fields.
func (t *track) changes(block int, p *pick, access Access) (removed, full, held uint64) {
	rows := p.visible
	if access == OwnerOnly {
		rows &= p.owned
	}
	held = rows & t.present[block]
	flipped := t.presence.since(block, p.since, rows&^p.whole)
	return flipped &^ held, (flipped | p.whole) & held, held
}
