package archetype

import "github.com/orrery/orrery/internal/store"

func (s *tables) Swap(t *store.Table, a, b int) {
	t.Entities[a], t.Entities[b] = t.Entities[b], t.Entities[a]
	for _, column := range t.Columns {
		spare := column.At(cap(t.Entities)) // see Layout.Allocate
		column.Copy(spare, column.At(a))
		column.Copy(column.At(a), column.At(b))
		column.Copy(column.At(b), spare)
		column.Release(spare, 1)
		for _, stamps := range stampsOf(column) {
			if stamps != nil {
				first, second := stamps.At(a), stamps.At(b)
				stamps.Place(a, second)
				stamps.Place(b, first)
			}
		}
	}
}
