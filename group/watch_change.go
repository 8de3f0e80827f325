package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// OnChange is [OnSet] that also gives the value before: the one that the entity had
// at the last call, or when it gained its T. For that it keeps a deep copy of every T.
func OnChange[T any](g *Group, watch func(e entity.ID, before, after T)) (stop func()) {
	c := componentOf[T](&g.core)
	known := map[entity.ID]T{}
	scratch := new(T)
	keep := func(e entity.ID, v T) {
		*scratch = v
		if c.HasPointers() {
			_ = c.DeepCopy(address(scratch), address(scratch), 1) // a part whose marshaler fails stays shared
		}
		known[e] = *scratch
	}
	for _, column := range c.Columns {
		for row := 0; column != nil && row < column.Table.Len(); row++ {
			keep(column.Table.Entities[row], *valueAt[T](column, row))
		}
	}
	stopAdd := OnAdd(g, keep)
	stopRemove := g.core.Watch(store.Removed, c, nil, func(e entity.ID) { delete(known, e) })
	stopSet := g.core.watch(valueWatcher(g, store.Assigned, func(e entity.ID, after T) {
		before := known[e]
		keep(e, after)
		watch(e, before, after)
	}).standingFor(watch))
	return func() {
		stopAdd()
		stopRemove()
		stopSet()
	}
}
