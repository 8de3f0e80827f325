package archetype

import (
	"slices"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

func (s *tables) NewToggle(t *store.Table, c *store.Component) *store.Edge {
	add, remove := []*store.Component{c}, []*store.Component(nil)
	if c.In(t) != nil {
		add, remove = remove, add
	}
	t.Toggles = handle.Extend(t.Toggles, c.Index+1)
	t.Toggles[c.Index] = s.Route(t, add, remove)
	return t.Toggles[c.Index]
}

func (s *tables) Route(from *store.Table, add, remove []*store.Component) *store.Edge {
	components := make([]*store.Component, 0, len(from.Columns)+len(add))
	for _, column := range from.Columns {
		if !slices.Contains(remove, column.Component) {
			components = append(components, column.Component)
		}
	}
	for _, c := range add {
		if c.In(from) == nil {
			components = append(components, c)
		}
	}

	edge := &store.Edge{From: from, To: s.TableFor(components, from.Local)}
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
	return edge
}
