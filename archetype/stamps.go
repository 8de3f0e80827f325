package archetype

import "github.com/orrery/orrery/internal/store"

// track gives a column the stamps that its component asks for.
func track(column *store.Column) {
	if column.Component.Tracked && column.Written == nil {
		column.Written = ancientStamps(column.Table)
		column.List()
	}
	if column.Component.TrackedAdds && column.Added == nil {
		column.Added = ancientStamps(column.Table)
	}
}

func ancientStamps(t *store.Table) *store.Stamps {
	t.Stamped = true
	stamps := new(store.Stamps)
	stamps.Resize(cap(t.Entities))
	stamps.MarkRange(0, t.Len(), t.Len(), store.Ancient)
	return stamps
}

func stampsOf(column *store.Column) [2]*store.Stamps {
	return [2]*store.Stamps{column.Written, column.Added}
}

// stampNew marks the rows from lo to the end of their table, hi, as added and written.
func stampNew(columns []*store.Column, lo, hi int, now store.Stamp) {
	for _, column := range columns {
		for _, stamps := range stampsOf(column) {
			if stamps != nil {
				stamps.MarkRange(lo, hi, hi, now)
			}
		}
	}
}

// carryStamps stamps n rows that moved along an edge. Moving is not writing.
func carryStamps(edge *store.Edge, row, newRow, n int, now store.Stamp) {
	for _, pair := range edge.Kept {
		copyStamps(pair.To, pair.From, newRow, row, n)
	}
	stampNew(edge.Gained, newRow, newRow+n, now)
}

func copyStamps(to, from *store.Column, toRow, fromRow, n int) {
	targets := stampsOf(to)
	for kind, source := range stampsOf(from) {
		for i := 0; source != nil && i < n; i++ {
			targets[kind].Place(toRow+i, source.At(fromRow+i))
		}
	}
}
