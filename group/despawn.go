package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Despawn destroys e in every member and takes its tags. It returns false if e
// is not alive. Its children live on; see [Group.DespawnRecursive].
func (g *Group) Despawn(e entity.ID) bool { return g.core.Despawn(e) }

// DespawnAll despawns each entity in order, and returns those that died.
func (g *Group) DespawnAll(entities []entity.ID) []entity.ID {
	core := &g.core
	for _, e := range entities {
		core.checkMortal(e)
	}
	died := make([]entity.ID, len(entities))
	copy(died, entities) // they may be a chunk's, which despawning reorders
	n := 0
	core.Begin()
	for _, e := range died {
		if core.Despawn(e) {
			died[n] = e
			n++
		}
	}
	core.End()
	return died[:n]
}

func (g *core) checkMortal(e entity.ID) {
	if g.Replica && !e.IsLocal() && g.Entities.Alive(e) {
		mistake("entity %v belongs to this replica's source; despawn it there, or close the replica first", e)
	}
}

func (g *core) Despawn(e entity.ID) bool {
	generation := g.Entities.Generations.At(e)
	alive := generation != nil && *generation == e.Generation() && *generation != 0
	if g.Replica || g.Observed || g.Timeline.Watching() {
		g.despawnCarefully(e, alive)
		return alive
	}
	if !alive {
		return false
	}
	*generation = 0
	g.Entities.Free(e)
	g.Population = g.Bump()
	if g.EverTagged.Len() > 0 {
		g.untag(e)
	}
	for _, w := range g.Worlds {
		if at := w.Locations.At(e); at != nil && at.Table != 0 {
			w.Leave(e, at)
		}
	}
	return true
}

func (g *core) despawnCarefully(e entity.ID, alive bool) {
	g.checkMortal(e)
	if g.Timeline.Watching() {
		g.deferred.Despawn(e)
	} else if alive {
		g.Kill(e)
	}
}

func (g *core) Kill(e entity.ID) {
	g.Begin()
	if g.Observed {
		g.AnnounceDeath(e)
	}
	for _, w := range g.Worlds {
		if at := w.Locations.At(e); at != nil && at.Table != 0 {
			w.Leave(e, at)
		}
	}
	g.untag(e)
	g.Entities.Deactivate(e)
	if !g.Replica || e.IsLocal() {
		g.Entities.Recycle(e)
	}
	g.Population = g.Bump()
	g.End()
}

// DespawnTable leaves it to the caller to refuse shared entities on a replica.
func (g *core) DespawnTable(w *store.World, t *store.Table) {
	for _, other := range g.Worlds {
		if other == w || !mayShareEntities(other, w, t) {
			continue
		}
		for _, e := range t.Entities {
			if at := other.Locations.At(e); at != nil && at.Table != 0 {
				other.Leave(e, at)
			}
		}
	}
	if g.EverTagged.Len() > 0 {
		for _, e := range t.Entities {
			g.untag(e)
		}
	}
	g.Entities.FreeAll(t.Entities, t.Local)
	g.Population = g.Bump()
	w.Clear(t)
}

// mayShareEntities is false only if no entity of t, a table of w, has a row in other.
func mayShareEntities(other, w *store.World, t *store.Table) bool {
	if other.Rows == 0 || other.Rows+len(other.Tables.Ordered) > t.Len()/2 {
		return other.Rows > 0
	}
	for _, table := range other.Tables.Ordered {
		for _, e := range table.Entities {
			if w.TableOf(e) == t {
				return true
			}
		}
	}
	return false
}
