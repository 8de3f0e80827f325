package join

import (
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

// Query0 is a query with filters only.
type Query0 struct{ query }

// New0 returns a query for the entities that pass the filters. If those require
// no component, it goes through every living entity in handle order.
func New0(g *group.Group, filters ...Filter) *Query0 {
	q := new(Query0)
	q.init(g, filters)
	return q
}

// To gives the query's [Related] filters their targets, in order, for the runs that follow. It returns q.
func (q *Query0) To(targets ...entity.ID) *Query0 {
	q.aim(targets)
	return q
}

// All yields each match.
func (q *Query0) All() iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		var r run
		for s := r.start(&q.query, false); s != nil; s = r.after(s) {
			i, version, seen := 0, r.version, r.seen
			for ; i < s.rows && *version == seen; i++ {
				if !yield(*s.idAt(s.rowOf(i))) {
					r.leave(s)
					return
				}
			}
			r.done = i
		}
	}
}

// Single returns the match if there is exactly one.
func (q *Query0) Single() (entity.ID, bool) { return q.single() }

// Matches reports whether e matches. It does not count as a run.
func (q *Query0) Matches(e entity.ID) bool { return q.lookup(e) }
