package baseline

import (
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/handle"
)

// Table is the values of one component, by entity index: some columns of numbers,
// and some of byte strings. It does not know who has the component. A value that
// was never written is zero or empty.
type Table struct {
	history          *History
	numbers, strings int
	blockOf          []int32 // by page: the block plus one, or 0
	columns          []column
	versions         [][64]*Version
}

// column is one number of each of 64 entities.
type column struct {
	undo   uint64 // the link to the latest record, or 0
	known  uint64 // the slots that have been written
	values [64]uint64
}

// NewTable returns an empty table with so many columns of each kind.
func (h *History) NewTable(numbers, strings int) *Table {
	return &Table{history: h, numbers: numbers, strings: strings}
}

// PageBytes returns the memory that the table takes for each page of 64 indices that it has.
func (t *Table) PageBytes() uintptr { return uintptr(66*t.numbers+64*t.strings) * 8 }

// Has reports whether anything was written in a page. Only such pages can be read.
func (t *Table) Has(page uint32) bool { return int(page) < len(t.blockOf) && t.blockOf[page] != 0 }

// Open prepares a page for writing.
func (t *Table) Open(page uint32) {
	if t.Has(page) || t.numbers+t.strings == 0 {
		return
	}
	t.columns = append(t.columns, make([]column, t.numbers)...)
	t.versions = append(t.versions, make([][64]*Version, t.strings)...)
	t.blockOf = handle.Extend(t.blockOf, int(page)+1)
	t.blockOf[page] = int32((len(t.columns) + len(t.versions)) / (t.numbers + t.strings))
}

func (t *Table) column(page uint32, number int) *column {
	return &t.columns[int(t.blockOf[page]-1)*t.numbers+number]
}

// Write stores one value in each of some slots of a page.
func (t *Table) Write(page uint32, number int, slots uint64, values []uint64) {
	c, h := t.column(page, number), t.history
	if undone := slots & c.known; undone != 0 && len(h.layers) > 0 {
		h.log(c, undone)
	}
	c.known |= slots
	if slots == ^uint64(0) {
		c.values = [64]uint64(values)
		return
	}
	for i := 0; slots != 0; i++ {
		c.values[bits.TrailingZeros64(slots)&63] = values[i]
		slots &= slots - 1
	}
}

func (c *column) appendValues(list []uint64, slots uint64) []uint64 {
	if slots == ^uint64(0) {
		return append(list, c.values[:]...)
	}
	for ; slots != 0; slots &= slots - 1 {
		list = append(list, c.values[bits.TrailingZeros64(slots)&63])
	}
	return list
}

// Rewinder reads the numbers in some slots of a page at ever earlier points.
type Rewinder struct {
	history *History
	column  *column
	slots   uint64
	link    uint64   // the next record to undo
	last    []uint64 // the values that it returned before, or nil
}

// Rewind returns a reader of some slots of a page.
func (t *Table) Rewind(page uint32, number int, slots uint64) Rewinder {
	c := t.column(page, number)
	return Rewinder{history: t.history, column: c, slots: slots, link: c.undo}
}

// Append appends the values at a point. Those that it appended before must be unchanged.
func (r *Rewinder) Append(list []uint64, at Point) []uint64 {
	start := len(list)
	var pending []uint64 // a record that the next may make needless
	for r.link >= uint64(at) {
		record := r.history.record(r.link)
		r.link = record[0]
		if record[1]&r.slots == 0 {
			continue
		}
		if pending != nil && pending[1]&r.slots&^record[1] != 0 {
			list = r.undo(list, start, pending)
		}
		pending = record
	}
	list = r.undo(list, start, pending)
	r.last = list[start:]
	return list
}

// undo applies a record, if there is one, to the values from start on. It first
// appends those if they are not there.
func (r *Rewinder) undo(list []uint64, start int, record []uint64) []uint64 {
	n := bits.OnesCount64(r.slots)
	if record != nil && record[1] == r.slots {
		return append(list[:start], record[recordHead:][:n]...)
	}
	var changed uint64
	if record != nil {
		changed = record[1]
	}
	switch {
	case len(list) > start:
	case r.slots&^changed == 0:
		list = slices.Grow(list, n)[:start+n]
	case r.last != nil:
		list = append(list, r.last...)
	default:
		list = r.column.appendValues(list, r.slots)
	}
	for rest := changed & r.slots; rest != 0; rest &= rest - 1 {
		below := rest&-rest - 1
		list[start+bits.OnesCount64(r.slots&below)] = record[recordHead+bits.OnesCount64(changed&below)]
	}
	return list
}

// AppendNow appends the present numbers in some slots of a page.
func (t *Table) AppendNow(list []uint64, page uint32, number int, slots uint64) []uint64 {
	return t.column(page, number).appendValues(list, slots)
}

// Warmer brings scattered numbers and their records into the processor's cache. A
// [Rewinder] must wait for each record to find the next. A Warmer follows many
// chains a step at a time, so that their waits overlap. Its fields are scratch memory.
type Warmer struct {
	links []uint64
	sum   uint64 // gives the loads a use
}

// Add adds the numbers in some slots of a page.
func (w *Warmer) Add(t *Table, page uint32, number int, slots uint64) {
	c := t.column(page, number)
	w.links = append(w.links, c.undo)
	w.sum += c.values[bits.TrailingZeros64(slots)&63]
}

// Warm reads their records back to a point, and forgets them.
func (w *Warmer) Warm(h *History, to Point) {
	for links := w.links; len(links) > 0; {
		n := 0
		for _, link := range links {
			if link >= uint64(to) {
				links[n] = h.record(link)[0]
				n++
			}
		}
		links = links[:n]
	}
	w.links = w.links[:0]
}
