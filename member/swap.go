package member

import "github.com/orrery/orrery/internal/store"

func (w *rows) Swap(t *store.Table, a, b int) {
	w.Tables.Swap(t, a, b)
	for _, row := range [...]int{a, b} {
		w.Locations.At(t.Entities[row]).Row = uint32(row)
		w.Group.NoteMove(t.Entities[row])
	}
	w.Version = w.Group.Bump()
}
