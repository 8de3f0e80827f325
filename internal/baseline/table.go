package baseline

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/handle"
)

const allSlots = ^uint64(0)

// Table is the values of one component, by entity index: some slabs of numbers, and
// some columns of byte strings. A slab has a row of a few words for each index, so
// that one entity's numbers lie together. The table does not know who has the
// component. A value that was never written is zero or empty.
type Table struct {
	history  *History
	widths   []int // the words in a row of each slab
	strings  int
	places   []int32 // by page: its place among those that are open, plus one; or 0
	open     int32
	blocks   []block        // by place, then by slab
	versions [][64]*Version // by place, then by column
}

// block is the rows of one slab in one page.
type block struct {
	rows    []uint32
	undo    []record // oldest first
	known   uint64   // the slots that have been written
	expired int32    // how many of undo the history has forgotten
	shared  bool     // a frozen table has these rows, so they must be copied before a write
}

// record says where a layer keeps what some slots held before its capture.
type record struct{ link, slots uint64 }

// NewTable returns an empty table with slabs of some widths, and so many columns of strings.
func (h *History) NewTable(widths []int, strings int) *Table {
	return &Table{history: h, widths: widths, strings: strings}
}

// Width returns the words in a row of a slab.
func (t *Table) Width(slab int) int { return t.widths[slab] }

// Strings returns how many columns of strings there are.
func (t *Table) Strings() int { return t.strings }

// PageBytes returns the memory that the table takes for each page of 64 indices that it has.
func (t *Table) PageBytes() uintptr {
	const blockSize = 64
	size := 64 * 8 * t.strings
	for _, width := range t.widths {
		size += blockSize + 64*4*width
	}
	return uintptr(size)
}

// ReachBytes returns the further memory that the table takes to find the pages up to one.
func (t *Table) ReachBytes(page uint32) int {
	if int(page) < len(t.places) {
		return 0
	}
	return 4 * (handle.Capacity(int(page)+1) - len(t.places))
}

// Has reports whether a page is open.
func (t *Table) Has(page uint32) bool { return int(page) < len(t.places) && t.places[page] != 0 }

// Open prepares a page for writing.
func (t *Table) Open(page uint32) {
	if t.Has(page) || len(t.widths)+t.strings == 0 {
		return
	}
	for _, width := range t.widths {
		t.blocks = append(t.blocks, block{rows: make([]uint32, 64*width)})
	}
	t.versions = append(t.versions, make([][64]*Version, t.strings)...)
	t.open++
	t.history.held += int64(t.PageBytes()) + int64(t.ReachBytes(page))
	t.places = handle.Extend(t.places, int(page)+1)
	t.places[page] = t.open
}

func (t *Table) blockIndex(page uint32, slab int) int {
	return int(t.places[page]-1)*len(t.widths) + slab
}

// Edit remembers some slots of an open page as they are, and returns all 64 rows,
// of which the caller may then change those.
func (t *Table) Edit(page uint32, slab int, slots uint64) []uint32 {
	index, h, width := t.blockIndex(page, slab), t.history, t.widths[slab]
	b := &t.blocks[index]
	if replaced := slots & b.known; replaced != 0 && len(h.layers) > 0 {
		if link, ok := h.log(blockRef{t, index}, width*bits.OnesCount64(replaced)); ok {
			copyRows(h.wordsAt(link), replaced, b.rows, allSlots, replaced, width)
			b.remember(record{link, replaced})
		}
	}
	b.known |= slots
	if b.shared {
		b.rows, b.shared = slices.Clone(b.rows), false
	}
	return b.rows
}

// Write stores adjacent rows in some slots of an open page.
func (t *Table) Write(page uint32, slab int, slots uint64, rows []uint32) {
	copyRows(t.Edit(page, slab, slots), allSlots, rows, slots, slots, t.widths[slab])
}

