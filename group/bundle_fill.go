package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// SpawnEach creates n entities. It calls fill with the position, the handle and a zero
// value for each, and watchers hear of none before all are filled.
//
// Like a watcher, fill may read the group, and its structural changes are queued. If
// it panics, no entity is created.
func (b *Bundle[B]) SpawnEach(n int, fill func(i int, e entity.ID, v *B)) []entity.ID {
	g, entities := b.group, makeEntities(n)
	switch {
	case n == 0:
	case g.Timeline.Watching():
		b.spawnEachLater(entities, fill)
	default:
		homes := b.homesOf(b.local || g.Replica)
		g.Entities.Fill(entities, b.local || g.Replica)
		b.fillRows(entities, homes, func(firstRows []int) {
			var v, zero B
			for i, e := range entities {
				v = zero
				fill(i, e, &v)
				writeHomes(homes, firstRows, i, address(&v))
			}
		})
	}
	return entities
}

func (b *Bundle[B]) spawnEachLater(entities []entity.ID, fill func(int, entity.ID, *B)) {
	g, values := b.group, make([]B, len(entities))
	b.writable()
	for i := range entities {
		entities[i] = g.reserve(b.local)
		fill(i, entities[i], &values[i])
	}
	if entities[0].Generation() == 0 {
		return
	}
	reserved := slices.Clone(entities)
	g.Defer(func() {
		homes := b.homesOf(reserved[0].IsLocal())
		g.Entities.ActivateAll(reserved)
		b.fillRows(reserved, homes, func(firstRows []int) {
			for i := range values {
				writeHomes(homes, firstRows, i, address(&values[i]))
			}
		})
	})
}

func writeHomes(homes []home, firstRows []int, i int, v unsafe.Pointer) {
	for k := range homes {
		homes[k].writer.Write(firstRows[k]+i, v)
	}
}

// fillRows finishes the birth of entities. It gives them zero rows, and has write fill
// those, starting at one row in each home.
func (b *bundle) fillRows(entities []entity.ID, homes []home, write func(firstRows []int)) {
	g := b.group
	g.Population = g.Bump()
	firstRows := make([]int, len(homes))
	for k, h := range homes {
		firstRows[k] = h.rows.MoveAll(entities, h.edge)
		for _, column := range h.edge.To.Columns {
			column.Zero(column.At(firstRows[k]), len(entities))
		}
	}
	g.begin()
	filled := false
	g.asWatcher(func() {
		write(firstRows)
		filled = true
	})
	if filled {
		g.announceBirths(entities)
	} else {
		g.withdraw(entities)
	}
	g.end()
}

// withdraw ends entities of whose birth nobody has heard.
func (g *core) withdraw(entities []entity.ID) {
	for _, e := range slices.Backward(entities) {
		g.vacate(e)
		g.Entities.Deactivate(e)
		g.Entities.Recycle(e)
	}
	g.Population = g.Bump()
}
