package member

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// rows implements store.WorldOps: it keeps each entity's location in step with the tables.
type rows struct{ store.World }

func (w *rows) Admit(c *store.Component) {
	c.World, c.Index, c.Locations = &w.World, len(w.Components), &w.Locations
	w.Components = append(w.Components, c)
	w.Version = w.Group.Bump()
}

func (w *rows) Arrive(t *store.Table, e entity.ID) int {
	row, at := t.Len(), w.Locations.At(e)
	if row < cap(t.Entities) && !t.Stamped && at != nil { // the common case makes no call
		t.Entities = t.Entities[:row+1]
		t.Entities[row] = e
	} else {
		w.Tables.Push(t, e, w.Group.Clock.Now())
		at = w.Locations.Reach(e)
	}
	*at = store.Location{Generation: e.Generation(), Table: t.Index, Row: uint32(row)}
	w.Rows++
	w.Version = w.Group.Bump()
	w.Group.NoteMove(e)
	return row
}

func (w *rows) ArriveAll(t *store.Table, entities []entity.ID) int {
	first := w.Tables.PushAll(t, entities, w.Group.Clock.Now())
	w.Rows += len(entities)
	w.locate(t, first)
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
	w.Version = w.Group.Bump()
	w.Group.NoteMoves(t.Entities[first:])
}

func (w *rows) Move(e entity.ID, edge *store.Edge) int {
	switch {
	case edge.From.Index == 0:
		return w.Arrive(edge.To, e)
	case edge.To.Index == 0:
		w.Leave(e, w.Locations.At(e))
		return 0
	}
	at := w.Locations.At(e)
	gap := at.Row
	row := w.Tables.Move(edge, int(gap), w.Group.Clock.Now())
	at.Table, at.Row = edge.To.Index, uint32(row)
	if int(gap) < edge.From.Len() {
		w.Locations.At(edge.From.Entities[gap]).Row = gap
	}
	if w.Version = w.Group.Bump(); w.Group.Moves.On {
		w.noteMoves(e, edge.From, gap)
	}
	return row
}

func (w *rows) MoveAll(edge *store.Edge) int {
	if edge.To.Index == 0 {
		w.Clear(edge.From)
		return 0
	}
	first := w.Tables.MoveAll(edge, w.Group.Clock.Now())
	w.locate(edge.To, first)
	return first
}

func (w *rows) Leave(e entity.ID, at *store.Location) {
	t, gap := w.Tables.ByIndex[at.Table], int(at.Row)
	last := len(t.Entities) - 1
	filler := t.Entities[last]
	w.Locations.At(filler).Row = at.Row
	*at = store.Location{}
	w.Rows--
	w.Version = w.Group.Bump()
	if !t.Words || t.Stamped {
		w.Tables.Delete(t, gap)
	} else { // the common case makes no call
		t.Entities[gap] = filler
		t.Entities = t.Entities[:last]
		if gap != last {
			for _, column := range t.Columns {
				store.CopyWords(column.At(gap), column.At(last), column.Size)
			}
		}
	}
	if w.Group.Moves.On {
		w.noteMoves(e, t, uint32(gap))
	}
}

// noteMoves lists e, which has left a row of t, and the entity that took its place.
func (w *rows) noteMoves(e entity.ID, t *store.Table, gap uint32) {
	w.Group.NoteMove(e)
	if int(gap) < t.Len() {
		w.Group.NoteMove(t.Entities[gap])
	}
}

func (w *rows) Clear(t *store.Table) {
	for _, e := range t.Entities {
		*w.Locations.At(e) = store.Location{}
	}
	w.Rows -= t.Len()
	w.Version = w.Group.Bump()
	w.Group.NoteMoves(t.Entities)
	w.Tables.Clear(t)
}

func (w *rows) Compact() int {
	w.Locations.Trim()
	w.Version = w.Group.Bump()
	return w.Tables.Compact()
}
