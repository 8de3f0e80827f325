package join

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// subset is a filter that can list the entities that it lets through, so that a run
// costs what it finds. Some depend on the position that the run starts from.
type subset interface {
	// appendTo appends the entities, in any order and perhaps more than once.
	appendTo(ids []entity.ID, since store.Stamp) []entity.ID
	has(e entity.ID, since store.Stamp) bool
}

// AnyOf matches entities that pass at least one of the filters. Each of those is a
// [With], [Tagged], [Changed], [Added], [Removed], [Despawned] or AnyOf.
func AnyOf(filters ...Filter) Filter {
	filters = slices.Clone(filters)
	return filterOf(func(q *query) subset {
		var all union
		for _, f := range filters {
			if f.subset == nil {
				mistake("AnyOf takes only With, Tagged, Changed, Added, Removed, Despawned and AnyOf; test anything else in the loop")
			}
			part := f.subset(q)
			if nested, ok := part.(union); ok {
				all = append(all, nested...)
			} else {
				all = append(all, part)
			}
		}
		return all
	})
}

// filterOf returns the filter that asks for a subset and for nothing else.
func filterOf(build func(*query) subset) Filter {
	return Filter{subset: build, apply: func(q *query) {
		s := build(q)
		if u, ok := s.(union); ok && u.structural() {
			q.choices = append(q.choices, u)
		} else {
			q.subsets = append(q.subsets, s)
		}
	}}
}

// union is the entities that are in any of its parts.
type union []subset

func (u union) appendTo(ids []entity.ID, since store.Stamp) []entity.ID {
	for _, part := range u {
		ids = part.appendTo(ids, since)
	}
	return ids
}

func (u union) has(e entity.ID, since store.Stamp) bool {
	for _, part := range u {
		if part.has(e, since) {
			return true
		}
	}
	return false
}

// structural reports whether only a structural change can change u, so that a plan can hold its answer.
func (u union) structural() bool {
	for _, part := range u {
		switch part.(type) {
		case holders, tagged:
		default:
			return false
		}
	}
	return true
}

// most returns how many entities a structural union can have.
func (u union) most() (n int) {
	for _, part := range u {
		switch part := part.(type) {
		case holders:
			n += part.Count()
		case tagged:
			n += part.Members.Len()
		}
	}
	return n
}

// world returns the member whose tables alone decide who is in u, or nil if there is none.
func (u union) world() (only *store.World) {
	for _, part := range u {
		h, ok := part.(holders)
		switch {
		case !ok || only != nil && h.World != nil && h.World != only:
			return nil
		case h.World != nil:
			only = h.World
		}
	}
	return only
}

// hasTable reports whether the rows of a table of u's world are in u.
func (u union) hasTable(t *store.Table) bool {
	return slices.ContainsFunc(u, func(part subset) bool { return part.(holders).In(t) != nil })
}

// holders is the entities that have a component.
type holders struct{ *store.Component }

func (h holders) appendTo(ids []entity.ID, _ store.Stamp) []entity.ID {
	for _, column := range h.Columns {
		if column != nil {
			ids = append(ids, column.Table.Entities...)
		}
	}
	return ids
}

func (h holders) has(e entity.ID, _ store.Stamp) bool { return h.Pointer(e) != nil }

// tagged is the entities that have a tag.
type tagged struct{ *store.Tag }

func (t tagged) appendTo(ids []entity.ID, _ store.Stamp) []entity.ID {
	for index := range t.Members.All() {
		ids = append(ids, t.Group.Entities.Occupant(index))
	}
	return ids
}

func (t tagged) has(e entity.ID, _ store.Stamp) bool {
	return t.Members.Has(e.Index()) && t.Group.Entities.Alive(e)
}

// change is a Changed or Added filter.
type change struct {
	*store.Component
	added bool
}

func (c change) stamps(column *store.Column) *store.Stamps {
	if c.added {
		return column.Added
	}
	return column.Written
}

func (c change) appendTo(ids []entity.ID, since store.Stamp) []entity.ID {
	for column := range c.WrittenSince(since) {
		for lo, hi := range c.stamps(column).Since(since, column.Table.Len()) {
			ids = append(ids, column.Table.Entities[lo:hi]...)
		}
	}
	return ids
}

func (c change) has(e entity.ID, since store.Stamp) bool {
	column, row := c.Find(e)
	return column != nil && c.stamps(column).At(row) > since
}

func inAll(subsets []subset, e entity.ID, since store.Stamp) bool {
	for _, s := range subsets {
		if !s.has(e, since) {
			return false
		}
	}
	return true
}

// narrow confines the walk to the query's subsets: by a list if they are rare, else by a set.
func (w *walk) narrow() {
	q, p, s := w.q, &w.q.plan, w.scratch
	ids := q.subsets[0].appendTo(s.found[:0], w.since)
	if others := q.subsets[1:]; len(others) > 0 {
		ids = slices.DeleteFunc(ids, func(e entity.ID) bool { return !inAll(others, e, w.since) })
	}
	s.found = ids
	switch {
	case p.hopeless:
	case p.driver == nil:
		w.list = &s.listed
		w.list.byHandle(q, ids)
	case p.strategy == byList || len(ids) <= p.rows/rarity:
		w.list = &s.listed
		w.list.reset()
		for _, e := range ids {
			w.list.offer(q, e)
		}
		w.list.arrange(q)
	default:
		w.only = &s.only
		w.only.Shared.Clear()
		w.only.Local.Clear()
		for _, e := range ids {
			if q.group.Entities.Alive(e) {
				w.only.Add(e.Index())
			}
		}
	}
}
