package archetype

import (
	"slices"

	"github.com/orrery/orrery/internal/store"
)

func (s *tables) Resolve(edge *store.Edge) {
	from := edge.From
	components := s.scratch[:0]
	for _, column := range from.Columns {
		components = append(components, column.Component)
	}
	for step := edge; step.Before != nil; step = step.Before {
		if i := slices.Index(components, step.Toggled); i >= 0 {
			components = slices.Delete(components, i, i+1)
		} else {
			components = append(components, step.Toggled)
		}
	}
	s.scratch = components

	edge.To = s.tableFor(components, from.Local)
	for _, column := range from.Columns {
		if to := column.Component.In(edge.To); to != nil {
			edge.Kept = append(edge.Kept, store.ColumnPair{From: column, To: to})
		} else {
			edge.Lost = append(edge.Lost, column)
		}
	}
	for _, column := range edge.To.Columns {
		if column.Component.In(from) == nil {
			edge.Gained = append(edge.Gained, column)
		}
	}
}

// forgetEdges leaves t with no edge but that to itself.
func forgetEdges(t *store.Table) { t.Stay = store.Edge{From: t} }
