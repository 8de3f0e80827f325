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
	alive := g.Entities.Alive(e)
	if g.Replica {
		g.checkMortal(e)
	}
	switch {
	case g.watching:
		g.deferred.Despawn(e)
	case !alive:
	case g.Observed:
		g.Kill(e)
	default:
		g.remove(e)
	}
	return alive
}

func (g *core) Kill(e entity.ID) {
	g.Begin()
	if g.Observed {
		g.AnnounceDeath(e)
	}
	g.remove(e)
	g.End()
}

// remove takes a living entity out of every member, every tag and the allocator.
func (g *core) remove(e entity.ID) {
	for _, w := range g.Worlds {
		if w.Rows > 0 && w.Has(e) {
			w.Leave(e)
		}
	}
	if g.EverTagged.Len() > 0 {
		g.untag(e)
	}
	g.Entities.Deactivate(e)
	if !g.Replica || e.IsLocal() {
		g.Entities.Recycle(e)
	}
	g.Population = g.Bump()
}

// DespawnTable leaves it to the caller to refuse shared entities on a replica.
func (g *core) DespawnTable(w *store.World, t *store.Table) {
	for _, other := range g.Worlds {
		if other == w || !mayShareEntities(other, w, t) {
			continue
		}
		for _, e := range t.Entities {
			if other.Has(e) {
				other.Leave(e)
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
