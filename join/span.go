package join

// A span's addresses point into live columns, or are nil for an absent optional
// element. They hold until the next structural change in the worlds that the
// query uses, which the loops check for after every row.

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// span is a stretch of matches that a loop goes through without calling back.
// In a direct span each element's values are evenly spaced. In a linked one,
// each row lists the address of each element.
type span struct {
	ids    []entity.ID
	direct int                         // len(ids) if the span is direct, else 0
	links  []unsafe.Pointer            // row by row
	at     [maxElements]unsafe.Pointer // with step, only if the span is direct
	step   [maxElements]uintptr
	table  *store.Table // set if the rows are consecutive ones of the driver
	row    int          // the first of those
}

// spanRows makes s the direct span of some rows of t. Elements of other worlds are absent in it.
func (q *query) spanRows(s *span, t *store.Table, lo, hi int) {
	s.ids, s.direct, s.links, s.table, s.row = t.Entities[lo:hi:hi], hi-lo, nil, t, lo
	for k, e := range q.elements {
		s.at[k], s.step[k] = nil, 0
		if e.World == q.plan.driver {
			if column := e.In(t); column != nil {
				s.at[k], s.step[k] = column.At(lo), column.Size
			}
		}
	}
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
	s.ids, s.direct, s.links, s.table = ids, 0, links, nil
}

// straighten makes s direct, given that its values are evenly spaced from the addresses in first on.
func (s *span) straighten(first []unsafe.Pointer, elements []element) {
	for k, e := range elements {
		if s.at[k], s.step[k] = first[k], e.Size; first[k] == nil {
			s.step[k] = 0
		}
	}
	s.direct, s.links = len(s.ids), nil
}

// cut makes s the rows from lo up to hi of another span, which has that many elements.
func (s *span) cut(of *span, lo, hi, elements int) {
	*s = *of
	s.ids, s.row = s.ids[lo:hi:hi], s.row+lo
	if s.direct == 0 {
		s.links = s.links[lo*elements : hi*elements]
		return
	}
	s.direct = hi - lo
	for k := range elements {
		s.at[k] = unsafe.Add(s.at[k], uintptr(lo)*s.step[k])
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

func (r wideRow) direct() bool {
	return r.span != nil && r.index < uintptr(r.span.direct) && r.span.ids[r.index] == r.entity
}

func (r wideRow) addresses() (at [maxElements]unsafe.Pointer) {
	if r.query == nil {
		return at
	}
	if s, width := r.span, len(r.query.elements); s != nil && r.index < uintptr(len(s.ids)) && s.ids[r.index] == r.entity {
		for k, link := range s.links[int(r.index)*width:][:width] {
			at[k] = link
		}
		return at
	}
	for k, e := range r.query.elements {
		at[k] = e.Pointer(r.entity)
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
