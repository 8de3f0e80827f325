package join

// A span's addresses point into live columns, or are nil for an absent optional
// element. They hold until the next structural change in the worlds that the
// query uses, which the loops check for after every row.

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// span is a stretch of matches that a loop goes through without calling back.
// In a direct span each element's values are evenly spaced. In a linked one,
// each row lists the address of each element. A direct span of a loop by rows
// may have picks, and then only those of its rows match.
type span struct {
	ids         []entity.ID
	rows        int              // how many match
	direct      int              // len(ids) if the span is direct, else 0
	consecutive int              // direct if there are no picks, else 0
	dense       int              // direct if no element is absent, else 0
	picks       []uint8          // positions in ids, rising from 0
	links       []unsafe.Pointer // row by row
	table       *store.Table     // set if ids are consecutive rows of the driver
	row         int              // the first of those
	absent      bool             // some optional element is; with at and step, only if the span is direct
	at          [maxElements]unsafe.Pointer
	step        [maxElements]uintptr
}

// The row loops keep within a span's bounds, so these do not check them.

// rowOf returns the position in ids of the i'th match.
func (s *span) rowOf(i int) int {
	if s.picks == nil {
		return i
	}
	return int(*(*uint8)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s.picks)), i)))
}

func (s *span) idAt(row int) *entity.ID { return idAfter(unsafe.SliceData(s.ids), uintptr(row)) }

func idAfter(id *entity.ID, rows uintptr) *entity.ID {
	return (*entity.ID)(unsafe.Add(unsafe.Pointer(id), rows*unsafe.Sizeof(*id)))
}

// gapBefore returns how many rows lie from the previous pick to this one.
func gapBefore(pick unsafe.Pointer) uintptr {
	return uintptr(*(*uint8)(pick)) - uintptr(*(*uint8)(unsafe.Add(pick, -1)))
}

// spanRows makes s the direct span of some rows of t. Elements of other worlds are absent in it.
func (q *query) spanRows(s *span, t *store.Table, lo, hi int) {
	s.ids, s.picks, s.links, s.table, s.row, s.absent = t.Entities[lo:hi], nil, nil, t, lo, false
	for k, e := range q.elements {
		s.at[k], s.step[k] = nil, 0
		if e.World == q.plan.driver && e.owner == self {
			if column := e.In(t); column != nil {
				s.at[k], s.step[k] = column.At(lo), column.Size
			}
		}
		s.absent = s.absent || s.at[k] == nil
	}
	s.resize(hi - lo)
}

// resize makes s a direct span of n rows, with no picks.
func (s *span) resize(n int) {
	s.ids = s.ids[:n]
	s.rows, s.direct, s.consecutive, s.dense = n, n, n, n
	if s.absent {
		s.dense = 0
	}
}

// narrow leaves only some rows of a direct span.
func (s *span) narrow(picks []uint8) { s.picks, s.rows, s.consecutive = picks, len(picks), 0 }

// matches returns the handles of a span with no picks, in a slice that appending cannot write through.
func (s *span) matches() []entity.ID { return slices.Clip(s.ids) }

// entities yields the matches.
func (s *span) entities(yield func(entity.ID) bool) {
	for i := range s.rows {
		if !yield(s.ids[s.rowOf(i)]) {
			return
		}
	}
}

// address returns where the k'th element of the i'th match is, or nil.
func (s *span) address(i, k, elements int) unsafe.Pointer {
	switch {
	case s.direct == 0:
		return s.links[i*elements+k]
	case s.at[k] == nil: // the compiler takes any result of unsafe.Add not to be nil
		return nil
	}
	return unsafe.Add(s.at[k], uintptr(s.rowOf(i))*s.step[k])
}

// spanIndexed makes s the span of some matching rows of t, with the elements of other worlds that x links to.
func (q *query) spanIndexed(s *span, x *tableIndex, t *store.Table, lo, hi int) {
	if !q.plan.foreign.elements {
		q.spanRows(s, t, lo, hi)
		return
	}
	s.link(t.Entities[lo:hi:hi], x.links[lo*len(q.elements):hi*len(q.elements)])
	s.table, s.row = t, lo
	if x.straight {
		s.straighten(s.links, q.elements)
	}
}

// link makes s a linked span of rows that need not be consecutive.
func (s *span) link(ids []entity.ID, links []unsafe.Pointer) {
	s.ids, s.picks, s.links, s.table = ids, nil, links, nil
	s.rows, s.direct, s.consecutive, s.dense = len(ids), 0, 0, 0
}

// straighten makes s direct, given that its values are evenly spaced from the addresses in first on.
func (s *span) straighten(first []unsafe.Pointer, elements []element) {
	s.links, s.absent = nil, false
	for k, e := range elements {
		s.at[k], s.step[k] = first[k], e.Size
		if first[k] == nil {
			s.step[k], s.absent = 0, true
		}
	}
	s.resize(len(s.ids))
}

// cut makes s the matches from lo up to hi of another span, which has that many elements.
// It takes over the other's picks.
func (s *span) cut(of *span, lo, hi, elements int) {
	*s = *of
	picks := of.picks
	if picks != nil {
		picks = picks[lo:hi]
		lo, hi = int(picks[0]), int(picks[len(picks)-1])+1
	}
	s.ids, s.row = s.ids[lo:hi], s.row+lo
	if s.direct == 0 {
		s.rows, s.links = hi-lo, s.links[lo*elements:hi*elements]
		return
	}
	s.resize(hi - lo)
	for k := range elements {
		s.at[k] = unsafe.Add(s.at[k], uintptr(lo)*s.step[k])
	}
	for i := range picks {
		picks[i] -= uint8(lo)
	}
	if picks != nil {
		s.narrow(picks)
	}
}

// wideRow is a row of more than four elements. The compiler keeps no more than
// four words of a struct in registers, so it says where the addresses are. If
// the span has moved on since, they are looked up by entity.
type wideRow struct {
	query  *query
	entity entity.ID
	span   *span
	index  uintptr
}

// inSpan reports whether the span, which is long enough, still has the row.
func (r wideRow) inSpan() bool { return *r.span.idAt(int(r.index)) == r.entity }

func (r wideRow) addresses() (at [maxElements]unsafe.Pointer) {
	if r.query == nil {
		return at
	}
	if s, width := r.span, len(r.query.elements); s != nil && r.index < uintptr(len(s.ids)) && r.inSpan() {
		for k, link := range s.links[int(r.index)*width:][:width] {
			at[k] = link
		}
		return at
	}
	for k := range r.query.elements {
		at[k] = r.query.elements[k].addressFor(r.entity)
	}
	return at
}

// inlined calls f. The compiler gives a function literal ten times the inlining
// budget of a method, so a method that goes through here costs its caller no call.
func inlined(f func()) { f() }

// values returns the n values that start at first, or nil for an absent element.
func values[T any](first unsafe.Pointer, n int) []T {
	if first == nil {
		return nil
	}
	return unsafe.Slice((*T)(first), n)
}
