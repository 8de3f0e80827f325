package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Despawn destroys e in every member and takes its tags. It returns false if e
// is not alive. Its children live on; see [Group.DespawnRecursive].
func (g *Group) Despawn(e entity.ID) bool { return g.core.despawn(e) }

// DespawnAll despawns each entity in order, and returns those that died.
func (g *Group) DespawnAll(entities []entity.ID) []entity.ID {
	died := make([]entity.ID, len(entities))
	copy(died, entities) // they may be a chunk's, which despawning reorders
	return g.core.despawnAll(died)
}

// despawnAll keeps in entities those that died.
func (g *core) despawnAll(entities []entity.ID) []entity.ID {
	if g.Replica {
		for _, e := range entities {
			g.checkMortal(e)
		}
	}
	died := entities[:0]
	g.begin()
	for _, e := range entities {
		if g.despawnUnlessDropped(e) {
			died = append(died, e)
		}
	}
	g.end()
	return died
}

func (g *core) despawnUnlessDropped(e entity.ID) bool {
	if g.Timeline.Drops(e.IsLocal(), nil) {
		return g.Entities.Alive(e)
	}
	return g.despawn(e)
}

func (g *core) checkMortal(e entity.ID) {
	if g.Replica && !e.IsLocal() && g.Entities.Alive(e) && !g.Timeline.Drops(false, nil) {
		mistake("entity %v belongs to this replica's source; despawn it there, or close the replica first", e)
	}
}

func (g *core) despawn(e entity.ID) bool {
	generation := g.Entities.Generations.At(e)
	alive := generation != nil && *generation == e.Generation() && *generation != 0
	if g.Replica || g.Observed {
		g.despawnCarefully(e, alive)
		return alive
	}
	if !alive {
		return false
	}
	*generation = 0
	g.Entities.Free(e)
	g.Population = g.Bump()
	if g.Tagged.Len() > 0 {
		g.FlipAllOff(e)
	}
	for i, w := range g.Worlds { // the rest of vacate, without the call
		if w.Rows == 0 {
			continue
		}
		if at := w.Locations.At(e); at != nil && at.Table != 0 {
			g.rows[i].Leave(e, at)
		}
	}
	return true
}

func (g *core) despawnCarefully(e entity.ID, alive bool) {
	g.checkMortal(e)
	if g.Timeline.Watching() {
		g.deferred.Despawn(e)
		return
	}
	if !alive {
		return
	}
	g.begin()
	if g.Observed {
		g.AnnounceDeath(e)
	}
	g.vacate(e)
	g.Entities.Deactivate(e)
	g.Entities.Recycle(e)
	g.Population = g.Bump()
	g.end()
}

// vacate takes the rows and the tags of an entity that is dying.
func (g *core) vacate(e entity.ID) {
	if g.Tagged.Len() > 0 {
		g.FlipAllOff(e)
	}
	for i, w := range g.Worlds {
		if at := w.Locations.At(e); at != nil && at.Table != 0 {
			g.rows[i].Leave(e, at)
		}
	}
}

func (g *core) despawnTable(w *store.World, t *store.Table) {
	for i, other := range g.Worlds {
		if other == w || !mayShareEntities(other, w, t) {
			continue
		}
		for _, e := range t.Entities {
			if at := other.Locations.At(e); at != nil && at.Table != 0 {
				g.rows[i].Leave(e, at)
			}
		}
	}
	if g.Tagged.Len() > 0 {
		for _, e := range t.Entities {
			g.FlipAllOff(e)
		}
	}
	g.Entities.FreeAll(t.Entities, t.Local)
	g.Population = g.Bump()
	g.rowsOf(w).Overwrite(t, nil)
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
