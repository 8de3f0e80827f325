package join

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// restamp stamps the current span again if the loop's body has looked for
// changes, since that reader has passed the stamp that the span got beforehand.
func (r *run) restamp() {
	for _, c := range r.q.written {
		if c.ReadAt() > r.stamp {
			// The query's position follows, unless that would hide a write that is not its own.
			follows := r.position == r.stamp && !r.q.changedAfter(r.stamp)
			r.stamp = r.q.group.Clock.Advance()
			if follows {
				r.position = r.stamp
			}
			r.q.stamp(r.current, r.stamp)
			return
		}
	}
}

// restampMoved is restamp after a structural change, which voids the span. Its
// rows are found by the stamp that moved with them.
func (r *run) restampMoved() {
	for _, c := range r.q.written {
		c.Restamp(r.stamp)
	}
}

// changedAfter reports whether a filter may have a change or a loss that is stamped later than at.
func (q *query) changedAfter(at store.Stamp) bool {
	for _, c := range q.followed {
		for column := range c.WrittenSince(at) {
			if c.stamps(column).Latest > at {
				return true
			}
		}
	}
	return len(q.lost) > 0
}

// stamp records a write to the written elements of every row of s.
func (q *query) stamp(s *span, at store.Stamp) {
	for _, c := range q.written {
		switch {
		case !c.Tracked && !q.group.Timeline.Exact():
		case s.table != nil && c.World == q.plan.driver:
			if column := c.In(s.table); column != nil && !q.drops(column, s.row, len(s.ids)) && c.Tracked {
				s.stampRows(column.Written, at)
			}
		default:
			for e := range s.entities {
				q.willWrite(c, e, at)
			}
		}
	}
}

// willWrite records a write to e's value of c, if it has one.
func (q *query) willWrite(c *store.Component, e entity.ID, at store.Stamp) {
	if column, row := q.stampable(c, e); column != nil {
		raise(column.Written, row, at)
	}
}

// stampable comes before a write to e's value of c. It returns where that is, or nil if it needs no stamp.
func (q *query) stampable(c *store.Component, e entity.ID) (*store.Column, int) {
	if column, row := c.Find(e); column != nil && !q.drops(column, row, 1) && c.Tracked {
		return column, row
	}
	return nil, 0
}

// drops sets n rows aside, and reports true, if this is a watcher whose writes to them are to be dropped.
func (q *query) drops(column *store.Column, row, n int) bool {
	return q.group.Timeline.Exact() && q.group.WillWrite(column, row, n)
}

// stampRows stamps the matches of a span that lies in one table.
func (s *span) stampRows(stamps *store.Stamps, at store.Stamp) {
	if s.picks == nil {
		stamps.MarkRange(s.row, s.row+len(s.ids), s.table.Len(), at)
	}
	for _, pick := range s.picks {
		raise(stamps, s.row+int(pick), at)
	}
}

func raise(stamps *store.Stamps, row int, at store.Stamp) {
	if stamps.At(row) < at {
		stamps.Mark(row, at)
	}
}
