package join

import (
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Count returns how many entities match. It writes nothing, and leaves the
// position of Changed and Added filters where it is.
func (q *query) Count() int {
	q.prepare()
	if q.plan.strategy == byTables && !q.varying {
		return q.plan.rows
	}
	n := 0
	for ids := range q.peek() {
		n += len(ids)
	}
	return n
}

// peek yields the matches in the driver's order, without counting as a run.
func (q *query) peek() iter.Seq[[]entity.ID] {
	return func(yield func([]entity.ID) bool) {
		s := q.takeScratch()
		s.walk.start(q, anyRows, s)
		for more := true; more; {
			more = s.walk.advance(&s.batch) && yield(s.batch.ids)
		}
		q.giveBack(s)
	}
}

// collect runs the query to its end without writing, and appends the matches to ids.
func (r *run) collect(q *query, ids []entity.ID) []entity.ID {
	r.begin(q)
	r.startWalk(anyRows)
	for s := r.advanceWalk(); s != nil; s = r.advanceWalk() {
		ids = append(ids, s.ids...)
	}
	r.scratch = nil
	r.finish()
	return ids
}

// lookup reports whether e matches, and if so records a write to its written elements.
func (q *query) lookup(e entity.ID) bool {
	if store.Checked {
		q.report(q.group.Use)
	}
	q.followDisabled()
	if q.plan.registered != q.registered() {
		q.resolve()
	}
	if q.tree != nil {
		q.tree.forgetClimbs()
	}
	if !q.admits(e) || !q.passes(e, q.changes, q.position) || !inAll(q.subsets, e, q.position) {
		return false
	}
	for _, c := range q.written {
		if column, row := q.stampable(c, e); column != nil {
			column.Written.Mark(row, q.group.Clock.Now())
		}
	}
	if store.Checked {
		q.noteRow(e)
	}
	return true
}

// single is a run that yields the one match, or nothing if there are more or none.
func (q *query) single() (e entity.ID, ok bool) {
	var r run
	r.begin(q)
	n := 0
	for ids := range q.peek() {
		n, e = n+len(ids), ids[0]
		if n > 1 {
			return entity.ID{}, false
		}
	}
	r.finish()
	if n == 0 {
		return e, false
	}
	if r.stamp != 0 {
		for _, c := range q.written {
			q.willWrite(c, e, r.stamp)
		}
	}
	if store.Checked {
		q.noteRow(e)
	}
	return e, true
}

// pairs yields each two matches, the earlier first.
func (q *query) pairs(yield func(a, b entity.ID) bool) {
	var r run
	before, s := q.position, q.takeScratch()
	defer q.giveBack(s)
	s.matches = r.collect(q, s.matches[:0])
	ids := s.matches
	if len(ids) < 2 {
		return
	}
	q.position = before
	s.rest, r.current = span{ids: ids, rows: len(ids)}, &s.rest
	r.open()
	r.enter(r.current)
	for i := range ids {
		for j := i + 1; j < len(ids); j++ {
			if !yield(ids[i], ids[j]) {
				r.leave(r.current)
				return
			}
			if *r.version != r.seen {
				r.verify()
			}
		}
	}
	r.settle(r.current)
	r.finish()
}
