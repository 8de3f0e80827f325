package delta

import (
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// track is a source's copy of one component or tag, or of who is alive, as of the
// last capture. Values are kept as the wire has them, by entity index. Each page
// of 64 indices gets a block of 64 slots when it is first used, so a rare
// component takes little room.
type track struct {
	deltafile.Type
	number    int              // counts the tracks of a shadow
	component *store.Component // nil for a tag
	tag       *store.Tag       // nil also once the tag has another name

	packed *deltafile.Component // once the source keeps baselines
	unsent unsent

	blockOf  []int32  // by page: the block plus one, or 0
	present  []uint64 // by block
	entries  []*entry // by block
	presence marks
	fields   []field
	variable bool   // values vary in size, and the one field keeps them encoded
	stride   int    // the bytes of one value in the fields that are not apart
	latest   uint64 // the last capture that changed anything

	suspects handle.Bitmap // indices that may have come or gone since that capture
	touched  handle.Bitmap // pages that may have pending marks
	read     store.Stamp   // writes up to here are captured
	queued   bool          // the track is in shadow.suspectTags
}

func newComponentTrack(c *store.Component, exact bool) *track {
	t := &track{Type: describe(c.Definition, exact).Named(c.Name), component: c, variable: !c.Codec.Fixed()}
	if t.variable {
		t.fields = []field{{apart: true}}
	}
	for i, leaf := range c.Codec.Leaves() {
		f := field{Leaf: leaf, apart: leaf.Size > largestPacked, start: t.stride}
		if c.Grids != nil && !exact {
			f.grid = c.Grids[i]
		}
		if !f.apart {
			t.stride += int(leaf.Size)
		}
		t.fields = append(t.fields, f)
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
	block := len(t.present)
	t.blockOf = handle.Extend(t.blockOf, int(page)+1)
	t.blockOf[page] = int32(block + 1)
	t.present = append(t.present, 0)
	t.entries = append(t.entries, &entry{track: t, block: block})
	t.presence.grow()
	for i := range t.fields {
		t.fields[i].grow()
	}
	return block
}

// members returns the indices of a page that are present.
func (t *track) members(page uint32) uint64 {
	if block := t.block(page); block >= 0 {
		return t.present[block]
	}
	return 0
}

// suspectMembers has the next scan check every index that is present.
func (t *track) suspectMembers() {
	for page := range uint32(len(t.blockOf)) {
		for bit := range deltafile.Bits(t.members(page)) {
			t.suspects.Add(page*64 + uint32(bit))
		}
	}
}

// setPresent records whether an index has the track's component or tag.
func (t *track) setPresent(index uint32, on bool) {
	if on != (t.members(index/64)>>(index%64)&1 != 0) {
		t.flip(t.touch(index/64)*64 + int(index%64))
	}
}

func (t *track) flip(slot int) {
	t.present[slot/64] ^= 1 << (slot % 64)
	t.presence.note(slot)
	for i := range t.fields {
		if f := &t.fields[i]; f.apart {
			f.slices[slot] = nil
		}
	}
}

// commit ends a capture, and notes the indices that differed in the shadow's pages.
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
		if changed == 0 {
			continue
		}
		t.latest = seq
		s.pages.note(page, changed)
		if t != s.living {
			s.pages.promote(page, t.entries[block], seq)
		}
	}
	t.touched.Clear()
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
