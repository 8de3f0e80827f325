package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Spawn creates an entity with the given component values, each in its own
// member. On a replica the entity is local. A [Bundle] does the same faster.
func (g *Group) Spawn(components ...any) entity.ID { return g.core.spawnOne(false, components) }

// SpawnLocal is Spawn for an entity that is never saved or sent, survives a
// load, and has no effect on the handles or the order of shared entities.
func (g *Group) SpawnLocal(components ...any) entity.ID { return g.core.spawnOne(true, components) }

// SpawnN creates n entities, each with a shallow copy of the component values,
// which may be none.
func (g *Group) SpawnN(n int, components ...any) []entity.ID {
	entities := makeEntities(n)
	g.core.spawnEach(entities, false, components)
	return entities
}

func makeEntities(n int) []entity.ID {
	if n < 0 {
		mistake("cannot spawn %d entities; pass 0 or more", n)
	}
	return make([]entity.ID, n)
}

func (g *core) spawnOne(local bool, components []any) entity.ID {
	var room [8]value
	values := g.valuesOf(room[:0], components)
	e := g.reserve(local)
	g.spawn(e, values)
	return e
}

func (g *core) spawnEach(entities []entity.ID, local bool, components []any) {
	var room [8]value
	g.spawnAll(entities, local, g.valuesOf(room[:0], components))
}

func (g *core) reserve(local bool) entity.ID { return g.Entities.Reserve(local || g.Replica) }

// spawn brings a reserved handle to life.
func (g *core) spawn(e entity.ID, values []value) {
	if g.Timeline.Watching() {
		g.deferred.stageAll(values)
		g.deferred.spawnReserved(e)
		return
	}
	g.single[0] = e
	g.bear(g.single[:], values)
}

func (g *core) spawnAll(entities []entity.ID, local bool, values []value) {
	for i := range entities {
		entities[i] = g.reserve(local)
	}
	switch {
	case g.Timeline.Watching():
		for _, e := range entities {
			g.deferred.stageAll(values)
			g.deferred.spawnReserved(e)
		}
	case len(entities) > 0:
		g.bear(entities, values)
	}
}

func (g *core) bear(entities []entity.ID, values []value) {
	for _, e := range entities {
		g.Entities.Activate(e)
	}
	g.Population = g.Bump()
	g.writeRows(entities, values)
	g.announceBirths(entities)
}

func (g *core) announceBirths(entities []entity.ID) {
	if g.Observed {
		g.Begin()
		for _, e := range entities {
			g.AnnounceBirth(e)
		}
		g.End()
	}
}

func (g *core) Adopt(e entity.ID) {
	g.Entities.Activate(e)
	g.Population = g.Bump()
	if g.Observed {
		g.Begin()
		g.Announce(store.Change{Kind: store.Spawned, Entity: e})
		g.End()
	}
}
