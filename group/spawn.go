package group

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// Spawn creates an entity with the given component values, each in its own
// member. On a replica the entity is local. A [Bundle] does the same faster.
func (g *Group) Spawn(components ...any) entity.ID {
	if g.core.Replica || g.core.Timeline.Watching() {
		return g.core.spawnValues(false, components)
	}
	return g.core.spawnShared(components)
}

// SpawnLocal is Spawn for an entity that is never saved or sent, survives a
// load, and has no effect on the handles or the order of shared entities.
func (g *Group) SpawnLocal(components ...any) entity.ID {
	return g.core.spawnValues(true, components)
}

func (g *core) spawnValues(local bool, components []any) entity.ID {
	var room [8]value
	return g.spawnOne(local, g.valuesOf(room[:0], components), nil)
}

// SpawnN creates n entities, each with a shallow copy of the component values,
// which may be none.
func (g *Group) SpawnN(n int, components ...any) []entity.ID {
	entities := makeEntities(n)
	var room [8]value
	g.core.spawnAll(entities, false, g.core.valuesOf(room[:0], components), nil)
	return entities
}

func makeEntities(n int) []entity.ID {
	if n < 0 {
		mistake("cannot spawn %d entities; pass 0 or more", n)
	}
	return make([]entity.ID, n)
}

// reserve issues a handle. One for a watcher's spawn that is dropped is never alive.
func (g *core) reserve(local bool) entity.ID {
	if g.Timeline.Exact() && g.Timeline.DropsSpawn(local, g.Replica) {
		return g.Void()
	}
	return g.Entities.Reserve(local || g.Replica)
}

func (g *core) spawnOne(local bool, values []value, base unsafe.Pointer) entity.ID {
	e := g.reserve(local)
	if e.Generation() != 0 {
		g.spawnReserved(e, values, base)
	}
	return e
}

func (g *core) spawnReserved(e entity.ID, values []value, base unsafe.Pointer) {
	if g.Timeline.Watching() {
		g.deferred.spawnReserved(e, values, base)
		return
	}
	g.placeAll(values)
	g.Entities.Activate(e)
	g.Population = g.Bump()
	var room [4]move
	for _, m := range arrivals(room[:0], e.IsLocal(), values) {
		edge := g.resolved(m.world, m.edge)
		row := g.rowsOf(m.world).Move(e, edge)
		for _, v := range values {
			if c := v.component; c.World == m.world {
				c.Copy(c.In(edge.To).At(row), v.address(base))
			}
		}
	}
	if g.Observed {
		g.announceBirths([]entity.ID{e})
	}
}

// spawnAll fills entities with new ones.
func (g *core) spawnAll(entities []entity.ID, local bool, values []value, base unsafe.Pointer) {
	if len(entities) == 0 {
		return
	}
	if g.Timeline.Watching() {
		g.spawnAllLater(entities, local, values, base)
		return
	}
	g.placeAll(values)
	g.Entities.Fill(entities, local || g.Replica)
	g.giveRows(entities, values, base)
}

func (g *core) spawnAllLater(entities []entity.ID, local bool, values []value, base unsafe.Pointer) {
	for i := range entities {
		entities[i] = g.reserve(local)
	}
	if entities[0].Generation() == 0 {
		return
	}
	reserved, copies := slices.Clone(entities), make([]value, len(values))
	for i, v := range values {
		copies[i] = value{component: v.component, at: v.component.Allocate(1)}
		v.component.Copy(copies[i].at, v.address(base))
	}
	g.Defer(func() {
		g.placeAll(copies)
		g.Entities.ActivateAll(reserved)
		g.giveRows(reserved, copies, nil)
	})
}

// giveRows finishes the birth of entities that are all local or all shared.
func (g *core) giveRows(entities []entity.ID, values []value, base unsafe.Pointer) {
	g.Population = g.Bump()
	var room [4]move
	for _, m := range arrivals(room[:0], entities[0].IsLocal(), values) {
		edge := g.resolved(m.world, m.edge)
		first := g.rowsOf(m.world).MoveAll(entities, edge)
		for _, v := range values {
			if c := v.component; c.World == m.world {
				c.Fill(c.In(edge.To).At(first), v.address(base), len(entities))
			}
		}
	}
	g.announceBirths(entities)
}

// arrivals appends the way into each member that holds one of the values.
func arrivals(ms moves, local bool, values []value) moves {
	for _, v := range values {
		c := v.component
		i := slices.IndexFunc(ms, func(m move) bool { return m.world == c.World })
		if i < 0 {
			i, ms = len(ms), append(ms, move{world: c.World, edge: &c.World.Tables.OutsideFor(local).Stay})
		}
		ms[i].edge = ms[i].edge.Toggle(c)
	}
	return ms
}
