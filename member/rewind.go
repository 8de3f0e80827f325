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

func (w *rows) Vacate(t *store.Table, entities []entity.ID) {
	live, locations := t.Entities, w.Locations
	for row := 0; row < len(live); {
		row = handle.FirstMismatch(live, entities, row)
		for ; row < len(live) && (row >= len(entities) || entities[row] != live[row]); row++ {
			*locations.At(live[row]) = store.Location{}
		}
	}
	w.Group.NoteMoves(t.Entities[min(t.Len(), len(entities)):])
	if extra := t.Len() - len(entities); extra > 0 {
		for _, column := range t.Columns {
			column.Release(column.At(len(entities)), extra)
		}
		t.Entities = t.Entities[:len(entities)]
		w.Rows -= extra
	}
	w.Version = w.Group.Bump()
}

func (w *rows) Refill(t *store.Table, entities []entity.ID) {
	live := t.Entities
	for row := 0; row < len(live); {
		row = handle.FirstMismatch(live, entities, row)
		for ; row < len(live) && live[row] != entities[row]; row++ {
			e := entities[row]
			at := w.Locations.At(e)
			if at == nil {
				at = w.Locations.Reach(e)
			}
			if w.Group.Moves.On {
				w.Group.NoteMove(live[row])
				w.Group.NoteMove(e)
			}
			live[row], *at = e, store.Location{Generation: e.Generation(), Table: t.Index, Row: uint32(row)}
		}
	}
	w.ArriveAll(t, entities[len(live):])
}
