package member

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (w *rows) Swap(t *store.Table, a, b int) {
	w.Tables.Swap(t, a, b)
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
				w.Group.NoteMove(live[row])
				w.Group.NoteMove(e)
			}
			w.evict(live[row], t, row)
			at := w.Locations.At(e)
			if at == nil {
				at = w.Locations.Reach(e)
			}
			live[row], *at = e, store.Location{Generation: e.Generation(), Table: t.Index, Row: uint32(row)}
		}
	}
	w.truncate(t, kept)
	w.ArriveAll(t, entities[kept:])
}

// evict forgets that e is at a row, unless its index has been given another already.
func (w *rows) evict(e entity.ID, t *store.Table, row int) {
	if at := w.Locations.At(e); at.Table == t.Index && int(at.Row) == row {
		*at = store.Location{}
	}
}

func (w *rows) truncate(t *store.Table, n int) {
	dropped := t.Entities[n:]
	for i, e := range dropped {
		w.evict(e, t, n+i)
	}
	for _, column := range t.Columns {
		column.Release(column.At(n), len(dropped))
	}
	w.Group.NoteMoves(dropped)
	w.Rows -= len(dropped)
	t.Entities = t.Entities[:n]
}
