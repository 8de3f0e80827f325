package join

import (
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Despawn despawns every entity that q matches, and returns how many. Like the
// other edits it counts as a run of q, and has the effect of editing each match
// in q's order. In a watcher it counts the matches as they are, though the changes
// that are queued before it still decide who matches.
func Despawn(q Query) int { return q.shared().edit(nil, nil) }

// Set sets or adds a shallow copy of v on every entity that q matches, and returns how many.
func Set[T any](q Query, v T) int {
	shared := q.shared()
	s := shared.takeScratch()
	c := componentOf(shared.group, reflect.TypeFor[T]())
	room := s.roomFor(c)
	*(*T)(room) = v
	n := shared.edit(c, room)
	c.Release(room, 1)
	shared.giveBack(s)
	return n
}

// Remove takes T from every entity that q matches, and returns how many had one.
func Remove[T any](q Query) int {
	shared := q.shared()
	return shared.edit(componentOf(shared.group, reflect.TypeFor[T]()), nil)
}

// edit makes the store.Edit of that component and value to every match.
func (q *query) edit(c *store.Component, v unsafe.Pointer) (changed int) {
	g := q.group
	q.prepare()
	if g.Timeline.Watching() {
		return q.editLater(c, v)
	}
	wholeTables := q.plan.strategy == byTables && !q.varying && !g.Observed
	if wholeTables && (c == nil && !g.Replica || c != nil && c.World == q.plan.driver) {
		for i := range q.plan.spans {
			changed += g.Edit(store.Edit{Component: c, Value: v, World: q.plan.driver, Table: q.plan.spans[i].table})
		}
		if c != nil && v != nil {
			return q.plan.rows // a table that gained rows on the way has counted them again
		}
		return changed
	}
	return q.editEach(store.Edit{Component: c, Value: v})
}

func (q *query) editEach(edit store.Edit) int {
	var r run
	s := q.takeScratch()
	s.matches = r.collect(q, s.matches[:0])
	edit.Entities = s.matches
	changed := q.group.Edit(edit)
	q.giveBack(s)
	return changed
}

func (q *query) editLater(c *store.Component, v unsafe.Pointer) (n int) {
	edit := store.Edit{Component: c}
	if v != nil {
		edit.Value = c.Allocate(1)
		c.Copy(edit.Value, v)
	}
	for ids := range q.peek() {
		edit.Earlier = append(edit.Earlier, ids...)
	}
	for _, e := range edit.Earlier {
		if c == nil || v != nil || c.Pointer(e) != nil {
			n++
		}
	}
	targets := q.targets()
	q.group.Defer(func() {
		defer q.aim(q.targets())
		q.aim(targets)
		q.editEach(edit)
	})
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
