package join

import (
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// Related matches entities whose R links them to a target, which the query's To method
// gives before it runs. R is group.ChildOf or a relation that the group has declared.
func Related[R any]() Filter {
	return Filter{apply: func(q *query) {
		c := q.uses(reflect.TypeFor[R]())
		r := &related{relation: q.relationOf(c)}
		q.with, q.related, q.subsets = append(q.with, c), append(q.related, r), append(q.subsets, r)
	}}
}

func (q *query) relationOf(c *store.Component) *links.Relation {
	if c.Link == nil {
		mistake("%v is not a relation of this group; declare it with package relation before the query is made", c.Type)
	}
	return links.Of(q.group, c)
}

// related is the sources of one target.
type related struct {
	relation *links.Relation
	target   entity.ID
	aimed    bool
}

// aim gives each Related filter its target.
func (q *query) aim(targets []entity.ID) {
	if len(targets) != len(q.related) {
		mistake("To got %d targets for %d Related filters; give it one for each, in their order", len(targets), len(q.related))
	}
	for i, r := range q.related {
		r.target, r.aimed = targets[i], true
	}
}

// targets returns what aim was last given.
func (q *query) targets() (targets []entity.ID) {
	for _, r := range q.related {
		targets = append(targets, r.target)
	}
	return targets
}

func (r *related) mustBeAimed() {
	if !r.aimed {
		mistake("a query with a Related filter has no target; run it as in q.To(target).All()")
	}
}

func (r *related) appendTo(ids []entity.ID, _ store.Stamp) []entity.ID {
	r.mustBeAimed()
	if !r.relation.Shows(r.target) {
		return ids
	}
	return r.relation.AppendSources(ids, r.target)
}

func (r *related) has(e entity.ID, _ store.Stamp) bool {
	r.mustBeAimed()
	return r.relation.Has(e, r.target)
}
