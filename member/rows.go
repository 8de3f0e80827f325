package member

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// rows implements store.RowOps: it keeps each entity's location in step with the tables.
type rows struct {
	store.World
	tables store.TableOps // see archetype/rows.go
}

func (w *rows) Declare(c *store.Component) {
	if c.World == nil {
		c.World, c.Index, c.Locations = &w.World, len(w.Components), &w.Locations
		w.Components = append(w.Components, c)
	}
	w.tables.Refresh(c)
}

func (w *rows) Resolve(edge *store.Edge) { w.tables.Resolve(edge) }

func (w *rows) Move(e entity.ID, edge *store.Edge) int {
	at, row := w.Locations.At(e), edge.To.Len()
	switch {
	case edge.From.Index == 0:
		if at == nil {
			at = w.Locations.Reach(e)
		}
		w.Rows++
		w.tables.Push(edge.To, e, w.Group.Clock.Now())
		w.Group.NoteMove(e)
		w.Arrived(edge.To)
	case edge.To.Index == 0:
		w.Leave(e, at)
		return 0
	default:
		w.vacate(e, edge.From, at)
		w.tables.Move(edge, int(at.Row), w.Group.Clock.Now())
		w.Version = w.Group.Bump()
	}
	*at = store.Location{Generation: e.Generation(), Table: edge.To.Index, Row: uint32(row)}
	return row
}

func (w *rows) Leave(e entity.ID, at *store.Location) {
	t, row := w.Tables.ByIndex[at.Table], at.Row
	w.vacate(e, t, at)
	*at = store.Location{}
	w.Rows--
	w.Version = w.Group.Bump()
	w.tables.Delete(t, int(row))
}

// vacate records that the last row of t is about to take the place of e's, which is at.
func (w *rows) vacate(e entity.ID, t *store.Table, at *store.Location) {
	last := t.Entities[len(t.Entities)-1]
	w.Locations.At(last).Row = at.Row
	if w.Group.Moves.On {
		w.noteMoves(e, last)
	}
}

func (w *rows) noteMoves(e, other entity.ID) {
	w.Group.NoteMove(e)
	if other != e {
		w.Group.NoteMove(other)
	}
}

func (w *rows) MoveAll(entities []entity.ID, edge *store.Edge) int {
	to, first := edge.To, edge.To.Len()
	switch {
	case edge.From.Index == 0:
		w.Rows += len(entities)
		w.tables.PushAll(to, entities, w.Group.Clock.Now())
		w.Arrived(to)
	case to.Index == 0:
		w.Overwrite(edge.From, nil)
		return 0
	default:
		w.tables.MoveAll(edge, w.Group.Clock.Now())
		w.Version = w.Group.Bump()
	}
	w.locate(to, first)
	return first
}

// locate records where the entities of t are, from the row first on.
func (w *rows) locate(t *store.Table, first int) {
	for i, e := range t.Entities[first:] {
		at := w.Locations.At(e)
		if at == nil {
			at = w.Locations.Reach(e)
		}
		*at = store.Location{Generation: e.Generation(), Table: t.Index, Row: uint32(first + i)}
	}
	w.Group.NoteMoves(t.Entities[first:])
}

func (w *rows) Compact() int {
	w.Locations.Trim()
	w.Version = w.Group.Bump()
	return w.tables.Compact()
}
