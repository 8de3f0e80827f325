package cluster

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// party is the entities that a [Move] takes: the one that it names, that one's
// descendants, and all that a cascade would despawn with any of those.
type party struct {
	all    []entity.ID // the named one first
	shared []entity.ID // those that travel, in the order in which an import spawns them
}

func partyOf(g *group.Group, root entity.ID) party {
	all, found := []entity.ID{root}, map[entity.ID]bool{root: true}
	for i := 0; i < len(all); i++ {
		for _, e := range links.AppendDependents(g.Children(all[i]), store.Open(g), all[i]) {
			if !found[e] {
				all, found[e] = append(all, e), true
			}
		}
	}
	// A local root stays in, so that the prefab refuses it.
	shared := slices.DeleteFunc(slices.Clone(all), func(e entity.ID) bool { return e.IsLocal() && e != root })
	slices.SortFunc(shared, entity.Compare)
	return party{all, shared}
}

// place returns an entity's position among those that travel.
func (p party) place(e entity.ID) (int, bool) {
	return slices.BinarySearchFunc(p.shared, e, entity.Compare)
}

// formerParents is on a parcel's entity. It has the parents that stayed behind, by the
// places of their children, for a hand-over that comes back.
type formerParents map[int]entity.ID

func (p party) parentsLeftBehind(g *group.Group) formerParents {
	parents := formerParents{}
	for place, e := range p.shared {
		childOf, has := group.Get[group.ChildOf](g, e)
		if _, travels := p.place(childOf.Parent); has && !travels && !childOf.Parent.IsLocal() {
			parents[place] = childOf.Parent
		}
	}
	return parents
}

// adopt gives the entities that have come back to those parents that still live.
func (parents formerParents) adopt(g *group.Group, returned []entity.ID) {
	for place, e := range returned {
		if parent := parents[place]; g.Alive(parent) {
			group.Set(g, e, group.ChildOf{Parent: parent})
		}
	}
}
