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

// Move and Leave change the table last, so that little has to outlive that call.
func (w *rows) Move(e entity.ID, edge *store.Edge) int {
	at, to := w.Locations.At(e), edge.To
	if to.Index == 0 {
		w.Leave(e, at)
		return 0
	}
	if at == nil {
		at = w.Locations.Reach(e)
	}
	row, gap := to.Len(), at.Row
	if edge.From.Index == 0 {
		*at = locationOf(e, to, row)
		w.Rows++
		w.Arrived(to)
		w.Group.NoteMove(e)
		w.tables.Push(to, e)
		return row
	}
	last := lastOf(edge.From)
	w.Locations.At(last).Row = gap
	*at = locationOf(e, to, row)
	w.Version = w.Group.Bump()
	if w.Group.Moves.On {
		w.Group.NoteMovePair(e, last)
	}
	w.tables.Move(edge, int(gap))
	return row
}

func locationOf(e entity.ID, t *store.Table, row int) store.Location {
	return store.Location{Generation: e.Generation(), Table: t.Index, Row: uint32(row)}
}

// lastOf returns the entity whose row fills a gap in t.
func lastOf(t *store.Table) entity.ID { return t.Entities[len(t.Entities)-1] }

func (w *rows) Leave(e entity.ID, at *store.Location) {
	t, gap := w.Tables.ByIndex[at.Table], at.Row
	last := lastOf(t)
	w.Locations.At(last).Row = gap
	*at = store.Location{}
	w.Rows--
	w.Version = w.Group.Bump()
	if w.Group.Moves.On {
		w.Group.NoteMovePair(e, last)
	}
	w.tables.Delete(t, int(gap))
}

func (w *rows) MoveAll(entities []entity.ID, edge *store.Edge) int {
	to, first := edge.To, edge.To.Len()
	switch {
	case edge.From.Index == 0:
		w.Rows += len(entities)
		w.tables.PushAll(to, entities)
		w.Arrived(to)
	case to.Index == 0:
		w.Overwrite(edge.From, nil)
		return 0
	default:
		w.tables.MoveAll(edge)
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
		*at = locationOf(e, t, first+i)
	}
	w.Group.NoteMoves(t.Entities[first:])
}

func (w *rows) Compact() int {
	w.Locations.Trim()
	w.Version = w.Group.Bump()
	return w.tables.Compact()
}