// Read fills adjacent rows with those in some slots of an open page, as they were at a point.
func (t *Table) Read(rows []uint32, page uint32, slab int, slots uint64, at Point) {
	b, width := &t.blocks[t.blockIndex(page, slab)], t.widths[slab]
	missing := slots
	if at != Now {
		// The first capture that replaced a row after the point has kept it.
		for _, r := range b.recordsAfter(at) {
			found := r.slots & missing
			if found == 0 {
				continue
			}
			copyRows(rows, slots, t.history.wordsAt(r.link), r.slots, found, width)
			missing &^= found
			if missing == 0 {
				return
			}
		}
	}
	copyRows(rows, slots, b.rows, allSlots, missing, width)
}

// Touch loads what reading some slots of an open page will need first, and returns
// a number of no meaning. Many calls in a row wait for memory at the same time,
// which calls of Read cannot, as they branch on what they load.
func (t *Table) Touch(page uint32, slab int, slots uint64) uint64 {
	b := &t.blocks[t.blockIndex(page, slab)]
	sum := uint64(b.rows[bits.TrailingZeros64(slots)*(len(b.rows)/64)])
	if n := len(b.undo); n > 0 {
		sum += b.undo[n-1].link + b.undo[max(n-5, 0)].link
	}
	return sum
}

// Frozen returns the present values in some pages, in rising order, as a table that
// never changes and has no past. Any goroutine may read it while t is written. It
// shares the rows of numbers, each page of which t copies when it is next written.
// Calls may run beside readers of t, but not beside each other.
func (t *Table) Frozen(pages []uint32) *Table {
	frozen := &Table{widths: t.widths, strings: t.strings}
	if len(pages) == 0 || t.open == 0 {
		return frozen
	}
	frozen.places = make([]int32, pages[len(pages)-1]+1)
	frozen.blocks = make([]block, 0, len(pages)*len(t.widths))
	frozen.versions = make([][64]*Version, 0, len(pages)*t.strings)
	for _, page := range pages {
		for slab := range t.widths {
			b := &t.blocks[t.blockIndex(page, slab)]
			b.shared = true
			frozen.blocks = append(frozen.blocks, block{rows: b.rows})
		}
		frozen.versions = append(frozen.versions, t.versions[int(t.places[page]-1)*t.strings:][:t.strings]...)
		frozen.open++
		frozen.places[page] = frozen.open
	}
	return frozen
}

func (b *block) recordsAfter(at Point) []record {
	first := len(b.undo)
	for first > int(b.expired) && b.undo[first-1].link >= uint64(at) {
		first--
	}
	return b.undo[first:]
}

func (b *block) remember(r record) {
	if len(b.undo) == cap(b.undo) && 4*int(b.expired) >= len(b.undo) {
		b.undo, b.expired = slices.Delete(b.undo, 0, int(b.expired)), 0
	}
	b.undo = append(b.undo, r)
}

func (b *block) expireOldest() {
	const keptRecords = 16
	b.expired++
	if live := b.undo[b.expired:]; cap(b.undo) > keptRecords && 8*len(live) < cap(b.undo) {
		b.undo, b.expired = append([]record(nil), live...), 0
	}
}

// copyRows copies the rows of some slots between two lists, each of which has a row
// for every bit of its own mask.
func copyRows(to []uint32, toSlots uint64, from []uint32, fromSlots, slots uint64, width int) {
	if toSlots == slots && fromSlots == slots && slots&(slots-1) != 0 {
		n := width * bits.OnesCount64(slots)
		copy(to[:n], from[:n])
		return
	}
	for ; slots != 0; slots &= slots - 1 {
		below := slots&-slots - 1
		i, j := width*bits.OnesCount64(toSlots&below), width*bits.OnesCount64(fromSlots&below)
		switch width { // a call of copy would take longer than these few words
		case 1:
			to[i] = from[j]
		case 2:
			*(*[2]uint32)(to[i : i+2]) = [2]uint32(from[j : j+2])
		case 3:
			*(*[2]uint32)(to[i : i+2]) = [2]uint32(from[j : j+2])
			to[i+2] = from[j+2]
		case 4:
			*(*[4]uint32)(to[i : i+4]) = [4]uint32(from[j : j+4])
		default:
			copy(to[i:i+width], from[j:j+width])
		}
	}
}
