package deltafile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/baseline"
)

// staged is what a delta of format 2 does to the baselines, if it is applied.
type staged struct {
	components map[uint64]*Component // that it defines, by number
	typeBytes  int64                 // the memory of those, and of the new resources
	sections   []*Component          // one for each of the message's
	writes     []rowsWrite
	rows       []uint32 // those of writes, in order
	strings    []stringWrite
	resources  []stagedResource
}

type rowsWrite struct {
	table *baseline.Table
	slots uint64
	page  uint32
	slab  int32
}

type stringWrite struct {
	component *Component
	index     uint32
	column    int
	data      []byte
}

type stagedResource struct {
	*resourceBaseline
	value []byte
}

func (s *staged) clear() {
	clear(s.components)
	clear(s.strings)
	clear(s.resources)
	*s = staged{s.components, 0, s.sections[:0], shrunk(s.writes), shrunk(s.rows), shrunk(s.strings), s.resources[:0]}
}

// shrunk empties a list, and lets go of memory that only a far larger delta needed.
func shrunk[T any](list []T) []T {
	const keptBytes = 1 << 20
	var item T
	if uintptr(cap(list))*unsafe.Sizeof(item) > keptBytes && len(list) < cap(list)/16 {
		return nil
	}
	return list[:0]
}

func (s *staged) define(c *Component) {
	if s.components == nil {
		s.components = map[uint64]*Component{}
	}
	s.components[c.Number] = c
}

// addRows returns the place for the n words that some parts have in a slab. It is
// valid until the next call.
func (s *staged) addRows(t *baseline.Table, slab int, parts []Part, n int) []uint32 {
	for i := range parts {
		if i > 0 && parts[i].Page == parts[i-1].Page {
			s.writes[len(s.writes)-1].slots |= parts[i].Slots
		} else {
			s.writes = append(s.writes, rowsWrite{t, parts[i].Slots, parts[i].Page, int32(slab)})
		}
	}
	start := len(s.rows)
	s.rows = slices.Grow(s.rows, n)[:start+n]
	return s.rows[start:]
}

func errIndex(index, limit int) error {
	return fmt.Errorf("%w: an entity has index %d, and Limits.Index is %d", ErrTooMany, index, limit)
}

// Commit takes the delta that was last read to be applied. It forgets the captures
// that are before both the delta's horizon and keep, and then the oldest until
// going back takes at most limit bytes. A limit of 0 is twice [DefaultBaselines].
// A recording cannot be asked to start again, so the limit spares its last delta.
func (x *Expander) Commit(keep uint64, limit int) {
	x.held = x.reading
	if x.held == nil || x.m.To <= x.held.history.Latest() { // a delta that is applied again brings nothing new
		return
	}
	h := x.held.history
	h.Begin(x.m.To)
	for _, c := range x.staged.components {
		x.held.components[c.Number], x.held.named[c.label] = c, true
	}
	x.held.typeBytes += x.staged.typeBytes
	x.commitNumbers()
	x.commitStrings()
	for _, r := range x.staged.resources {
		x.held.resources[r.number] = r.resourceBaseline
		replace(h, &r.version, r.value)
	}
	h.End(baseline.MostBytes)
	h.ForgetBefore(min(x.m.Horizon, keep))
	x.trim(cmp.Or(limit, 2*DefaultBaselines))
}

// trim forgets the oldest captures until the rest are few enough, and take at most limit bytes.
func (x *Expander) trim(limit int) {
	h := x.held.history
	spared := 0
	if x.Describe == nil {
		spared = 1
	}
	for h.Captures() > mostCaptures {
		h.ForgetOldest()
	}
	for h.Captures() > spared && h.Bytes() > limit {
		h.ForgetOldest()
	}
}

// DefaultBaselines is the most memory that a source takes by default to go back to
// earlier captures. A reader allows itself twice as much.
const DefaultBaselines = 64 << 20

func (x *Expander) commitNumbers() {
	rows := x.staged.rows
	for _, w := range x.staged.writes {
		w.table.Open(w.page)
		w.table.Write(w.page, int(w.slab), w.slots, rows)
		rows = rows[bits.OnesCount64(w.slots)*w.table.Width(int(w.slab)):]
	}
}

func (x *Expander) commitStrings() {
	h := x.held.history
	for i, c := range x.staged.sections {
		c.ClearStrings(h, x.m.Components[i].Removed)
	}
	if len(x.m.Gone) > 0 {
		for _, c := range x.held.components {
			c.ClearStrings(h, x.m.Gone)
		}
	}
	for _, w := range x.staged.strings {
		w.component.Open(w.index / 64)
		replace(h, w.component.String(w.index, w.column), w.data)
	}
}

// ClearStrings lets go of the strings of some rows, once their history has expired.
func (c *Component) ClearStrings(h *baseline.History, rows Rows) {
	if c.Strings() == 0 {
		return
	}
	for _, w := range rows {
		if !c.Has(w.Page) {
			continue
		}
		for column := range c.Strings() {
			for bit := range Bits(w.Bits) {
				replace(h, c.String(w.Page*64+uint32(bit), column), nil)
			}
		}
	}
}

// replace gives a string a new version, unless it has that data already.
func replace(h *baseline.History, v **baseline.Version, data []byte) {
	if *v == nil && len(data) > 0 || *v != nil && !bytes.Equal((*v).Data, data) {
		*v = h.Succeed(*v, data)
	}
}
