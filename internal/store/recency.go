package store

import "iter"

// recency lists the tracked columns of one component, the last written first, so
// that a reader of changes need not look at the tables that were quiet.
type recency struct{ first *Stamps }

// place is a column's link in a recency.
type place struct {
	list       *recency // nil for stamps of arrivals
	column     *Column
	prev, next *Stamps
	bound      Stamp // nothing from here on in the list is later
}

// List enters the column's new Written stamps for [Component.WrittenSince].
func (c *Column) List() {
	c.Written.place = place{list: &c.Component.recency, column: c}
	c.Written.toFront()
}

// Unlist undoes List, for a table that is dropped.
func (c *Column) Unlist() {
	if c.Written != nil {
		c.Written.unlink()
	}
}

// WrittenSince yields, in no set order, the columns of a tracked component that may
// have a row stamped later than position. The loop must not write the component.
func (c *Component) WrittenSince(position Stamp) iter.Seq[*Column] {
	return func(yield func(*Column) bool) {
		for s := c.recency.first; s != nil && s.bound > position; s = s.next {
			if s.Latest > position && !yield(s.column) {
				return
			}
		}
	}
}

// raiseLatest is kept out of line, so that stamping a row stays small.
//
//go:noinline
func (s *Stamps) raiseLatest(at Stamp) {
	s.Latest = at
	if s.list != nil {
		s.unlink()
		s.toFront()
	}
}

func (s *Stamps) toFront() {
	s.prev, s.next, s.bound = nil, s.list.first, s.Latest
	if s.next != nil {
		s.next.prev = s
		s.bound = max(s.bound, s.next.bound)
	}
	s.list.first = s
}

func (s *Stamps) unlink() {
	if s.prev != nil {
		s.prev.next = s.next
	} else {
		s.list.first = s.next
	}
	if s.next != nil {
		s.next.prev = s.prev
	}
}
