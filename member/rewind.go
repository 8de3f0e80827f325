package member

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (w *rows) Swap(t *store.Table, a, b int) {
	w.tables.Swap(t, a, b)
	for _, row := range [...]int{a, b} {
		w.Locations.At(t.Entities[row]).Row = uint32(row)
		w.Group.NoteMove(t.Entities[row])
	}
	w.Version = w.Group.Bump()
}

func (w *rows) Overwrite(t *store.Table, entities []entity.ID) {
	kept := min(t.Len(), len(entities))
	live := t.Entities[:kept]
	for row := 0; row < kept; {
		row = handle.FirstMismatch(live, entities, row)
		for ; row < kept && live[row] != entities[row]; row++ {
			e := entities[row]
			if w.Group.Moves.On {
				w.Group.NoteMovePair(live[row], e)
			}
			w.evict(live[row], t, row)
			at := w.Locations.At(e)
			if at == nil {
				at = w.Locations.Reach(e)
			}
			*at = locationOf(e, t, row)
		}
	}
	for i, e := range t.Entities[kept:] {
		w.evict(e, t, kept+i)
	}
	w.Group.NoteMoves(t.Entities[kept:])
	w.Rows += len(entities) - t.Len()
	w.tables.Overwrite(t, entities)
	w.locate(t, kept)
	w.Version = w.Group.Bump()
}

// evict forgets that e is at a row, unless its index has been given another already.
func (w *rows) evict(e entity.ID, t *store.Table, row int) {
	if at := w.Locations.At(e); at.Table == t.Index && int(at.Row) == row {
		*at = store.Location{}
	}
}
