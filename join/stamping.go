package join

import "github.com/orrery/orrery/internal/store"

// restamp stamps the current span again if the loop's body has looked for
// changes, since that reader has passed the stamp that the span got beforehand.
func (r *run) restamp() {
	for _, c := range r.q.written {
		if c.ReadAt() > r.stamp {
			// The query's position follows, unless that would hide a write that is not its own.
			follows := r.position == r.stamp && !r.q.changedAfter(r.stamp)
			if r.stamp = r.q.group.Clock.Advance(); follows {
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
		if c.ReadAt() <= r.stamp {
			continue
		}
		now := r.q.group.Clock.Now()
		for _, column := range c.Columns {
			if column == nil {
				continue
			}
			for lo, hi := range column.Written.Since(r.stamp-1, column.Table.Len()) {
				for row := lo; row < hi; row++ {
					if !column.Written.At(row).WasTold() {
						column.Written.Mark(row, now)
					}
				}
			}
		}
	}
}

// changedAfter reports whether a change filter may have a row stamped later than at.
func (q *query) changedAfter(at store.Stamp) bool {
	for _, c := range q.changes {
		for _, column := range c.Columns {
			if column != nil && c.stamps(column).Latest > at {
				return true
			}
		}
	}
	return false
}

// stamp records a write to the written elements of every row of s.
func (q *query) stamp(s *span, at store.Stamp) {
	for _, c := range q.written {
		switch {
		case !c.Tracked:
		case s.table != nil && c.World == q.plan.driver:
			if column := c.In(s.table); column != nil {
				s.stampRows(column.Written, at)
			}
		default:
			for e := range s.entities {
				if column, row := c.Find(e); column != nil {
					raise(column.Written, row, at)
				}
			}
		}
	}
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
