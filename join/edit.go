package join

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Despawn despawns every entity that q matches, and returns how many. Like the
// other edits it counts as a run of q, and has the effect of editing each match
// in q's order.
func Despawn(q Query) int {
	shared, g := q.shared(), q.shared().group
	if shared.wholeTables() && !g.Replica {
		for i := range shared.plan.spans {
			g.DespawnTable(shared.plan.driver, shared.plan.spans[i].table)
		}
		return shared.plan.rows
	}
	return shared.editEach(func(matches []entity.ID) {
		for _, e := range matches {
			if g.Replica && !e.IsLocal() {
				mistake("the query matches %v, which belongs to this replica's source; despawn it there", e)
			}
		}
	}, g.Despawn)
}

// Set sets or adds a shallow copy of v on every entity that q matches, and returns how many.
func Set[T any](q Query, v T) int {
	shared := q.shared()
	s := shared.takeScratch()
	c := componentOf(shared.group, reflect.TypeFor[T]())
	room := s.roomFor(c)
	*(*T)(room) = v
	n := shared.set(c, room)
	c.Release(room, 1)
	shared.giveBack(s)
	return n
}

func (q *query) set(c *store.Component, v unsafe.Pointer) int {
	g := q.group
	if q.wholeTables() && c.World == q.plan.driver {
		for i := range q.plan.spans {
			g.PutTable(q.plan.spans[i].table, c, v)
		}
		return q.plan.rows
	}
	return q.editEach(func(matches []entity.ID) {
		if len(matches) > 0 {
			g.Place(c)
		}
	}, func(e entity.ID) bool {
		g.Put(e, c, v)
		return true
	})
}

// Remove takes T from every entity that q matches, and returns how many had one.
func Remove[T any](q Query) int {
	shared := q.shared()
	return shared.remove(componentOf(shared.group, reflect.TypeFor[T]()))
}

func (q *query) remove(c *store.Component) (n int) {
	if !q.wholeTables() || c.World != q.plan.driver {
		return q.editEach(func([]entity.ID) {}, func(e entity.ID) bool { return q.group.Take(e, c) })
	}
	for i := range q.plan.spans {
		if t := q.plan.spans[i].table; c.In(t) != nil {
			n += t.Len()
			q.group.TakeTable(t, c)
		}
	}
	return n
}

// edit is the part of a scratch that edits use.
type edit struct {
	rooms   map[*store.Component]unsafe.Pointer
	matches []entity.ID
}

// roomFor returns a place for one value of c.
func (e *edit) roomFor(c *store.Component) unsafe.Pointer {
	room := e.rooms[c]
	if room == nil {
		if e.rooms == nil {
			e.rooms = map[*store.Component]unsafe.Pointer{}
		}
		room = c.Allocate(1)
		e.rooms[c] = room
	}
	return room
}

// wholeTables reports whether an edit can go table by table.
func (q *query) wholeTables() bool {
	q.prepare()
	return q.plan.strategy == byTables && !q.varying && !q.group.Observed
}

// editEach shows the matches to check, edits them in one operation, and returns how many it changed.
func (q *query) editEach(check func([]entity.ID), change func(entity.ID) bool) (n int) {
	var r run
	s := q.takeScratch()
	s.matches = r.collect(q, s.matches[:0])
	check(s.matches)
	q.group.Begin()
	for _, e := range s.matches {
		if change(e) {
			n++
		}
	}
	q.giveBack(s)
	q.group.End()
	return n
}
